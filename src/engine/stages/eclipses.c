/* Eclipses, measured from the points, at the hump and at twice that. A template only says where to
 * start. */
#include "engine/measure/eclipses.h"
#include "core/base/error.h"
#include "engine/weigh/finalists.h"

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->portrait && settings->eclipses;
}

static bool may_be_binary(const ff_batch_work *work, const ff_star *star, int m) {
    const ff_multiple *own = &star->multiples[m], *other = &star->multiples[!m];
    if (!own->match || !ff_is_significant(star) || star->wanders) return false;
    const ff_outline *outline = ff_outline_in(work, own->shape.fit);
    const ff_series_curve *curve = &work->series.curves[own->match->curve];
    return curve->n_points >= curve->n_levels + FF_FEWEST_BINARY_POINTS &&
           (ff_has_eclipses(outline) || ff_has_twin_minima(outline) ||
            own->shape.fit->result.dip.sigmas > FF_OWN_DIP_SIGMAS) &&
           !(other->match &&
             ff_gain_of(star, own->shape.fit) <
                 FF_ECLIPSES_FITTED_SHARE * ff_gain_of(star, other->shape.fit) &&
             !ff_has_eclipses(outline));
}

static ff_code fit_eclipses(ff_batch_work *work, ff_error *error) {
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        for (int m = 0; m < FF_N_MULTIPLES; m++) {
            if (!may_be_binary(work, star, m)) continue;
            const ff_subject subject = ff_subject_of(work, i);
            ff_eclipse_start start = ff_find_eclipses(work, star->multiples[m].shape.fit);
            /* A narrow, deep eclipse may be total, which a fit does not find from a pointed one. */
            bool may_be_total =
                start.width[0] < FF_MOST_TOTAL_WIDTH &&
                start.depth[0] >
                    FF_LEAST_TOTAL_SIGMAS * sqrt(ff_quick_variance(star->multiples[m].shape.fit));
            for (int k = 0; k <= (may_be_total && m == FF_ONCE);
                 k++, start.floor = 0.8, start.width[0] *= 0.75) {
                ff_draft draft;
                ff_fit *fit = ff_draft_from(&draft, star->multiples[m].shape.fit);
                ff_add_eclipses(fit, &subject, &start);
                fit->label = m, fit->most_iterations = 20;
                ff_add_fit(&fits, fit);
            }
        }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits) {
        const ff_fit **best = &work->stars[fit->curve].multiples[fit->label].eclipses;
        if (!*best || fit->result.log_evidence > (*best)->result.log_evidence) *best = fit;
    }
    return FF_OK;
}

/* The row's epoch must lie on the deeper eclipse. */
static void add_turned_match(ff_tasks *matches, const ff_batch_work *work, const ff_multiple *own) {
    ff_eclipses found = ff_eclipses_of(work, own->eclipses);
    double phase = FF_OF(own->eclipses, EPHEMERIS, FF_PHASE).value - found.centre[0].value;
    const double reach = fmax(FF_ON_ECLIPSE_SHARE * found.width[0].value, FF_ON_ECLIPSE_CYCLES);
    bool is_turned = false;
    for (int c = 0; c < work->plan->n_classes; c++) {
        const ff_class_match *best = &own->match->best[c];
        if (best->template_index < 0) continue;
        const ff_outline *outline = &work->plan->outlines[best->template_index];
        is_turned |= (ff_has_eclipses(outline) || ff_has_twin_minima(outline)) &&
                     fabs(remainder(best->phase - outline->faint_phase - phase, 1)) > reach;
    }
    if (!is_turned || !found.shows_secondary) return;
    ff_match match = *own->match;
    match.faint_phase = (float)-phase, match.faint_reach = (float)reach;
    ff_tasks_add(matches, &match, sizeof match, ff_match_bytes(work->plan->n_classes));
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    FF_TRY(fit_eclipses(work, error));
    ff_tasks matches = ff_tasks_begin(work, FF_TASK_MATCH);
    FF_EACH_STAR (star, i, work)
        for (int m = 0; m < FF_N_MULTIPLES; m++)
            if (star->multiples[m].eclipses) add_turned_match(&matches, work, &star->multiples[m]);
    FF_TRY(ff_tasks_run(&matches, work, error));
    FF_EACH_TASK(ff_match, match, &matches) {
        ff_multiple *own = &work->stars[match->curve].multiples[match->label];
        if (ff_best_class(work, match, own->view_rms) >= 0) own->match = match;
    }
    return FF_OK;
}

const ff_stage ff_eclipses_stage = {
    .name = "eclipses",
    .about = "Fits a significant binary's two eclipses and the light between them",
    .settings = "eclipses",
    .is_on = is_on,
    .run = run};
