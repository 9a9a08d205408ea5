/* A brightening or a dip that does not repeat. If it is significant, a period must beat it. */
#include "core/base/error.h"
#include "engine/weigh/evidence.h"

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->events;
}

static void add_start(ff_tasks *fits, const ff_batch_work *work, const ff_star *star,
                      ff_excursion excursion) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    ff_draft draft;
    ff_fit *fit = ff_draft_from(&draft, star->noise);
    ff_add_event(fit, &subject, excursion);
    /* The red noise has stood in for the event so far. */
    if (ff_count(fit, FF_TERM_WALK)) FF_OF(fit, WALK, FF_VARIANCE).value *= 0.2;
    fit->most_iterations = 20;
    ff_add_fit(fits, fit);
}

/* The fit's own prior on the peak gives way to one that is even over the span. An event that only
 * one visit shows could be a bad night, so from the ground the limited gain counts. */
static double log_odds_of(const ff_batch_work *work, const ff_fit *fit) {
    const ff_star *star = &work->stars[fit->curve];
    double log_prior = log(fmin(FF_OF(fit, EVENT, FF_PEAK).spread * sqrt(2 * M_PI), 1));
    double log_odds = fit->result.log_evidence - star->noise->result.log_evidence;
    if (!work->traits[fit->curve].is_continuous) log_odds = fmin(log_odds, fit->result.visits_gain);
    return log_odds + log_prior;
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        const ff_excursion *both = work->traits[i].excursions;
        double noise = sqrt(ff_variance_of(star->noise, FF_TERM_WHITE));
        for (int side = 0; side < 2; side++)
            if (fabsf(both[side].size) > fmax(FF_LEAST_EXCURSION_SIGMAS * noise,
                                              FF_LESSER_EXCURSION_SHARE * fabsf(both[!side].size)))
                add_start(&fits, work, star, both[side]);
    }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits) {
        ff_star *star = &work->stars[fit->curve];
        double log_odds = log_odds_of(work, fit);
        if (log_odds > (star->event ? star->event_log_odds : -INFINITY))
            star->event = fit, star->event_log_odds = log_odds;
    }
    ff_tasks kept = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        if (!ff_has_event(star)) continue;
        ff_draft draft;
        ff_fit *fit = ff_draft_from(&draft, star->event);
        fit->is_kept = fit->sets_null = true;
        ff_add_fit(&kept, fit);
    }
    FF_TRY(ff_tasks_run(&kept, work, error));
    FF_EACH_TASK(ff_fit, fit, &kept)
    work->stars[fit->curve].event = work->stars[fit->curve].null = fit;
    return FF_OK;
}

const ff_stage ff_events_stage = {
    .name = "events",
    .about = "Fits the strongest brightening and dip as events that do not repeat",
    .settings = "events",
    .is_on = is_on,
    .run = run};
