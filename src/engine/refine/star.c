#include "engine/refine/star.h"

#include <math.h>
#include <string.h>

#include "core/util.h"

/* A total flux is positive but for noise. */
static bool looks_like_differences(const ff_star *star, const ff_star_band *band) {
    int64_t n_negative = 0;
    double sum = 0;
    for (int64_t i = band->begin; i < band->end; i++) {
        double flux = -(star->y[i] + band->mean);
        n_negative += flux < -3 * sqrt(ff_star_stated_variance(star, i));
        sum += star->w[i] * flux;
    }
    return sum <= 0 || n_negative >= 2 + (band->end - band->begin) / 50;
}

static void load_band(ff_star *star, const ff_batch *batch, const ff_batch *tempered, int64_t index,
                      int b) {
    const ff_batch_curve *curve = &batch->curves[index];
    const ff_batch_band *from = &batch->bands[index * batch->n_bands + b];
    if (from->begin == from->end) return;
    ff_star_band *band = &star->bands[b];
    *band = (ff_star_band){.begin = from->begin - curve->begin,
                           .end = from->end - curve->begin,
                           .mean = from->mean,
                           .unit = fabs(from->unit)};
    double scale = sqrt(curve->chi2_flat / curve->total_weight);
    double tempered_scale = sqrt(tempered->curves[index].chi2_flat / curve->total_weight);
    double tempered_mean = tempered->bands[index * batch->n_bands + b].mean - from->mean;
    for (int64_t i = band->begin, source = from->begin; i < band->end; i++, source++) {
        star->time[i] = batch->time[source] - star->middle;
        star->observed[i] = batch->y[source] * scale;
        star->y[i] = tempered->y[source] * tempered_scale + tempered_mean;
        star->full_weight[i] = star->w[i] = batch->w[source] * curve->total_weight;
    }
    int kind = star->settings->flux_kind;
    band->free_level = !star->is_flux || kind == FF_FLUX_DIFFERENCE ||
                       (kind == FF_FLUX_AUTO && looks_like_differences(star, band));
}

bool ff_star_load(ff_star *star, const ff_batch *batch, const ff_batch *tempered, int64_t index) {
    const ff_batch_curve *curve = &batch->curves[index];
    int64_t n = star->n_points = curve->end - curve->begin;
    star->span = curve->span;
    star->middle = curve->first_time + curve->span / 2;
    star->time = FF_NEW(double, 5 * n);
    if (!star->time) return false;
    star->observed = star->time + n;
    star->y = star->time + 2 * n;
    star->full_weight = star->time + 3 * n;
    star->w = star->time + 4 * n;
    for (int b = 0; b < star->n_bands; b++)
        load_band(star, batch, tempered, index, b);
    return true;
}

bool ff_star_open(ff_star *star) {
    int64_t n = star->n_points;
    star->terms = FF_NEW(ff_term, n);
    star->order = FF_NEW(ff_keyed, n);
    bool complete = star->terms && star->order;
    for (int i = 0; i < FF_COUNT(star->scratch); i++) {
        star->scratch[i] = FF_NEW(double, n);
        complete = complete && star->scratch[i];
    }
    return complete;
}

void ff_star_close(ff_star *star) {
    free(star->terms);
    free(star->order);
    for (int i = 0; i < FF_COUNT(star->scratch); i++)
        free(star->scratch[i]);
}

void ff_star_free(ff_star *star) {
    free(star->time);
}

double ff_star_stated_variance(const ff_star *star, int64_t point) {
    double floor = star->settings->error_floor;
    return star->has_errors ? fmax(0, 1 / star->full_weight[point] - floor * floor) : 0;
}

static double blended_variance(const ff_star *star, int64_t point, double floor_share) {
    return (1 - floor_share) * ff_star_stated_variance(star, point) +
           floor_share / star->full_weight[point];
}

void ff_star_noise_shape(const ff_star *star, const double *residual, double *variance) {
    static const double floor_shares[] = {1, 0.3, 0.1, 0.02, 1e-4};
    double best_share = 1, least = INFINITY;
    for (int j = 0; j < FF_COUNT(floor_shares); j++) {
        double chi2 = 0, log_variances = 0;
        for (int64_t i = 0; i < star->n_points; i++) {
            if (!ff_star_keeps(star, i)) continue;
            double blend = blended_variance(star, i, floor_shares[j]);
            chi2 += residual[i] * residual[i] / blend;
            log_variances += log(blend);
        }
        /* -2 ln(likelihood) at the best factor, but for a constant. */
        double deviance = (double)(star->n_points - star->n_outliers) * log(chi2) + log_variances;
        if (deviance < least) best_share = floor_shares[j];
        least = fmin(least, deviance);
    }
    for (int64_t i = 0; i < star->n_points; i++)
        variance[i] = blended_variance(star, i, best_share);
}

double ff_star_chi2_flat(const ff_star *star) {
    double chi2 = 0;
    for (const ff_star_band *band = star->bands; band < star->bands + star->n_bands; band++) {
        double weight = 0, sum = 0;
        for (int64_t i = band->begin; i < band->end; i++) {
            weight += star->w[i];
            sum += star->w[i] * star->y[i];
        }
        for (int64_t i = band->begin; i < band->end; i++) {
            double deviation = star->y[i] - sum / weight;
            if (ff_star_keeps(star, i)) chi2 += star->w[i] * deviation * deviation;
        }
    }
    return chi2;
}

int64_t ff_star_freedom(const ff_star *star) {
    int64_t freedom = star->n_points - star->n_outliers;
    for (const ff_star_band *band = star->bands; band < star->bands + star->n_bands; band++)
        if (band->begin < band->end) freedom -= band->free_level + star->is_flux;
    return freedom;
}

void ff_star_sort_by_phase(ff_star *star, const ff_fit *fit) {
    for (int64_t i = 0; i < star->n_points; i++) {
        double cycles = fit->phase + fit->frequency * star->time[i];
        star->order[i] = (ff_keyed){cycles - floor(cycles), i};
    }
    ff_sort_keyed(star->order, star->n_points);
}

void ff_star_sort_by_time(ff_star *star) {
    for (int64_t i = 0; i < star->n_points; i++)
        star->order[i] = (ff_keyed){star->time[i], i};
    ff_sort_keyed(star->order, star->n_points);
}

void ff_star_deviations(ff_star *star, double *deviation) {
    memcpy(deviation, star->observed, star->n_points * sizeof(double));
    for (const ff_star_band *band = star->bands; band < star->bands + star->n_bands; band++) {
        if (band->begin == band->end) continue;
        double median = ff_median(deviation + band->begin, band->end - band->begin);
        for (int64_t i = band->begin; i < band->end; i++)
            deviation[i] = star->observed[i] - median;
    }
}
