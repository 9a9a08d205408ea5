/* The count of volume.h holds for white, normal noise of unknown size. So the data are made so
 * first, as far as they allow, and the model is then judged by its correlation with them. */
#include "engine/refine/significance.h"

#include <math.h>
#include <string.h>

#include "core/util.h"

/* Besides nights, points within these many days of a group's first may share an error. */
static const double OTHER_GROUP_DAYS[] = {0.04, 8, 100};
/* A shared error is believed from this many standard deviations on. */
#define SHARED_ERROR_SIGMAS 2.0

/* The points kept, in units of their noise. */
typedef struct {
    int64_t n;
    ff_keyed *by_time; /* indices into the next two */
    double *data, *model;
} comparison;

/* The fit maximised sum(w y model). Its noise is that of sum(data * model) with data = y / sigma
 * and model = w sigma (model - its mean), whether or not w is 1 / sigma^2. */
static void standardise(ff_star *star, double *data, double *model, double *variance) {
    for (const ff_star_band *band = star->bands; band < star->bands + star->n_bands; band++) {
        double weight = 0, data_sum = 0, model_sum = 0;
        for (int64_t i = band->begin; i < band->end; i++) {
            model[i] = star->y[i] - star->terms[i].residual;
            weight += star->w[i];
            data_sum += star->w[i] * star->y[i];
            model_sum += star->w[i] * model[i];
        }
        for (int64_t i = band->begin; i < band->end; i++) {
            data[i] = star->y[i] - data_sum / weight;
            model[i] -= model_sum / weight;
        }
    }
    ff_star_noise_shape(star, data, variance);
    int64_t n = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        if (!ff_star_keeps(star, i)) continue;
        data[n] = data[i] / sqrt(variance[i]);
        model[n++] = model[i] * star->w[i] * sqrt(variance[i]);
    }
}

/* The normal deviate with this chance beyond it, up to 1/2, to 0.003 (Hastings's approximation). */
static double normal_deviate(double chance) {
    double t = sqrt(-2 * log(chance));
    return t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t);
}

/* Pulls the outer quarters of the data in to where a normal sample of their scatter would lie. */
static void trim_tails(double *data, int64_t n, ff_keyed *ranked) {
    for (int64_t i = 0; i < n; i++)
        ranked[i] = (ff_keyed){data[i], i};
    ff_sort_keyed(ranked, n);
    double low = ranked[n / 4].key, high = ranked[n - 1 - n / 4].key, middle = (low + high) / 2;
    int64_t quarter = n / 4;
    double scatter = (high - low) / (2 * normal_deviate(((double)quarter + 0.5) / (double)n));
    if (!(scatter > 0)) return;
    double sum = 0;
    for (int64_t rank = 0; rank < quarter; rank++) {
        double limit = scatter * normal_deviate(((double)rank + 0.5) / (double)n);
        const ff_keyed *least = &ranked[rank], *most = &ranked[n - 1 - rank];
        data[least->index] = fmax(least->key, middle - limit);
        data[most->index] = fmin(most->key, middle + limit);
    }
    for (int64_t i = 0; i < n; i++)
        sum += data[i];
    for (int64_t i = 0; i < n; i++)
        data[i] -= sum / (double)n;
}

/* sum(data model) / sum(model^2), and the correlation's square if that is positive. */
static double regress(const comparison *points, double *explained) {
    double cross = 0, data_power = 0, model_power = 0;
    for (int64_t i = 0; i < points->n; i++) {
        cross += points->data[i] * points->model[i];
        data_power += points->data[i] * points->data[i];
        model_power += points->model[i] * points->model[i];
    }
    *explained = cross > 0 ? cross / data_power * (cross / model_power) : 0;
    return cross > 0 ? cross / model_power : 0;
}

/* The variance that a group's points share over the variance of each, in data - slope * model. */
static double shared_variance(const comparison *points, double days, double slope) {
    double products = 0, n_pairs = 0, within = 0, within_freedom = 0, power = 0;
    for (int64_t first = 0, end; first < points->n; first = end) {
        end = ff_group_end(points->by_time, points->n, first, days);
        double sum = 0, squares = 0, size = (double)(end - first);
        for (int64_t j = first; j < end; j++) {
            int64_t i = points->by_time[j].index;
            double value = points->data[i] - slope * points->model[i];
            sum += value;
            squares += value * value;
        }
        products += (sum * sum - squares) / 2;
        n_pairs += size * (size - 1) / 2;
        within += squares - sum * sum / size;
        within_freedom += size - 1;
        power += squares;
    }
    bool believed = products > SHARED_ERROR_SIGMAS * sqrt(n_pairs) * power / (double)points->n;
    return believed && within > 0 ? products / n_pairs / (within / within_freedom) : 0;
}

/* Shrinks each group's mean until it is no noisier than that of independent points. */
static void whiten(comparison *points, double days, double shared) {
    for (int64_t first = 0, end; shared > 0 && first < points->n; first = end) {
        end = ff_group_end(points->by_time, points->n, first, days);
        double size = (double)(end - first), data_sum = 0, model_sum = 0;
        double removed = (1 - 1 / sqrt(1 + size * shared)) / size;
        for (int64_t j = first; j < end; j++) {
            data_sum += points->data[points->by_time[j].index];
            model_sum += points->model[points->by_time[j].index];
        }
        for (int64_t j = first; j < end; j++) {
            points->data[points->by_time[j].index] -= removed * data_sum;
            points->model[points->by_time[j].index] -= removed * model_sum;
        }
    }
}

static double log_choose(double n, double k) {
    int sign;
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

static double kth_greatest(const double *values, int64_t n, int64_t k, double *room) {
    memcpy(room, values, n * sizeof *room);
    return ff_nth_least(room, n, n - k);
}

/* Trimming the tails hides most of a deep, brief eclipse. This asks instead how unlikely it is
 * that so many of the k faintest points are among the k that the model makes faintest, which no
 * distribution of the noise can change. Returns the logarithm of that chance, at the best k. */
static double log_chance_of_eclipse(const comparison *points, double *room) {
    double least = 0, n = (double)points->n;
    int n_tried = 0;
    for (int64_t k = 4; k <= points->n / 6; k += k / 2, n_tried++) {
        double data_limit = kth_greatest(points->data, points->n, k, room);
        double model_limit = kth_greatest(points->model, points->n, k, room);
        double n_faint = 0, n_deep = 0, n_both = 0;
        for (int64_t i = 0; i < points->n; i++) {
            n_faint += points->data[i] >= data_limit;
            n_deep += points->model[i] >= model_limit;
            n_both += points->data[i] >= data_limit && points->model[i] >= model_limit;
        }
        /* From twice the mean on, the hypergeometric tail is within twice its first term. */
        if (n_both < 2 * n_faint * n_deep / n) continue;
        least = fmin(least, M_LN2 + log_choose(n_faint, n_both) +
                                log_choose(n - n_faint, n_deep - n_both) - log_choose(n, n_deep));
    }
    return n_tried > 0 ? fmin(0, least + log(n_tried)) : 0;
}

double ff_false_alarm(const ff_volume *volume, ff_star *star) {
    comparison points = {star->n_points - star->n_outliers, star->order, star->scratch[0],
                         star->scratch[1]};
    standardise(star, points.data, points.model, star->scratch[2]);
    trim_tails(points.data, points.n, star->order);
    for (int64_t i = 0, n = 0; i < star->n_points; i++)
        if (ff_star_keeps(star, i)) {
            points.by_time[n] = (ff_keyed){star->time[i], n};
            n++;
        }
    ff_sort_keyed(points.by_time, points.n);

    /* A fit can absorb a few bad nights whole, so nights are judged without it. Over longer times
     * that would whiten away every slow variable. */
    double explained;
    whiten(&points, FF_NIGHT_DAYS, shared_variance(&points, FF_NIGHT_DAYS, 0));
    for (int i = 0; i < FF_COUNT(OTHER_GROUP_DAYS); i++) {
        double days = OTHER_GROUP_DAYS[i];
        whiten(&points, days, shared_variance(&points, days, regress(&points, &explained)));
    }
    regress(&points, &explained);

    /* One fit has the chance exp(-x / 2) / sqrt(2 pi x), where x = -freedom * log_unexplained. */
    double x = -2 * log_chance_of_eclipse(&points, star->scratch[2]);
    x = fmax(0, x - log(2 * M_PI * fmax(x, 1)));
    double log_unexplained =
        fmin(log(fmax(1 - explained, 1e-16)), fmax(-x / (double)ff_star_freedom(star), log(1e-16)));
    return -expm1(-ff_expected_peaks(volume, star, log_unexplained));
}
