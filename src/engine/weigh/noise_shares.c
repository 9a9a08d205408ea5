#include "engine/weigh/noise_shares.h"

#include "core/base/util.h"

double ff_quick_variance(const ff_fit *fit) {
    return ff_variance_of(fit, FF_TERM_WHITE) * fit->mean_stated +
           ff_variance_of(fit, FF_TERM_NIGHT);
}

double ff_misfit_variance(const ff_fit *fit) {
    return 3 * ff_variance_of(fit, FF_TERM_MISFIT) * fit->result.seen;
}

double ff_slow_ratio(const ff_fit *fit) {
    return ff_slow_variance(fit) / ff_quick_variance(fit);
}

double ff_red_share(const ff_fit *fit) {
    double red = ff_slow_variance(fit) + ff_variance_of(fit, FF_TERM_NIGHT);
    return red / (red + ff_variance_of(fit, FF_TERM_WHITE));
}

double ff_slow_sigmas(const ff_batch_work *work, const ff_fit *fit) {
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    double n = curve->n_points;
    return ff_slow_ratio(fit) * sqrt(n * ff_clamp(n * ff_slow_days(fit) / curve->span, 1, n));
}

bool ff_is_slower_than_run(const ff_batch_work *work, const ff_star *star) {
    return ff_slow_ratio(star->noise) > FF_SLOWER_THAN_RUN_RATIO &&
           ff_slow_days(star->noise) >
               work->series.curves[star->noise->curve].span / FF_SLOWER_THAN_RUN_TIMES;
}
