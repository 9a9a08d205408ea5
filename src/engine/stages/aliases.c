/* What the search cannot tell from the best period: its mirrors about an even cadence, and a period
 * below the range, which shows as a multiple or a daily alias. */
#include "core/base/error.h"
#include "engine/weigh/finalists.h"
#include "engine/weigh/sampling.h"

enum { OWN, MIRROR, SHORTER };

static void add_mirrors(ff_tasks *matches, const ff_batch_work *work, const ff_fit *best) {
    const ff_star *star = &work->stars[best->curve];
    const double cadence =
        work->series.curves[best->curve].span / work->traits[best->curve].cadence_days;
    const double humps = ff_humps_of(work, best);
    const double hump = humps * ff_cycles_of(best), lowest = fabs(remainder(hump, cadence));
    for (int k = 0; k <= FF_MOST_ALIAS_ORDER; k++) {
        double mirror = (((k + 1) >> 1) * cadence + (k % 2 ? -lowest : lowest)) / humps;
        double smearing = M_PI * humps * mirror / cadence;
        if (work->traits[best->curve].is_continuous &&
            fabs(sin(smearing)) < FF_LEAST_MIRROR_SHARE * smearing)
            continue;
        if (mirror > star->least_cycles && mirror < star->most_cycles &&
            !ff_same_period(mirror, hump / humps))
            ff_add_match(matches, work, best->curve, MIRROR, mirror, 0);
    }
}

static void add_shorter(ff_tasks *matches, const ff_batch_work *work, const ff_fit *best) {
    const double cycles = ff_cycles_of(best),
                 day = work->series.curves[best->curve].span / FF_SIDEREAL_DAY;
    const double starts[] = {0, cycles, -cycles}, steps[] = {cycles, day, day};
    for (int kind = 0; kind < (work->traits[best->curve].is_nightly ? 3 : 1); kind++)
        for (int k = 1, n = 0;
             k <= (kind ? FF_MOST_ALIAS_ORDER : FF_MOST_ALIAS_ORDER / 2) && n < FF_ALIASES_A_KIND;
             k++) {
            double alias = starts[kind] + k * steps[kind];
            if (alias <= work->stars[best->curve].most_cycles) continue;
            ff_add_match(matches, work, best->curve, SHORTER, alias, 0);
            n++;
        }
}

/* With fmax(), this loop crashes GCC 12 for aarch64. */
static double best_score(const ff_match *match, int n_classes) {
    double best = 0;
    for (int c = 0; c < n_classes; c++)
        if (match->best[c].score > best) best = match->best[c].score;
    return best;
}

static bool times_tell(const ff_batch_work *work, const ff_star *star) {
    return ff_gain_of(star, ff_best_periodic(star)->fit) *
               work->traits[star->null->curve].cadence_jitter >
           FF_MIRROR_TELLING_GAIN;
}

static double promise_of(const ff_batch_work *work, const ff_match *match) {
    const ff_star *star = &work->stars[match->curve];
    const double rms = sqrt((double)star->view.variance),
                 n = work->series.curves[match->curve].n_points;
    double best = -INFINITY,
           untold = times_tell(work, star) ? 0 : fmax(n - FF_MIRROR_SHAPE_POINTS, 0);
    for (int c = 0; c < work->plan->n_classes; c++)
        best =
            fmax(best, ff_promise_of(work, match, c, rms) +
                           untold / 2 * log(fmax(1 - match->best[c].score, 0) + FF_MATCH_MISFIT));
    return best;
}

static bool is_rival(const ff_batch_work *work, const ff_match *match, const ff_match *own) {
    const int n_classes = work->plan->n_classes;
    if (match->label == SHORTER)
        return best_score(match, n_classes) > FF_SHORTER_FITTED_SHARE * best_score(own, n_classes);
    return promise_of(work, match) > promise_of(work, own) - FF_MIRROR_LAG;
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    ff_tasks matches = ff_tasks_begin(work, FF_TASK_MATCH);
    FF_EACH_STAR (star, i, work) {
        const ff_periodic *best = ff_best_periodic(star);
        if (!best || best->log_false_alarms > 0 || star->given) continue;
        int64_t before = matches.n;
        if (work->traits[i].on_whole_days) continue;
        if (work->traits[i].cadence_days > 0) add_mirrors(&matches, work, best->fit);
        add_shorter(&matches, work, best->fit);
        if (matches.n > before) ff_add_match(&matches, work, i, OWN, ff_cycles_of(best->fit), 0);
    }
    FF_TRY(ff_tasks_run(&matches, work, error));
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    const ff_match *own = NULL;
    for (int64_t m = matches.n - 1; m >= 0; m--) {
        const ff_match *match = ff_task_at(&matches, m);
        ff_star *star = &work->stars[match->curve];
        if (!own || match->label == OWN) own = match;
        if (match == own || !is_rival(work, match, own)) continue;
        star->has_mirror |= match->label == MIRROR && !times_tell(work, star);
        ff_draft draft;
        int class_index = ff_best_class(work, match, sqrt((double)star->view.variance));
        ff_add_fit(&fits, ff_draft_periodic(&draft, work, ff_best_periodic(star)->fit, match,
                                            class_index, FF_FIRST_HARMONICS));
    }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits)
    ff_enter(work, fit);
    return FF_OK;
}

const ff_stage ff_aliases_stage = {
    .name = "aliases",
    .about =
        "Fits the best period's mirrors about an even cadence, and its aliases below the range",
    .is_on = ff_refines,
    .run = run};
