/* The null model: the best one in which nothing repeats. */
#include "core/base/error.h"
#include "core/base/util.h"
#include "engine/weigh/evidence.h"

/* The likelihood of red noise has several hills, so a fit starts on each: shares of the curve's
 * variance, and the slow variation's time as a share of the span. Most stars need only the first.
 */
static const struct {
    float white, night, slow, span_share;
} STARTS[] = {{0.85F, 0.08F, 0.07F, 0.03F}, {0.3F, 0.1F, 0.7F, 0.003F}, {0.3F, 0.05F, 2, 1}};

static double cost(const ff_plan *plan, const ff_curve_size *size) {
    return size->n_jobs > 0 && plan->settings.refine ? 2 * ff_model_cost(size) : 0;
}

static ff_fit *with_error_scales(ff_fit *fit, const ff_fit *from) {
    fit->fits_error_scales = from->fits_error_scales;
    memcpy(fit->error_scale, from->error_scale, sizeof fit->error_scale);
    return fit;
}

/* Red noise that was watched without pause may be smoother than any walk, or may ring. */
static void add_smooth_starts(ff_tasks *fits, const ff_subject *subject, const ff_fit *first) {
    const ff_traits *traits = subject->traits;
    for (int rings = 0; rings < 3; rings++) {
        ff_draft draft;
        ff_fit *fit = ff_draft_white(&draft, subject, traits->step_variance);
        ff_add_oscillator(fit, subject, traits->variance / (1 + !!rings),
                          rings ? 0.1 * rings * rings : 6, rings ? 2.5 : 0.7);
        ff_add_walks(fit, subject, 0.1 * traits->variance, subject->curve->span / 4,
                     0.1 * traits->step_variance);
        ff_add_fit(fits, with_error_scales(fit, first));
    }
}

static ff_fit *draft_start(ff_draft *draft, const ff_subject *subject, int i) {
    ff_fit *fit = ff_draft_white(draft, subject,
                                 i ? fmin(STARTS[i].white, (double)subject->traits->step_variance)
                                   : STARTS[i].white);
    ff_add_walks(fit, subject, STARTS[i].slow, STARTS[i].span_share * subject->curve->span,
                 STARTS[i].night);
    return fit;
}

static bool is_white(const ff_batch_work *work, const ff_fit *fit) {
    return ff_slow_sigmas(work, fit) < FF_WHITE_SIGMAS &&
           ff_variance_of(fit, FF_TERM_NIGHT) <
               FF_WHITE_NIGHT_SHARE * ff_variance_of(fit, FF_TERM_WHITE);
}

/* Bands without groups are mostly one instrument's, so they must show some excess first. */
static void add_error_scales(ff_tasks *fits, const ff_batch_work *work, const ff_fit *first) {
    const bool has_excess = first->result.n_outliers > FF_WHITE_OUTLIERS ||
                            (ff_count(first, FF_TERM_WALK) && !is_white(work, first));
    if (work->series.curves[first->curve].n_levels < 2 ||
        !(has_excess || work->traits[first->curve].has_groups))
        return;
    ff_draft draft;
    ff_draft_from(&draft, first)->fits_error_scales = true;
    ff_add_fit(fits, &draft.fit);
}

static void add_restarts(ff_tasks *fits, const ff_batch_work *work, const ff_fit *first) {
    const ff_subject subject = ff_subject_of(work, first->curve);
    if (!ff_count(first, FF_TERM_WALK)) return;
    const bool may_be_smooth = subject.traits->is_continuous &&
                               ff_slow_variance(first) + ff_variance_of(first, FF_TERM_NIGHT) >
                                   FF_SMOOTH_SHARE * ff_variance_of(first, FF_TERM_WHITE);
    if (!may_be_smooth && is_white(work, first)) return;
    ff_draft draft;
    for (int i = 1; i < FF_COUNT(STARTS); i++)
        ff_add_fit(fits, with_error_scales(draft_start(&draft, &subject, i), first));
    if (may_be_smooth) add_smooth_starts(fits, &subject, first);
}

static double price_of(const ff_fit *fit, const ff_fit *best) {
    if (fit->fits_error_scales && !best->fits_error_scales) return FF_ERROR_SCALES_LOG_PRICE;
    return ff_count(fit, FF_TERM_COLOUR) || ff_count(fit, FF_TERM_OSCILLATOR)
               ? FF_TERM_LOG_PRICE
               : FF_SETTLED_LOG_EVIDENCE;
}

typedef void proposer(ff_tasks *fits, const ff_batch_work *work, const ff_fit *noise);

static ff_code keep_best(proposer *add, ff_batch_work *work, ff_error *error) {
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        add(&fits, work, star->noise);
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits) {
        const ff_fit **best = &work->stars[fit->curve].noise;
        if (fit->result.log_evidence - price_of(fit, *best) > (*best)->result.log_evidence ||
            isnan((*best)->result.log_evidence))
            *best = fit;
    }
    return FF_OK;
}

/* A quasar's colours wander too. Unless the null model may say so, a template gains by them alone.
 */
static void add_colour(ff_tasks *fits, const ff_batch_work *work, const ff_fit *noise) {
    if (!noise->fits_loadings || ff_count(noise, FF_TERM_OSCILLATOR) ||
        ff_slow_ratio(noise) < FF_LEAST_COLOUR_RATIO)
        return;
    const ff_subject subject = ff_subject_of(work, noise->curve);
    ff_draft draft;
    ff_add_colour(ff_draft_from(&draft, noise), &subject, work->plan->class_priors.log_wavelength);
    ff_add_fit(fits, &draft.fit);
}

/* The search first sees the slow variation too, since that may be what repeats. */
static void add_null(ff_tasks *kept, const ff_batch_work *work, ff_fit *fit) {
    fit->is_kept = fit->sets_null = true;
    fit->view = work->plan->settings.refine ? FF_VIEW | FF_FOR_THE_BATCH : FF_VIEW;
    ff_add_fit(kept, fit);
}

static ff_code keep_nulls(ff_tasks *kept, ff_batch_work *work, ff_error *error) {
    FF_TRY(ff_run_views(kept, work, error));
    FF_EACH_TASK(ff_fit, fit, kept) {
        work->stars[fit->curve].noise = work->stars[fit->curve].null = fit;
        ff_batch_curve *curve = &work->batch.curves[fit->curve];
        double variance =
            fit->result.view.batch_variance * pow(work->series.curves[fit->curve].scale, 2);
        if (variance > 0) curve->chi2_flat = variance * curve->total_weight;
    }
    return FF_OK;
}

static ff_code improve_nulls(ff_batch_work *work, ff_error *error) {
    FF_TRY(keep_best(add_error_scales, work, error));
    FF_TRY(keep_best(add_restarts, work, error));
    FF_TRY(keep_best(add_colour, work, error));
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        if (star->noise == star->null) continue;
        ff_draft draft;
        ff_draft_from(&draft, star->noise)->most_iterations = 3;
        add_null(&fits, work, &draft.fit);
    }
    return keep_nulls(&fits, work, error);
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    if (!ff_needs_series(work)) return FF_OK;
    const bool refines = work->plan->settings.refine;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        const ff_subject subject = ff_subject_of(work, i);
        ff_draft draft;
        ff_fit *fit =
            refines ? draft_start(&draft, &subject, 0) : ff_draft_white(&draft, &subject, 1);
        if (!refines) fit->most_iterations = 0;
        add_null(&fits, work, fit);
    }
    FF_TRY(keep_nulls(&fits, work, error));
    return refines ? improve_nulls(work, error) : FF_OK;
}

const ff_stage ff_noise_stage = {
    .name = "noise",
    .about =
        "Fits the noise as if nothing repeated, and with that levels the groups and winsorises "
        "the wildest points for the search",
    .settings = "refine slow_variation",
    .cost = cost,
    .run = run};
