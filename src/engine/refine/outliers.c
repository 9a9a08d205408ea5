#include "engine/refine/outliers.h"

#include <math.h>

#include "core/util.h"

#define OUTLIER_SIGMAS 5.0
/* A neighbour backs a point up if it strays the same way by this share as much. */
#define BACKING_SHARE 0.25
/* Not zero, so that a band keeps a level even if all its points are set aside. */
#define ASIDE_WEIGHT 0x1p-100
enum { NEIGHBOURS_A_SIDE = 3, BACKERS_NEEDED = 2 };

typedef struct {
    const ff_star *star;
    const double *deviation;               /* from the band's median */
    double residual_scatter, data_scatter; /* robust, in units of the points' errors */
} evidence;

static bool backs_up(double neighbour, double point) {
    return neighbour * point >= BACKING_SHARE * point * point;
}

/* `place` is the point's place in order of phase. */
static bool is_outlier(const evidence *known, int64_t place) {
    const ff_star *star = known->star;
    int64_t n = star->n_points, point = star->order[place].index;
    double root = sqrt(star->full_weight[point]), residual = star->terms[point].residual;
    double sigma = fmax(known->residual_scatter / root, sqrt(ff_star_stated_variance(star, point)));
    if (!(fabs(residual) > OUTLIER_SIGMAS * sigma)) return false;

    int n_backers = 0;
    double model_low = INFINITY, model_high = -INFINITY;
    for (int side = -NEIGHBOURS_A_SIDE; side <= NEIGHBOURS_A_SIDE; side++) {
        int64_t i = star->order[(place + side + n) % n].index;
        double model = known->deviation[i] - star->terms[i].residual;
        model_low = fmin(model_low, model);
        model_high = fmax(model_high, model);
        if (side == 0) continue;
        double its_root = sqrt(star->full_weight[i]);
        bool is_extreme = fabs(known->deviation[i]) * its_root > FF_EXTREME * known->data_scatter;
        n_backers += backs_up(star->terms[i].residual * its_root, residual * root) ||
                     (is_extreme && backs_up(known->deviation[i], known->deviation[point]));
    }
    return n_backers < BACKERS_NEEDED &&
           fabs(residual) > OUTLIER_SIGMAS * sigma + (model_high - model_low);
}

static evidence gather_evidence(ff_star *star) {
    double *deviation = star->scratch[0], *residuals = star->scratch[1], *data = star->scratch[2];
    ff_star_deviations(star, deviation);
    for (int64_t i = 0; i < star->n_points; i++) {
        double root = sqrt(star->full_weight[i]);
        residuals[i] = star->terms[i].residual * root;
        data[i] = deviation[i] * root;
    }
    return (evidence){star, deviation, ff_robust_scatter(residuals, star->n_points),
                      ff_robust_scatter(data, star->n_points)};
}

bool ff_set_aside(ff_star *star, const ff_fit *fit) {
    bool stale = false;
    for (int64_t i = 0; i < star->n_points; i++) {
        stale = stale || star->y[i] != star->observed[i];
        star->terms[i].residual += star->observed[i] - star->y[i];
        star->y[i] = star->observed[i];
    }
    if (star->n_points <= 2 * NEIGHBOURS_A_SIDE) return stale;

    evidence known = gather_evidence(star);
    ff_star_sort_by_phase(star, fit);
    star->n_outliers = 0;
    for (int64_t place = 0; place < star->n_points; place++) {
        int64_t i = star->order[place].index;
        bool outlier = is_outlier(&known, place);
        stale = stale || outlier == ff_star_keeps(star, i);
        star->w[i] = star->full_weight[i] * (outlier ? ASIDE_WEIGHT : 1);
        star->n_outliers += outlier;
    }
    return stale;
}
