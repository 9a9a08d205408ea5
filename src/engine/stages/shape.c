/* The star's own shape, at its hump and at twice that. The decision chooses between the two. */
#include "core/base/error.h"
#include "engine/weigh/finalists.h"

enum { ALTERNATING = FF_N_MULTIPLES };

static double cost(const ff_plan *plan, const ff_curve_size *size) {
    (void)plan;
    return size->n_jobs > 0 ? 4 * ff_model_cost(size) : 0;
}

/* A star repeats if it does so at any multiple of its period. */
static void choose_best(ff_star *star) {
    const ff_periodic *strict = ff_best_periodic(star);
    if (strict) star->best = *strict;
    for (const ff_periodic *own = star->periodic; strict && own < star->periodic + star->n_periodic;
         own++)
        if (ff_are_akin(ff_cycles_of(own->fit), ff_cycles_of(strict->fit)))
            star->best.log_false_alarms = fmin(star->best.log_false_alarms, own->log_false_alarms);
    star->wanders = star->rotation && !ff_is_significant(star);
    if (star->wanders)
        star->best =
            (ff_periodic){star->rotation, .log_false_alarms = log(FF_ROTATION_FALSE_ALARMS) -
                                                              star->rotation_log_odds};
}

/* The match then sees the star without what the best model takes for noise. */
static ff_code clean_views(ff_batch_work *work, ff_error *error) {
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        choose_best(star);
        star->is_open = star->best.fit &&
                        (star->best.log_false_alarms < FF_HOPELESS_LOG_FALSE_ALARMS ||
                         star->wanders || work->series.curves[i].n_points <= FF_SPARSE_POINTS);
        if (!star->is_open) continue;
        ff_draft draft;
        ff_fit *fit = ff_draft_from(&draft, star->best.fit);
        fit->is_kept = true, fit->most_iterations = 1;
        fit->view = FF_VIEW | FF_LESS_OUTLIERS | (star->wanders ? 0 : FF_LESS_SLOW);
        ff_add_fit(&fits, fit);
    }
    return ff_run_views(&fits, work, error);
}

static void add_matches(ff_tasks *matches, const ff_batch_work *work, const ff_star *star) {
    const ff_fit *best = star->best.fit;
    double hump, bend = 0;
    if (star->wanders) {
        hump = work->series.curves[best->curve].span / FF_OF(best, ROTATION, FF_DAYS).value;
    } else {
        hump = ff_hump_of(work, best),
        bend = ff_humps_of(work, best) * FF_OF(best, EPHEMERIS, FF_BEND).value;
    }
    for (int m = 0; m < FF_N_MULTIPLES; m++)
        if (hump / (m + 1) > star->least_cycles * (1 - 1e-9) &&
            hump / (m + 1) < star->most_cycles * (1 + 1e-9))
            ff_add_match(matches, work, best->curve, m, hump / (m + 1), bend / (m + 1));
}

static void add_fits(ff_tasks *fits, const ff_batch_work *work, const ff_match *match) {
    ff_star *star = &work->stars[match->curve];
    ff_multiple *multiple = &star->multiples[match->label];
    multiple->view_rms = sqrt((double)star->view.variance);
    int class_index = ff_best_class(work, match, multiple->view_rms);
    if (class_index < 0) return;
    multiple->match = match;
    ff_draft draft;
    ff_fit *fit = ff_draft_periodic(&draft, work, star->wanders ? star->noise : star->best.fit,
                                    match, class_index, FF_SHAPE_HARMONICS);
    if (star->wanders) FF_OF(fit, EPHEMERIS, FF_CYCLES).spread = 0;
    /* An orbit that may decay fast can smear a narrow eclipse by less than the search notices. */
    if (match->bend == 0 &&
        ff_bend_range_of(work, match->curve, match->cycles).most > FF_USUAL_BEND)
        ff_free_bend(fit);
    fit->label = match->label, fit->is_kept = match->label == FF_ONCE;
    ff_add_fit(fits, fit);
    if (match->label != FF_ONCE) return;
    ff_add_alternation(fit);
    fit->label = ALTERNATING, fit->is_kept = false;
    ff_add_fit(fits, fit);
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    FF_TRY(clean_views(work, error));
    ff_tasks matches = ff_tasks_begin(work, FF_TASK_MATCH);
    FF_EACH_STAR (star, i, work)
        add_matches(&matches, work, star);
    FF_TRY(ff_tasks_run(&matches, work, error));
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_TASK(ff_match, match, &matches)
    add_fits(&fits, work, match);
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits) {
        ff_star *star = &work->stars[fit->curve];
        if (fit->label == ALTERNATING) {
            star->alternating = fit;
            continue;
        }
        ff_periodic *shape = &star->multiples[fit->label].shape;
        *shape = ff_weigh(work, fit);
        if (star->wanders) continue;
        double least = fmin(star->best.log_false_alarms, shape->log_false_alarms);
        if (ff_rank_of(shape) > ff_rank_of(&star->best)) star->best = *shape;
        star->best.log_false_alarms = least;
    }
    return FF_OK;
}

const ff_stage ff_shape_stage = {
    .name = "shape",
    .about = "Fits the star's own shape from one minimum to the next, and over twice that",
    .is_on = ff_refines,
    .cost = cost,
    .run = run};
