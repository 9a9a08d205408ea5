/* A transit beneath a star's own strict period, as a pulsator or a steadily spotted star has. For
 * the search, that period's harmonics join the null model. If a transit then repeats and is not far
 * shallower than the star's own variation, it becomes the row's period, and the star's own a mode.
 */
#include "core/base/error.h"
#include "engine/sampled_fit.h"
#include "engine/search/search.h"
#include "engine/weigh/finalists.h"

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->second_search;
}

static bool is_narrow(const ff_batch_work *work, int template_index) {
    const ff_outline *outline = &work->plan->outlines[template_index];
    return ff_has_eclipses(outline) && outline->width < FF_MOST_TRANSIT_WIDTH;
}

static void add_host(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const ff_periodic *best = ff_best_periodic(star);
    if (!best || best->log_false_alarms > log(FF_SIGNIFICANT) || star->rotation || star->given ||
        !work->traits[best->fit->curve].is_continuous ||
        (is_narrow(work, best->fit->template_index) && !ff_has_left_template(best->fit)))
        return;
    ff_draft draft;
    ff_fit *fit = ff_draft_from(&draft, best->fit);
    ff_remove_period(fit);
    ff_remove_term(fit, FF_TERM_EVENT);
    for (int k = 1; k <= FF_HOST_HARMONICS; k++)
        ff_add_mode(fit, k * ff_cycles_of(best->fit), k == 1);
    fit->is_kept = true, fit->most_iterations = 3;
    fit->view = FF_VIEW | FF_FOR_THE_BATCH | FF_LESS_SLOW | FF_LESS_SIGNAL | FF_LESS_FLARES;
    ff_add_fit(fits, fit);
    work->batch.curves[fit->curve].status = FF_STATUS_PENDING;
}

static bool is_near_host(double cycles, double host) {
    const double ratio = fmax(cycles / host, host / cycles);
    return ratio < FF_MOST_HOST_RATIO &&
           fabs(round(2 * ratio) / (2 * ratio) - 1) < FF_NEAR_HOST_SHARE;
}

static bool is_promising(const ff_batch_work *work, const ff_fit *host) {
    const ff_series_curve *curve = &work->series.curves[host->curve];
    const ff_candidate *best = work->candidates + (int64_t)host->curve * work->plan->settings.keep;
    return best->score * curve->n_points / 2 > FF_PROMISING_TRANSIT_GAIN &&
           is_narrow(work, best->template_index) &&
           !is_near_host(curve->span / best->period, FF_OF(host, MODES, 0).value);
}

static bool has_transit(const ff_batch_work *work, const ff_star *star, const ff_star *before) {
    const ff_periodic *best = ff_best_periodic(star);
    if (!best) return false;
    const ff_fit *fit = best->fit, *host = ff_best_periodic(before)->fit;
    const double depth =
        FF_OF(fit, TEMPLATE, FF_AMPLITUDE).value * fit->template_unit[fit->main_band] *
        ff_templates_range(&work->plan->templates, fit->template_index, fit->main_band);
    return best->log_false_alarms < log(FF_MOST_TRANSIT_FALSE_ALARMS) &&
           is_narrow(work, fit->template_index) && !ff_has_left_template(fit) &&
           depth > FF_LEAST_TRANSIT_DEPTH * ff_rms_of(host) &&
           !is_near_host(ff_cycles_of(fit), ff_cycles_of(host));
}

static void add_null(ff_tasks *kept, const ff_fit *null) {
    ff_draft draft;
    ff_draft_from(&draft, null)->most_iterations = 1;
    draft.fit.is_kept = draft.fit.sets_null = true;
    ff_add_fit(kept, &draft.fit);
}

/* Each star of `nulls` is weighed afresh against its own, and goes back unless it has a transit. */
static ff_code weigh_transits(ff_batch_work *work, const ff_tasks *nulls, ff_star *before,
                              ff_error *error) {
    FF_EACH_TASK(ff_fit, null, nulls) {
        ff_star *star = &work->stars[null->curve];
        before[null_index] = *star;
        star->null = null, star->n_periodic = 0, star->event = NULL;
    }
    FF_TRY(ff_weigh_candidates(work, true, error));
    ff_tasks kept = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_TASK(ff_fit, null, nulls) {
        ff_star *star = &work->stars[null->curve];
        star->host_log_false_alarms =
            (float)ff_best_periodic(&before[null_index])->log_false_alarms;
        if (has_transit(work, star, &before[null_index])) continue;
        *star = before[null_index];
        add_null(&kept, star->null);
    }
    return ff_tasks_run(&kept, work, error);
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    for (int64_t i = 0; i < work->batch.n_curves; i++)
        work->batch.curves[i].status = FF_STATUS_OK;
    ff_tasks hosts = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        add_host(&hosts, work, star);
    FF_TRY(ff_run_views(&hosts, work, error));
    if (hosts.n == 0) return FF_OK;
    FF_TRY(ff_choose_trials(work, &(ff_tally){0}, error));
    FF_TRY(ff_fit_candidates(work, error));
    ff_tasks nulls = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_TASK(ff_fit, host, &hosts)
    if (is_promising(work, host))
        add_null(&nulls, host);
    else
        work->batch.curves[host->curve].status = FF_STATUS_OK;
    FF_TRY(ff_tasks_run(&nulls, work, error));
    ff_star *before = FF_RESERVE(&work->scratch->modes, ff_star, nulls.n);
    return before ? weigh_transits(work, &nulls, before, error) : ff_no_memory(error);
}

const ff_stage ff_transits_stage = {
    .name = "transits",
    .about = "Seeks a transit beneath a strict period, on curves that were watched without pause",
    .is_on = is_on,
    .run = run};
