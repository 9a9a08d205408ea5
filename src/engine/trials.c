#include "engine/trials.h"

#include <math.h>

#include "core/util.h"
#include "engine/plan.h"

int64_t ff_trials_count(const ff_trials *trials) {
    int64_t count = trials->end - trials->begin;
    for (int64_t j = trials->begin; trials->period && j < trials->end; j++)
        count -= !ff_is_period(trials->period[j]);
    return count;
}

ff_trials ff_trials_grid(double period_min, double period_max, double oversample,
                         double span_days) {
    if (!(span_days > 0 && period_max >= period_min)) return (ff_trials){0};
    double n_steps = (1 / period_min - 1 / period_max) * oversample * span_days;
    return (ff_trials){.end = (int64_t)fmin(n_steps, 0x1p62) + 1,
                       .first_frequency = 1 / period_max,
                       .per_frequency = oversample * span_days};
}

double ff_period_max(const ff_settings *settings, double span_days) {
    return settings->period_max > 0 ? settings->period_max : span_days / 2;
}

static ff_trials settings_grid(const ff_settings *settings, double span_days) {
    return ff_trials_grid(settings->period_min, ff_period_max(settings, span_days),
                          settings->oversample, span_days);
}

static ff_trials given_trials(const ff_curves *curves, int64_t curve) {
    const int64_t *offset = curves->period_offset;
    if (!curves->period) return (ff_trials){0};
    ff_trials trials = {.period = curves->period + (offset ? offset[curve] : 0),
                        .end =
                            offset ? offset[curve + 1] - offset[curve] : curves->n_shared_periods};
    while (trials.end > 0 && !ff_is_period(trials.period[trials.end - 1]))
        trials.end--;
    return trials;
}

void ff_trials_choose(const ff_settings *settings, ff_search_choice search, const ff_curves *curves,
                      const ff_batch *batch, ff_trials *trials) {
    for (int64_t i = 0; i < batch->n_curves; i++)
        if (batch->curves[i].status != FF_STATUS_PENDING)
            trials[i] = (ff_trials){0};
        else if (search == FF_SEARCH_GIVEN)
            trials[i] = given_trials(curves, i);
        else
            trials[i] = settings_grid(settings, batch->curves[i].span);
}

void ff_trials_vet(const ff_settings *settings, ff_batch *batch, ff_trials *trials,
                   ff_tally *tally) {
    for (int64_t i = 0; i < batch->n_curves; i++) {
        ff_status *status = &batch->curves[i].status;
        if (*status == FF_STATUS_PENDING && trials[i].end == 0) *status = FF_STATUS_NO_PERIODS;
        if (*status == FF_STATUS_PENDING && trials[i].end > settings->max_periods)
            *status = FF_STATUS_TOO_MANY_PERIODS;
        if (*status != FF_STATUS_PENDING) trials[i] = (ff_trials){0};
        tally->warnings[FF_WARNING_TOO_MANY_PERIODS].n_curves +=
            *status == FF_STATUS_TOO_MANY_PERIODS;
    }
}

ff_search_choice ff_plan_search(const ff_plan *plan, bool has_periods) {
    ff_search_choice search = plan->settings.search;
    return search == FF_SEARCH_AUTO && has_periods ? FF_SEARCH_GIVEN : search;
}

double ff_plan_cost(const ff_plan *plan, int64_t n_points, int64_t n_periods, double span_days) {
    /* Rough costs in job-templates: of cleaning a point, of folding it once, and of scanning one
     * frequency in the search, which ends in about SEARCH_JOBS jobs. */
    const double CLEAN = 1, FOLD = 0.05, SCAN = 2, SEARCH_JOBS = 500;
    ff_search_choice search = ff_plan_search(plan, n_periods >= 0);
    double n_trials =
        (double)(search == FF_SEARCH_GIVEN ? FF_MAX(n_periods, 0)
                                           : settings_grid(&plan->settings, span_days).end);
    if (n_trials > plan->settings.max_periods || n_points < plan->settings.min_points) n_trials = 0;
    double n_templates = plan->bank.n_templates, n_jobs = n_trials, work = CLEAN * (n_points + 1);
    if (search == FF_SEARCH_AUTO && n_trials > 0) {
        n_jobs = SEARCH_JOBS;
        work += SCAN * n_trials;
    }
    return n_jobs + (work + FOLD * n_points * n_jobs) / n_templates;
}
