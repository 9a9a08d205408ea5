#include "engine/decide/flags.h"

#include "engine/weigh/evidence.h"
#include "engine/weigh/sampling.h"

/* The sampling repeats a slow variation about each whole number of cycles a day, and short seasons
 * repeat it about a cycle a year. Only a change within those seasons tells a period from that. */
static bool mirrors_slow_variation(const ff_batch_work *work, const ff_star *star,
                                   const ff_fit *fit) {
    const ff_traits *traits = &work->traits[fit->curve];
    const double span = work->series.curves[fit->curve].span;
    const double hump = ff_hump_of(work, fit) / span, days = round(hump);
    if (!(ff_slow_ratio(star->noise) > 1)) return false;
    if (days == 0)
        return traits->yearly_window > FF_ALIASING_WINDOW &&
               star->best.log_false_alarms > FF_DECISIVE_LOG_FALSE_ALARMS &&
               fabs(ff_cycles_of(fit) - span / FF_YEAR) < FF_FEWEST_CYCLES;
    const double reach = traits->daily_window > FF_ALIASING_WINDOW ? FF_FEWEST_CYCLES / span : 0;
    return traits->is_nightly && fabs(hump - days) < fmax((days + 0.5) / FF_YEAR, reach);
}

static bool follows_cadence(const ff_batch_work *work, const ff_star *star, const ff_fit *fit) {
    const ff_subject subject = ff_subject_of(work, fit->curve);
    const int humps = ff_humps_of(work, fit);
    const double span = subject.curve->span, frequency = ff_cycles_of(fit) / span;
    if (fit->result.window[humps - 1] > FF_ONE_PHASE_WINDOW && ff_cycles_of(fit) > FF_FEWEST_CYCLES)
        return true;
    if (mirrors_slow_variation(work, star, fit)) return true;
    return subject.traits->is_nightly &&
           !(ff_visual_amplitude(work, fit->curve, ff_placing_of(fit, &subject)) >
             FF_GREATEST_SYSTEMATIC_MAG) &&
           (ff_is_ground_frequency(frequency, span) ||
            ff_is_ground_frequency(humps * frequency, span));
}

static uint32_t flags_of_period(const ff_batch_work *work, const ff_star *star, const ff_fit *fit) {
    const ff_fit_result *fullest = star->full ? &star->full->result : NULL;
    return (follows_cadence(work, star, fit) ? FF_FLAG_CADENCE : 0) |
           (ff_cycles_of(fit) < FF_FEWEST_CYCLES ? FF_FLAG_LONG_PERIOD : 0) |
           (star->beyond_rank > ff_rank_of(ff_best_periodic(star)) - FF_SHORT_PERIOD_LAG
                ? FF_FLAG_SHORT_PERIOD
                : 0) |
           (fullest && fullest->phase_excess > FF_POOR_FIT_SIGMAS &&
                    fullest->phase_misfit > FF_POOR_FIT_SHARE
                ? FF_FLAG_POOR_FIT
                : 0) |
           (star->has_mirror ? FF_FLAG_EVEN_SAMPLING : 0);
}

uint32_t ff_flags_of(const ff_batch_work *work, int32_t index) {
    const ff_star *star = &work->stars[index];
    return (star->best.fit && !star->wanders ? flags_of_period(work, star, star->best.fit) : 0) |
           (!ff_is_significant(star) && ff_is_slower_than_run(work, star) ? FF_FLAG_LONG_PERIOD
                                                                          : 0) |
           (work->traits[index].on_whole_days ? FF_FLAG_WHOLE_DAYS : 0);
}
