/* The best periodic fit may have gained by finding a better hill of the noise or of the event. So
 * the null model starts once more, from there. */
#include "core/base/error.h"
#include "engine/weigh/evidence.h"

static void add_restart(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const ff_periodic *best = ff_best_periodic(star);
    if (!best || best->log_false_alarms > log(FF_SIGNIFICANT) || star->rotation) return;
    const bool has_event = ff_count(best->fit, FF_TERM_EVENT);
    const double safe_gain =
        FF_SAFE_GAIN + FF_SAFE_GAIN_A_POINT * work->series.curves[best->fit->curve].n_points;
    if (has_event != (star->null == star->event) ||
        (!has_event && ff_gain_of(star, best->fit) > safe_gain))
        return;
    ff_draft draft;
    ff_remove_period(ff_draft_from(&draft, best->fit));
    ff_add_fit(fits, &draft.fit);
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        add_restart(&fits, work, star);
    FF_TRY(ff_tasks_run(&fits, work, error));
    ff_tasks kept = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_TASK(ff_fit, fit, &fits) {
        if (!(fit->result.log_evidence >
              work->stars[fit->curve].null->result.log_evidence + FF_TERM_LOG_PRICE))
            continue;
        ff_draft draft;
        ff_draft_from(&draft, fit);
        draft.fit.is_kept = draft.fit.sets_null = true;
        ff_add_fit(&kept, &draft.fit);
    }
    FF_TRY(ff_tasks_run(&kept, work, error));
    FF_EACH_TASK(ff_fit, fit, &kept) {
        ff_star *star = &work->stars[fit->curve];
        *(ff_count(fit, FF_TERM_EVENT) ? &star->event : &star->noise) = star->null = fit;
        for (int p = 0; p < star->n_periodic; p++)
            star->periodic[p] = ff_weigh(work, star->periodic[p].fit);
    }
    return FF_OK;
}

const ff_stage ff_restart_stage = {
    .name = "restart",
    .about = "Fits the null model again from the best period's noise, where that could matter",
    .is_on = ff_refines,
    .run = run};
