/* A slow variation, an event or outliers can hide a period from the first search. */
#include "core/base/error.h"
#include "engine/sampled_fit.h"
#include "engine/search/search.h"
#include "engine/weigh/finalists.h"
#include "engine/weigh/gates.h"

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->second_search;
}

/* Even a decisive period is, if it leaves a slow variation greater than itself. */
static bool is_in_doubt(const ff_star *star) {
    const ff_periodic *best = ff_best_periodic(star);
    return star->is_open && !(best && best->log_false_alarms < FF_DECISIVE_LOG_FALSE_ALARMS &&
                              best->fit->result.seen > ff_slow_variance(best->fit));
}

/* The red noise has also followed any period of weeks, and any transit. A stiffer one leaves those
 * to be found. */
static void add_detrending(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const int32_t index = star->null->curve;
    ff_draft draft;
    ff_fit *fit = ff_draft_from(&draft, star->null);
    bool is_continuous = work->traits[index].is_continuous;
    if (ff_count(fit, FF_TERM_WALK)) {
        ff_parameter *days = &FF_OF(fit, WALK, FF_DAYS);
        days->value = fmax(days->value, work->series.curves[index].span / 5);
        if (!is_continuous) FF_OF(fit, WHITE, 0).value += 0.1 * ff_variance_of(fit, FF_TERM_WALK);
    }
    ff_hold_terms(fit, FF_TERM_EVENT, FF_N_TERMS - 1);
    fit->is_kept = true, fit->most_iterations = 2;
    fit->view = FF_VIEW | FF_FOR_THE_BATCH | FF_LESS_SLOW | FF_LESS_SIGNAL |
                (is_continuous ? FF_LESS_FLARES : FF_LESS_OUTLIERS);
    ff_add_fit(fits, fit);
}

/* The search and the sampled fit pass over a curve that is not pending. */
static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    for (int64_t i = 0; i < work->batch.n_curves; i++) {
        bool is_chosen = is_in_doubt(&work->stars[i]) && ff_may_hide_period(work, &work->stars[i]);
        work->batch.curves[i].status = is_chosen ? FF_STATUS_PENDING : FF_STATUS_OK;
        if (is_chosen) add_detrending(&fits, work, &work->stars[i]);
    }
    FF_TRY(ff_run_views(&fits, work, error));
    if (fits.n == 0) return FF_OK;
    FF_TRY(ff_choose_trials(work, &(ff_tally){0}, error));
    FF_TRY(ff_fit_candidates(work, error));
    return ff_weigh_candidates(work, true, error);
}

const ff_stage ff_deepen_stage = {
    .name = "deepen",
    .about =
        "Where no period is decisive, searches again without the slow variation, the event and "
        "the outliers",
    .settings = "second_search",
    .is_on = is_on,
    .run = run};
