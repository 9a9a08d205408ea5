/* The row states a template, fitted by plain least squares so that a user can repeat it. The points
 * that it sets aside follow from the row alone, as ff_model_points finds them. */
#include "core/base/error.h"
#include "engine/measure/fourier.h"
#include "engine/measure/levels.h"
#include "engine/measure/timing.h"
#include "engine/weigh/finalists.h"

enum { OWN, RUNNER_UP, OF_CLASS };
enum { ROW_MODEL, FOR_ERRORS, FOURIER };

static double cost(const ff_plan *plan, const ff_curve_size *size) {
    (void)plan;
    return size->n_jobs > 0 ? 2 * ff_model_cost(size) : 0;
}

static ff_row_fit row_fit_of(const ff_batch_work *work, int32_t index, ff_placing placing,
                             int label) {
    const ff_series_curve *curve = &work->series.curves[index];
    ff_row_fit fit = {index,
                      label,
                      placing.template_index,
                      .most_steps = curve->are_differences ? 12 : 1,
                      .sets_aside = work->plan->settings.outliers,
                      .frequency = placing.cycles / curve->span,
                      .phase = placing.phase,
                      .amplitude = placing.amplitude * curve->scale,
                      .most_amplitude = INFINITY};
    fit.least_amplitude = 0.01 * fit.amplitude;
    if (!curve->is_flux) return fit;
    double range = 1e-9 + ff_templates_range(&work->plan->templates, placing.template_index,
                                             work->traits[index].main_band);
    if (curve->are_differences)
        fit.least_amplitude = FF_LEAST_DIFFERENCE_MAG / range, fit.amplitude = 0.3 / range;
    fit.amplitude = fmin(fit.amplitude, fit.most_amplitude = FF_MOST_FLUX_MAG / range);
    return fit;
}

/* The sampled fit's, of a star that has no fitted period. */
static ff_placing placing_of_candidate(const ff_batch_work *work, int32_t index) {
    const ff_solution *own = &work->findings[index].solution;
    const ff_series_curve *curve = &work->series.curves[index];
    return (ff_placing){
        own->template_index, (curve->middle - own->epoch) / own->period, curve->span / own->period,
        .amplitude =
            own->amplitude * work->plan->templates.scale[own->template_index] / curve->scale};
}

static void add_descent(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    const ff_multiple *chosen = star->chosen;
    const ff_ephemeris ephemeris = ff_ephemeris_of(work, star);
    ff_placing placing = ff_placing_of(ff_chosen_fit(star), &subject);
    if (chosen) {
        int class_index = star->class_index >= 0
                              ? star->class_index
                              : ff_best_class(work, chosen->match, chosen->view_rms);
        placing = ff_placing_of_match(chosen->match, class_index, chosen->view_rms);
    }
    const int k = placing.template_index;
    placing.cycles = ephemeris.cycles.value;
    ff_row_fit fit = row_fit_of(work, subject.index, placing, OWN);
    fit.frequency = 1 / ff_clamp(1 / fit.frequency, subject.templates->period_min[k],
                                 subject.templates->period_max[k]);
    fit.bend = ephemeris.is_bent ? ephemeris.bend.value : 0;
    fit.most_steps = 20, fit.phase_reach = fmin(0.25, 1.5 / work->plan->outlines[k].sharpness);
    fit.less_slow = !star->wanders && work->findings[subject.index].solution.slow_amplitude > 0;
    ff_tasks_add(fits, &fit, sizeof fit, sizeof fit);
}

static void take_solution(const ff_batch_work *work, const ff_row_fit *fit) {
    const ff_templates *templates = &work->plan->templates;
    const int k = fit->template_index;
    ff_solution *solution = &work->findings[fit->curve].solution;
    solution->template_index = k;
    /* Dividing twice can carry a period at the end of its template's range past it. */
    solution->period =
        ff_clamp(1 / fit->frequency, templates->period_min[k], templates->period_max[k]);
    double lapse = -remainder(fit->phase, 1) * solution->period;
    solution->epoch = work->series.curves[fit->curve].middle + lapse;
    solution->amplitude = fit->amplitude / templates->scale[k];
    double *phases = ff_work_reals(work, FF_COLUMN_MODE_PHASE, fit->curve);
    for (int m = 0; m < ff_results_added(work->results).n_modes; m++) {
        double cycles = phases[m] / (2 * M_PI) +
                        lapse / ff_work_reals(work, FF_COLUMN_MODE_PERIOD, fit->curve)[m];
        phases[m] = 2 * M_PI * (cycles - floor(cycles));
    }
}

static ff_code place_templates(ff_batch_work *work, ff_error *error) {
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_ROW_FIT);
    FF_EACH_STAR (star, i, work) {
        if (ff_chosen_fit(star)) {
            add_descent(&fits, work, star);
        } else if (work->curves.is_flux) { /* the sampled fit was linear in flux */
            ff_row_fit fit = row_fit_of(work, i, placing_of_candidate(work, i), OWN);
            ff_tasks_add(&fits, &fit, sizeof fit, sizeof fit);
        }
    }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_row_fit, fit, &fits)
    take_solution(work, fit);
    return FF_OK;
}

static void add_models(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    const ff_solution *solution = &work->findings[subject.index].solution;
    const ff_details details = ff_details_in(work->results, work->first_row + subject.index);
    ff_draft draft;
    ff_add_fit(fits, ff_draft_row(&draft, &subject, &work->plan->outlines[solution->template_index],
                                  solution, &details));
    if (!ff_chosen_fit(star)) return;
    ff_draft_for_errors(&draft, ff_chosen_fit(star))->label = FOR_ERRORS;
    ff_add_fit(fits, &draft.fit);
    bool is_full = star->full && star->chosen == &star->multiples[star->full_multiple] &&
                   ff_count(star->full, FF_TERM_TEMPLATE);
    if (!ff_draft_fourier(&draft, work, is_full ? star->full : ff_chosen_fit(star))) return;
    draft.fit.label = FOURIER;
    ff_add_fit(fits, &draft.fit);
}

/* The class's better match, or else its best fit. */
static ff_placing placing_of_class(const ff_batch_work *work, const ff_star *star,
                                   int class_index) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    ff_placing best = {.template_index = -1};
    double most = -INFINITY;
    for (const ff_periodic *own = star->periodic; own < star->periodic + star->n_periodic; own++)
        if (work->plan->template_class[own->fit->template_index] == class_index &&
            ff_rank_of(own) > most)
            best = ff_placing_of(own->fit, &subject), most = ff_rank_of(own);
    most = 0;
    for (const ff_multiple *own = star->multiples; own < star->multiples + FF_N_MULTIPLES; own++)
        if (own->match && own->match->best[class_index].score > most)
            best = ff_placing_of_match(own->match, class_index, own->view_rms),
            most = own->match->best[class_index].score;
    return best;
}

static void add_comparisons(ff_tasks *fits, const ff_batch_work *work, const ff_star *star) {
    const ff_subject subject = ff_subject_of(work, star->noise->curve);
    const ff_solution *solution = &work->findings[subject.index].solution;
    ff_row_fit fit = ff_row_fit_of(&subject, solution);
    ff_tasks_add(fits, &fit, sizeof fit, sizeof fit);
    for (int c = -1; c < work->plan->n_classes && ff_chosen_fit(star); c++) {
        if (c < 0 ? !star->runner_up : c == work->plan->template_class[solution->template_index])
            continue;
        ff_placing placing =
            c < 0 ? ff_placing_of(star->runner_up->fit, &subject) : placing_of_class(work, star, c);
        if (placing.template_index < 0) continue;
        fit = row_fit_of(work, subject.index, placing, c < 0 ? RUNNER_UP : OF_CLASS);
        ff_tasks_add(fits, &fit, sizeof fit, sizeof fit);
    }
}

static void write_comparison(const ff_batch_work *work, const ff_row_fit *fit) {
    double *margin = ff_work_reals(work, FF_COLUMN_MARGIN, fit->curve);
    double *class_chi2 = ff_work_reals(work, FF_COLUMN_CLASS_CHI2, fit->curve) +
                         work->plan->template_class[fit->template_index];
    *class_chi2 = fmin(*class_chi2, fit->chi2);
    if (fit->label == OWN) ff_write_levels(work, fit);
    if (fit->label == OWN && ff_chosen_fit(&work->stars[fit->curve])) *margin = INFINITY;
    if (fit->label == RUNNER_UP) *margin = fit->chi2 - work->findings[fit->curve].solution.chi2;
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    FF_TRY(place_templates(work, error));
    ff_tasks models = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        add_models(&models, work, star);
    FF_TRY(ff_tasks_run(&models, work, error));
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_ROW_FIT);
    FF_EACH_STAR (star, i, work)
        add_comparisons(&fits, work, star);
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_row_fit, fit, &fits)
    write_comparison(work, fit);
    FF_EACH_TASK(ff_fit, fit, &models) {
        const ff_star *star = &work->stars[fit->curve];
        if (fit->label == FOR_ERRORS)
            ff_write_errors(work, fit,
                            ff_is_significant(star) && !star->wanders &&
                                !ff_has_eclipses(ff_outline_in(work, fit)));
        if (fit->label == FOURIER) ff_write_fourier(work, fit);
        if (fit->label == ROW_MODEL && ff_count(fit, FF_TERM_EPHEMERIS))
            work->results->phase_gap[work->first_row + fit->curve] = fit->result.phase_gap;
    }
    return FF_OK;
}

const ff_stage ff_row_stage = {
    .name = "row",
    .about = "Fits the row's template by least squares, sets its outliers aside, and compares it "
             "with the other classes",
    .settings = "zero_point",
    .columns =
        "/fits/epoch_err /fits/margin /fits/band_amplitude /fits/mean_mag /fits/r21 /fits/phi21 "
        "/fits/r31 /fits/phi31 /fits/phase_gap /fits/n_outliers /classes/chi2 /fits/amplitude_err "
        "/fits/offset_err /fits/band_amplitude_err /fits/mean_mag_err /fits/r21_err "
        "/fits/phi21_err "
        "/fits/r31_err /fits/phi31_err",
    .is_on = ff_refines,
    .cost = cost,
    .run = run};
