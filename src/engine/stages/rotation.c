/* Spots come and go, so a star's rotation is red noise that rings. A strict period must beat it. */
#include "core/base/error.h"
#include "engine/weigh/evidence.h"

/* It needs the filter's four states for itself. */
static void add_start(ff_tasks *fits, const ff_batch_work *work, const ff_star *star, double cycles,
                      double overtone_share) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    if (cycles < fmax(star->least_cycles, FF_FEWEST_CYCLES) ||
        cycles > subject.curve->n_points / FF_POINTS_A_ROTATION)
        return;
    ff_draft draft;
    ff_fit *fit = ff_draft_from(&draft, star->noise);
    for (ff_term_kind kind = FF_TERM_OSCILLATOR; kind < FF_N_TERMS; kind++)
        ff_remove_term(fit, kind);
    double variance = subject.traits->variance;
    ff_add_rotation(fit, &subject, (1 - overtone_share) * variance, subject.curve->span / cycles,
                    overtone_share * variance);
    fit->most_iterations = 20;
    ff_add_fit(fits, fit);
}

static void add_rotations(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const int32_t i = star->noise->curve;
    if (!work->traits[i].is_continuous || star->given ||
        ff_slow_ratio(star->noise) < FF_LEAST_ROTATION_RATIO)
        return;
    const ff_trials *trials = &work->trials[i];
    double strongest = trials->n_peaks
                           ? trials->peaks[0]
                           : work->series.curves[i].span / work->findings[i].solution.period;
    add_start(fits, work, star, strongest, 0.15);
    add_start(fits, work, star, strongest / 2, 0.7);
}

static double log_evidence_of(const ff_fit *fit) {
    return fit->result.log_evidence + log(fmin(FF_OF(fit, ROTATION, FF_DAYS).error, 1)) -
           FF_ROTATION_LOG_PRICE;
}

static void take(ff_star *star, const ff_fit *fit) {
    const ff_periodic *strict = ff_best_periodic(star);
    double log_odds = log_evidence_of(fit) - star->null->result.log_evidence;
    if (log_odds > star->rotation_log_odds &&
        !(strict && strict->log_evidence > log_evidence_of(fit)))
        star->rotation = fit, star->rotation_log_odds = log_odds;
}

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->slow_variation && settings->rotation;
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        add_rotations(&fits, work, star);
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits)
    take(&work->stars[fit->curve], fit);
    ff_tasks kept = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        if (!star->rotation) continue;
        ff_draft draft;
        ff_fit *fit = ff_draft_from(&draft, star->rotation);
        fit->is_kept = fit->sets_null = true;
        ff_add_fit(&kept, fit);
    }
    FF_TRY(ff_tasks_run(&kept, work, error));
    FF_EACH_TASK(ff_fit, fit, &kept) {
        ff_star *star = &work->stars[fit->curve];
        star->rotation = star->null = fit;
        star->n_periodic = 0; /* all of them lost to it */
    }
    return FF_OK;
}

const ff_stage ff_rotation_stage = {
    .name = "rotation",
    .about = "Tries a period whose phase wanders, on curves that were watched without pause",
    .settings = "rotation",
    .is_on = is_on,
    .run = run};
