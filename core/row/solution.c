#include "core/row/solution.h"

#include "core/base/util.h"

enum { MOST_HARMONICS = 32, POINTS_FOR_COUPLING = 100 };

const ff_column_id ff_detail_columns[] = {FF_COLUMN_PERIOD_ERR,
                                          FF_COLUMN_PERIOD_RATE,
                                          FF_COLUMN_PERIOD_RATE_ERR,
                                          FF_COLUMN_PERIOD2,
                                          FF_COLUMN_MODULATION_PERIOD,
                                          FF_COLUMN_DEPTH1,
                                          FF_COLUMN_DEPTH2,
                                          FF_COLUMN_WIDTH1,
                                          FF_COLUMN_WIDTH2,
                                          FF_COLUMN_PHASE2,
                                          FF_COLUMN_EVENT_TIME,
                                          FF_COLUMN_EVENT_SIZE,
                                          FF_COLUMN_EVENT_DAYS,
                                          FF_COLUMN_COHERENCE_DAYS,
                                          FF_COLUMN_FALSE_ALARM};

ff_solution ff_no_solution(void) {
    ff_solution none = {NAN,
                        NAN,
                        NAN,
                        NAN,
                        .template_index = -1,
                        .scatter = NAN,
                        .slow_amplitude = NAN,
                        .slow_days = NAN};
    for (int b = 0; b < FF_MAX_BANDS; b++)
        none.offset[b] = none.flux_offset[b] = NAN;
    return none;
}

ff_details ff_details_in(const ff_results *results, int64_t row) {
    ff_details details = {.n_modes = ff_results_added(results).n_modes,
                          .mode_periods = ff_results_reals(results, FF_COLUMN_MODE_PERIOD, row)};
    for (int d = 0; d < FF_N_DETAILS; d++)
        details.values[d] = *ff_results_reals(results, ff_detail_columns[d], row);
    return details;
}

static double detail(const ff_details *details, ff_column_id column) {
    int d = 0;
    while (ff_detail_columns[d] != column)
        d++;
    return details->values[d];
}

static void add_eclipses(ff_fit *fit, const ff_subject *subject, const ff_details *details) {
    const double width = detail(details, FF_COLUMN_WIDTH1),
                 phase = detail(details, FF_COLUMN_PHASE2);
    const double second_width = detail(details, FF_COLUMN_WIDTH2), scale = subject->curve->scale;
    const ff_eclipse_start start = {
        {detail(details, FF_COLUMN_DEPTH1) / scale,
         fmax(detail(details, FF_COLUMN_DEPTH2), 0) / scale},
        {fit->faint_phase, fit->faint_phase + (isnan(phase) ? 0.5 : phase)},
        {width, second_width > 0 ? second_width : width},
        .floor = 0.3,
        .has_secondary = !isnan(phase)};
    /* Wider ones are a wave, which harmonics follow better. */
    if (width > 0 && width < 0.15 && start.depth[0] > 0) ff_add_eclipses(fit, subject, &start);
}

static void add_modes(ff_fit *fit, const ff_subject *subject, const ff_details *details) {
    const double span = subject->curve->span, second = detail(details, FF_COLUMN_PERIOD2);
    const double modulation = detail(details, FF_COLUMN_MODULATION_PERIOD);
    if (second > 0) ff_add_mode(fit, span / second, false);
    for (int m = 1; m < FF_MIN(details->n_modes, FF_MAX_MODES) && details->mode_periods[m] > 0; m++)
        ff_add_mode(fit, span / details->mode_periods[m], false);
    if (modulation > 0) ff_add_modulation(fit, span / modulation, false);
    if (second > 0 && subject->curve->n_points > POINTS_FOR_COUPLING)
        ff_add_modulation(fit, span / second, false);
}

static void add_period(ff_fit *fit, const ff_subject *subject, const ff_outline *outline,
                       const ff_solution *solution, const ff_details *details) {
    const ff_series_curve *curve = subject->curve;
    const double cycles = curve->span / solution->period,
                 rate = detail(details, FF_COLUMN_PERIOD_RATE);
    const double amplitude = curve->are_differences
                                 ? sqrt((double)subject->traits->variance)
                                 : solution->amplitude *
                                       subject->templates->scale[solution->template_index] /
                                       curve->scale;
    const bool is_bent = fabs(rate) > 2 * detail(details, FF_COLUMN_PERIOD_RATE_ERR);
    ff_add_template(fit, subject, outline,
                    (ff_placing){solution->template_index,
                                 (curve->middle - solution->epoch) / solution->period, cycles,
                                 is_bent ? -rate * cycles * cycles / 2 : 0, amplitude});
    const double rms = FF_OF(fit, TEMPLATE, FF_AMPLITUDE).value;
    const double gain = curve->n_points / 2.0 * log1p(rms * rms / FF_OF(fit, WHITE, 0).value);
    ff_add_harmonics(fit, FF_TERM_HARMONICS, ff_affordable_harmonics(subject, gain, MOST_HARMONICS),
                     rms);
    if (!is_bent) FF_OF(fit, EPHEMERIS, FF_CYCLES).spread = 0;
    add_eclipses(fit, subject, details);
    add_modes(fit, subject, details);
}

static void add_event(ff_fit *fit, const ff_subject *subject, const ff_details *details) {
    const ff_series_curve *curve = subject->curve;
    const ff_excursion *both = subject->traits->excursions;
    const float half = (float)(detail(details, FF_COLUMN_EVENT_DAYS) / curve->span / 2);
    double size = detail(details, FF_COLUMN_EVENT_SIZE) / curve->scale;
    if (isnan(size)) size = both[-both[1].size > both[0].size].size;
    if (half > 0 && size != 0)
        ff_add_event(
            fit, subject,
            (ff_excursion){
                (float)size,
                (float)((detail(details, FF_COLUMN_EVENT_TIME) - curve->middle) / curve->span),
                half, .fall = half});
}

ff_fit *ff_draft_row(ff_draft *draft, const ff_subject *subject, const ff_outline *outline,
                     const ff_solution *solution, const ff_details *details) {
    const double scale = subject->curve->scale, slow = pow(solution->slow_amplitude / scale, 2);
    const double quick = solution->scatter > 0 ? pow(solution->scatter / scale, 2) : 1;
    const bool is_significant = detail(details, FF_COLUMN_FALSE_ALARM) < FF_SIGNIFICANT;
    const bool is_periodic = !isnan(detail(details, FF_COLUMN_PERIOD_ERR)) &&
                             (is_significant || isnan(detail(details, FF_COLUMN_EVENT_TIME)));
    ff_fit *fit = ff_draft_white(draft, subject, quick / subject->traits->mean_stated);
    if (slow > 0 && solution->slow_days > 0)
        ff_add_walks(fit, subject, slow, solution->slow_days, 0.1 * quick);
    if (is_periodic) add_period(fit, subject, outline, solution, details);
    add_event(fit, subject, details);
    fit->is_kept = true, fit->fits_error_scales = subject->traits->has_groups;
    if (!is_periodic && !ff_count(fit, FF_TERM_EVENT)) {
        ff_hold_terms(fit, FF_TERM_WHITE, FF_N_TERMS - 1);
        fit->most_iterations = fit->fits_error_scales ? 4 : 1;
    }
    return fit;
}

ff_row_fit ff_row_fit_of(const ff_subject *subject, const ff_solution *solution) {
    return (ff_row_fit){subject->index,
                        .template_index = solution->template_index,
                        .sets_aside = subject->settings->outliers,
                        .frequency = 1 / solution->period,
                        .phase = (subject->curve->middle - solution->epoch) / solution->period,
                        .amplitude = solution->amplitude *
                                     subject->templates->scale[solution->template_index],
                        .most_amplitude = INFINITY};
}
