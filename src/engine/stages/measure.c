/* The columns that the fitted models hold already. */
#include "core/base/numeric.h"
#include "core/base/util.h"
#include "engine/measure/eclipses.h"
#include "engine/measure/timing.h"
#include "engine/weigh/evidence.h"
#include "engine/weigh/sampling.h"

/* Only the correlation of neighbours within its time scale tells it from white noise. */
static bool shows_slow_variation(const ff_batch_work *work, const ff_fit *fit) {
    if (!(ff_slow_variance(fit) > 0)) return false;
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    const double n = curve->n_points,
                 n_pairs = n * n / 2 * fmin(ff_slow_days(fit) / curve->span, 1);
    const double share = ff_slow_variance(fit) /
                         (ff_slow_variance(fit) + ff_quick_variance(fit) + ff_misfit_variance(fit));
    return share * sqrt(n_pairs) > FF_SLOW_SIGMAS;
}

/* An event that lasts long, and has no beginning or no end in the curve, is a step or a drift. */
static bool has_drift(const ff_fit *fit) {
    if (!ff_count(fit, FF_TERM_EVENT)) return false;
    const ff_parameter *own = &FF_OF(fit, EVENT, 0);
    return ff_event_margin(fit) < 1 &&
           fmin(exp(own[FF_RISE].value), 0.5 + own[FF_PEAK].value) +
                   fmin(exp(own[FF_FALL].value), 0.5 - own[FF_PEAK].value) >
               FF_MOST_OPEN_SHARE;
}

static double drift_variance(const ff_batch_work *work, const ff_fit *fit) {
    enum { N = 32 };
    if (!has_drift(fit)) return 0;
    ff_draft draft;
    ff_fit *alone = ff_draft_from(&draft, fit);
    ff_remove_period(alone);
    ff_remove_term(alone, FF_TERM_MODES);
    double values[N], mean = 0, squares = 0;
    for (int i = 0; i < N; i++)
        values[i] = (i + 0.5) / N - 0.5;
    ff_evaluate_signal(alone, &work->series, fit->main_band, values, N, values);
    for (int i = 0; i < N; i++)
        mean += values[i] / N, squares += values[i] * values[i] / N;
    return squares - mean * mean;
}

/* A drift counts too. It is one sample of whatever outlasts the curve, so its errors are great. */
static void write_slow(const ff_batch_work *work, const ff_fit *fit, double red) {
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    ff_solution *solution = &work->findings[fit->curve].solution;
    const double drift = drift_variance(work, fit);
    solution->slow_amplitude = curve->scale * sqrt(red + drift);
    if (!(red + drift > 0)) return;
    double variance_error = 1, days_error = 1;
    solution->slow_days = curve->span;
    if (red > drift) {
        ff_term_kind greatest = FF_TERM_WALK;
        for (ff_term_kind kind = FF_TERM_OSCILLATOR; kind < FF_TERM_WALK; kind++)
            if (ff_variance_of(fit, kind) > ff_variance_of(fit, greatest)) greatest = kind;
        const ff_parameter *own = fit->parameters + fit->first[greatest];
        solution->slow_days = ff_slow_days(fit);
        variance_error = own[FF_VARIANCE].error, days_error = own[FF_DAYS].error;
    }
    *ff_work_reals(work, FF_COLUMN_SLOW_AMPLITUDE_ERR, fit->curve) =
        solution->slow_amplitude * fmin(variance_error / 2, 1);
    *ff_work_reals(work, FF_COLUMN_SLOW_DAYS_ERR, fit->curve) =
        solution->slow_days * fmin(days_error, 1);
}

static void write_noise(const ff_batch_work *work, const ff_star *star) {
    const ff_fit *fit = !ff_is_significant(star) || star->wanders ? star->null
                        : star->full                              ? star->full
                                                                  : ff_chosen_fit(star);
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    ff_solution *solution = &work->findings[fit->curve].solution;
    const bool is_slow = shows_slow_variation(work, fit);
    const double freedom =
        fmax(1, curve->n_points - fit->result.n_outliers - fit->result.n_absorbed);
    solution->scatter = curve->scale * sqrt(ff_quick_variance(fit) + ff_misfit_variance(fit) +
                                            (is_slow ? 0 : ff_slow_variance(fit)));
    double error =
        fmax(1 / sqrt(2 * freedom), is_slow ? fmin(FF_OF(fit, WHITE, 0).error / 2, 1) : 0);
    *ff_work_reals(work, FF_COLUMN_SCATTER_ERR, fit->curve) =
        solution->scatter * hypot(error, FF_SCATTER_MISFIT);
    if (work->plan->settings.slow_variation)
        write_slow(work, fit, is_slow ? ff_slow_variance(fit) : 0);
}

static double magnitude_unit(const ff_batch_work *work, const ff_fit *fit) {
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    return curve->are_differences ? NAN : curve->scale;
}

static void write_event(const ff_batch_work *work, const ff_star *star) {
    const ff_fit *fit = ff_event_fit(star);
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    const ff_parameter *own = &FF_OF(fit, EVENT, 0);
    const double unit = magnitude_unit(work, fit), rise = exp(own[FF_RISE].value),
                 fall = exp(own[FF_FALL].value);
    ff_write_measured(work, FF_COLUMN_EVENT_TIME, fit->curve,
                      curve->middle + curve->span * own[FF_PEAK].value,
                      curve->span * own[FF_PEAK].error);
    ff_write_measured(work, FF_COLUMN_EVENT_SIZE, fit->curve, unit * own[FF_SIZE].value,
                      unit * own[FF_SIZE].error);
    ff_write_measured(work, FF_COLUMN_EVENT_DAYS, fit->curve, curve->span * (rise + fall),
                      curve->span * hypot(rise * own[FF_RISE].error, fall * own[FF_FALL].error));
    *(int32_t *)ff_work_cell(work, FF_COLUMN_N_EVENTS, fit->curve) =
        FF_MAX(1, work->traits[fit->curve].excursions[own[FF_SIZE].value < 0].n_like);
}

static void write_width(const ff_batch_work *work, ff_column_id column, int32_t index,
                        ff_measured width) {
    if (width.error < FF_MOST_WIDTH_ERROR * width.value && width.value < 0.499)
        ff_write_measured(work, column, index, width.value,
                          hypot(width.error, FF_WIDTH_MISFIT * width.value));
}

static void write_eclipses(const ff_batch_work *work, const ff_fit *fit) {
    ff_eclipses found = ff_eclipses_of(work, fit);
    /* Without a secondary, that depth is the wave's between the eclipses, which spots may hide. */
    for (int k = 0; k < 4 && !found.shows_secondary; k++)
        found.depth[1].error = hypot(found.depth[1].error, FF_OF(fit, HARMONICS, k).error / 2);
    const ff_measured *depth = found.depth;
    const double unit = magnitude_unit(work, fit);
    if (!(depth[0].error < FF_MOST_DEPTH_ERROR * depth[0].value)) return;
    for (int e = 0; e < 2 && depth[e].error < FF_MOST_DEPTH_ERROR * depth[0].value; e++)
        ff_write_measured(work, e ? FF_COLUMN_DEPTH2 : FF_COLUMN_DEPTH1, fit->curve,
                          unit * fmin(depth[e].value, depth[0].value),
                          unit * hypot(depth[e].error, FF_DEPTH_MISFIT * depth[e].value));
    write_width(work, FF_COLUMN_WIDTH1, fit->curve, found.width[0]);
    double limit = depth[1].value + 3 * depth[1].error,
           phase = found.centre[1].value - found.centre[0].value;
    if (!found.shows_secondary) {
        if (limit < depth[0].value)
            *ff_work_reals(work, FF_COLUMN_DEPTH2_LIMIT, fit->curve) = unit * limit;
        return;
    }
    write_width(work, FF_COLUMN_WIDTH2, fit->curve, found.width[1]);
    if (found.centre[1].error < FF_MOST_PHASE2_ERROR)
        ff_write_measured(work, FF_COLUMN_PHASE2, fit->curve, phase - floor(phase),
                          found.centre[1].error);
}

static void write_modulation(const ff_batch_work *work, const ff_fit *fit) {
    const ff_parameter *own = &FF_OF(fit, MODULATION, 0);
    const double span = work->series.curves[fit->curve].span, cycles = own->value;
    double size = fmax(hypot(own[FF_AMPLITUDE_PAIR].value, own[FF_AMPLITUDE_PAIR + 1].value),
                       2 * M_PI * hypot(own[FF_PHASE_PAIR].value, own[FF_PHASE_PAIR + 1].value));
    bool is_systematic = work->traits[fit->curve].is_nightly &&
                         size < FF_GREATEST_SYSTEMATIC_SWING &&
                         ff_is_ground_frequency(cycles / span, span);
    if (cycles > FF_FEWEST_CYCLES && !is_systematic)
        ff_write_measured(work, FF_COLUMN_MODULATION_PERIOD, fit->curve, span / cycles,
                          span * own->error / (cycles * cycles));
}

/* The phases are those at the curve's middle, until the row has its epoch. */
static void write_mode(const ff_batch_work *work, const ff_star *star, int rank, int m) {
    const int32_t index = star->full->curve;
    const ff_parameter *own = &FF_OF(star->full, MODES, m * FF_MODE_SIZE),
                       *pair = own + FF_MODE_PAIR;
    const double period = work->series.curves[index].span / own->value,
                 unit = 2 * magnitude_unit(work, star->full);
    const double size = hypot(pair[0].value, pair[1].value),
                 error = fminf(pair[0].error, pair[1].error);
    const double values[] = {period,
                             period * own->error / own->value,
                             unit * size,
                             unit * hypot(error, FF_MODE_MISFIT * size),
                             -expm1(-exp((double)star->modes[m].log_false_alarms)),
                             atan2(-pair[1].value, pair[0].value),
                             error / size};
    for (int c = 0; c < FF_COUNT(values); c++) { /* in the order of the columns */
        if (rank == 0 && FF_COLUMN_PERIOD2 + c <= FF_COLUMN_FALSE_ALARM2)
            *ff_work_reals(work, FF_COLUMN_PERIOD2 + c, index) = values[c];
        if (rank < ff_results_added(work->results).n_modes)
            ff_work_reals(work, FF_COLUMN_MODE_PERIOD + c, index)[rank] = values[c];
    }
}

static void write_modes(const ff_batch_work *work, const ff_star *star) {
    ff_keyed order[FF_MAX_PREWHITENED];
    int n = 0;
    for (int m = 0; m < ff_count(star->full, FF_TERM_MODES) / FF_MODE_SIZE; m++) {
        const ff_parameter *pair = &FF_OF(star->full, MODES, m * FF_MODE_SIZE + FF_MODE_PAIR);
        if (star->modes[m].is_independent)
            order[n++] = (ff_keyed){-hypot(pair[0].value, pair[1].value), m};
    }
    ff_sort_keyed(order, n);
    for (int rank = 0; rank < n; rank++)
        write_mode(work, star, rank, (int)order[rank].index);
}

static void write_timing(const ff_batch_work *work, const ff_star *star) {
    const ff_ephemeris own = ff_ephemeris_of(work, star);
    const int32_t index = star->noise->curve;
    const double span = work->series.curves[index].span,
                 per_bend = 2 / (own.cycles.value * own.cycles.value);
    *ff_work_reals(work, FF_COLUMN_PERIOD_ERR, index) = span * own.cycles.error * per_bend / 2;
    ff_write_measured(work, FF_COLUMN_PERIOD_RATE, index, -per_bend * own.bend.value,
                      per_bend * own.bend.error);
    if (!star->wanders) return;
    const ff_parameter *quality = &FF_OF(star->rotation, ROTATION, FF_QUALITY);
    double days = quality->value / M_PI * FF_OF(star->rotation, ROTATION, FF_DAYS).value;
    ff_write_measured(work, FF_COLUMN_COHERENCE_DAYS, index, days, days * fmin(quality->error, 1));
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state, (void)error;
    FF_EACH_STAR (star, i, work) {
        write_noise(work, star);
        *(int32_t *)ff_work_cell(work, FF_COLUMN_N_EVENTS, i) = 0;
        if (ff_has_event(star) && !has_drift(ff_event_fit(star))) write_event(work, star);
        if (ff_chosen_fit(star)) write_timing(work, star);
        if (star->chosen && star->chosen->eclipses && ff_is_binary(work, star))
            write_eclipses(work, star->chosen->eclipses);
        if (star->full) write_modes(work, star);
        if (star->full && ff_count(star->full, FF_TERM_MODULATION))
            write_modulation(work, star->full);
    }
    return FF_OK;
}

const ff_stage ff_measure_stage = {
    .name = "measure",
    .about = "Fills the columns of the noise, the events, the eclipses, the modes and the period's "
             "change",
    .columns =
        "/fits/period_err /fits/scatter_err /fits/slow_amplitude_err /fits/slow_days_err "
        "/fits/period2 /fits/period2_err /fits/amplitude2 /fits/amplitude2_err /fits/false_alarm2 "
        "/modes/period /modes/period_err /modes/amplitude /modes/amplitude_err /modes/false_alarm "
        "/modes/phase /modes/phase_err /fits/modulation_period /fits/modulation_period_err "
        "/fits/period_rate /fits/period_rate_err /fits/coherence_days /fits/coherence_days_err "
        "/fits/depth1 /fits/depth1_err /fits/depth2 /fits/depth2_err /fits/depth2_limit "
        "/fits/width1 /fits/width1_err /fits/width2 /fits/width2_err /fits/phase2 /fits/phase2_err "
        "/fits/event_time /fits/event_time_err /fits/event_size /fits/event_size_err "
        "/fits/event_days /fits/event_days_err /fits/n_events",
    .is_on = ff_refines,
    .run = run};
