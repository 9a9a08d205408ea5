#include "engine/weigh/gates.h"

#include "engine/weigh/evidence.h"

bool ff_may_hide_period(const ff_batch_work *work, const ff_star *star) {
    const ff_fit *null = star->null;
    bool is_sparse = work->series.curves[null->curve].n_points <= FF_SPARSE_POINTS;
    double outliers = (null->outliers.share[0] + null->outliers.share[1]) *
                      pow(null->outliers.width, 2) / ff_quick_variance(null);
    /* The first search had a dense curve's wildest few winsorised. */
    if (null->result.n_outliers <= (is_sparse ? 1 : 4)) outliers = 0;
    double slow = is_sparse && !ff_is_slower_than_run(work, star) ? 0 : ff_slow_ratio(null);
    return slow + outliers > FF_HIDING_SHARE || ff_count(null, FF_TERM_EVENT);
}

static double sharers_of(const ff_batch_work *work, int32_t index) {
    return work->series.curves[index].n_points > FF_SPARSE_POINTS
               ? fmin(work->traits[index].visit_points, FF_MOST_VISIT_POINTS)
               : 1;
}

ff_freedom ff_freedom_of(const ff_batch_work *work, const ff_star *star) {
    const ff_series_curve *curve = &work->series.curves[star->null->curve];
    const double sharers = sharers_of(work, star->null->curve);
    return (ff_freedom){fmax(curve->n_scanned - curve->n_levels - 2, 1) / sharers,
                        (1 + (sharers - 1) * ff_red_share(star->null)) / sharers};
}

static bool may_leave(const ff_settings *settings) {
    return settings->refine && settings->early_exit;
}

bool ff_is_within_errors(const ff_batch_work *work, const ff_star *star) {
    const ff_series_curve *curve = &work->series.curves[star->null->curve];
    const ff_settings *settings = &work->plan->settings;
    double chi2 = work->batch.curves[star->null->curve].chi2_flat,
           freedom = curve->n_points - curve->n_levels;
    return may_leave(settings) && work->curves.value_err &&
           settings->weights == FF_WEIGHTS_ERRORS &&
           chi2 < freedom + FF_WITHIN_ERRORS_SIGMAS * sqrt(2 * freedom) &&
           curve->typical_variance < 4 * work->traits[star->null->curve].variance;
}

/* A sparse star's period can be right without being significant. */
static bool is_quiet(const ff_batch_work *work, const ff_star *star, double margin) {
    const int32_t index = star->null->curve;
    return margin >
               FF_RESTLESS_EXCESS * ff_red_share(star->null) * (sharers_of(work, index) - 1) / 3 &&
           may_leave(&work->plan->settings) && !ff_may_hide_period(work, star) &&
           (work->series.curves[index].n_points > FF_SPARSE_POINTS ||
            ff_is_within_errors(work, star));
}

bool ff_peaks_are_quiet(const ff_batch_work *work, const ff_star *star, double highest_excess) {
    return is_quiet(work, star, FF_QUIET_EXCESS - highest_excess);
}

bool ff_match_is_quiet(const ff_batch_work *work, const ff_match *match) {
    const ff_star *star = &work->stars[match->curve];
    const ff_freedom freedom = ff_freedom_of(work, star);
    double gain = -INFINITY;
    for (const ff_class_match *own = match->best; own < match->best + work->plan->n_classes; own++)
        if (own->template_index >= 0)
            gain = fmax(
                gain,
                ff_gain_at(freedom, own->score) -
                    2 * work->plan->templates.coarse.templates[own->template_index].log_sharpness);
    return work->search == FF_SEARCH_AUTO &&
           is_quiet(work, star, FF_QUIET_MATCH_EXCESS - gain + log(match->cycles + 4));
}
