/* The features of a period: its rivals, its shape, and how that differs over twice the hump. */
#include <complex.h>

#include "core/base/util.h"
#include "engine/decide/features.h"
#include "engine/measure/eclipses.h"
#include "engine/weigh/evidence.h"
#include "engine/weigh/sampling.h"

/* A template's misfit can explain a lead of this share of the log odds. */
#define MISFIT_SHARE 0.02
#define MOST_LAG 4.0
/* More cycles than these would only tell the survey's span. */
#define MOST_CYCLES 30.0
enum { N_PHASES = 128 };

/* Each class's promise at either multiple, behind the best. */
static void describe_classes(const ff_batch_work *work, const ff_lag_classes *lags,
                             const ff_star *star, const ff_fit *fit, double unit,
                             double *features) {
    double promises[FF_N_LAGS], best = -INFINITY;
    for (int i = 0; i < FF_N_LAGS && lags->classes[i] >= 0; i++) {
        promises[i] = -INFINITY;
        for (const ff_multiple *own = star->multiples; own < star->multiples + FF_N_MULTIPLES;
             own++)
            if (own->match)
                promises[i] = fmax(
                    promises[i], ff_promise_of(work, own->match, lags->classes[i], own->view_rms));
        best = fmax(best, promises[i] += ff_log_colours(work, fit, lags->classes[i]));
    }
    for (int i = 0; i < FF_N_LAGS && lags->classes[i] >= 0; i++)
        features[FF_FEATURE_LAG_RRAB + i] = fmin(log1p((best - promises[i]) / unit), MOST_LAG);
}

static void describe_rivals(const ff_star *star, double unit, double *features) {
    const ff_periodic *best = ff_best_periodic(star);
    double lead = INFINITY, odds = 1e-4;
    for (const ff_periodic *other = star->periodic;
         other < star->periodic + star->n_periodic && !star->wanders; other++) {
        if (ff_are_akin(ff_cycles_of(other->fit), ff_cycles_of(best->fit))) continue;
        lead = fmin(lead, ff_rank_of(best) - ff_rank_of(other));
        odds += exp(2 * (ff_rank_of(other) - ff_rank_of(best)) / unit);
    }
    features[FF_FEATURE_CERTAINTY] = fmin(log1p(lead / 2), MOST_LAG);
    features[FF_FEATURE_RIVALS] = log(odds);
}

static double power_of(const ff_fit *fit, ff_term_kind kind) {
    double power = 0;
    for (int p = fit->first[kind]; p < fit->first[kind + 1]; p++)
        power += fit->parameters[p].value * fit->parameters[p].value / 2;
    return power;
}

static void describe_fit(const ff_batch_work *work, const ff_fit *fit, double *features) {
    const ff_subject subject = ff_subject_of(work, fit->curve);
    const ff_outline *outline = ff_outline_in(work, fit);
    const double rms = ff_rms_of(fit);
    const double miss = power_of(fit, FF_TERM_HARMONICS) / (rms * rms);
    double shape[4];
    ff_sample_shape(fit, &work->series, fit->faint_phase, 1, 4, shape);
    double between = (shape[1] + shape[3]) / 2,
           ratio = (shape[2] - between) / fmax(shape[0] - between, 1e-9);
    features[FF_FEATURE_SECONDARY] = ff_clamp(ratio > 1 ? 1 / ratio : ratio, -1, 1);
    features[FF_FEATURE_CYCLES] = log(fmin(ff_cycles_of(fit), MOST_CYCLES));
    features[FF_FEATURE_AMPLITUDE] =
        log(ff_visual_amplitude(work, fit->curve, ff_placing_of(fit, &subject)) + 1e-9);
    features[FF_FEATURE_PRECISION] = log(fit->result.sigmas + 1e-3);
    features[FF_FEATURE_WHITE_LEFT] = log(sqrt(ff_variance_of(fit, FF_TERM_WHITE)) / rms);
    features[FF_FEATURE_MISFIT_LEFT] = sqrt(ff_variance_of(fit, FF_TERM_MISFIT) + miss / 3);
    features[FF_FEATURE_SHAPE_MISS] = log(0.02 + sqrt(2 * miss));
    if (subject.settings->slow_variation) {
        features[FF_FEATURE_NIGHT_LEFT] =
            log(0.03 + sqrt(ff_variance_of(fit, FF_TERM_NIGHT)) / rms);
        features[FF_FEATURE_SLOW_LEFT] = log(0.03 + sqrt(ff_slow_variance(fit)) / rms);
    }
    features[FF_FEATURE_TWIN] = outline->likeness;
    features[FF_FEATURE_TEMPLATE_SKEWNESS] = asinh(outline->skewness);
    features[FF_FEATURE_TEMPLATE_WIDTH] = log(outline->width);
    features[FF_FEATURE_COLOUR_SLOPE] = ff_colour_slope(work, fit);
}

/* The sum of y exp(-2 pi i h phase). */
static double complex harmonic_of(const double *shape, int h) {
    double complex step = cexp(-2 * M_PI * I * h / N_PHASES), turn = 1, sum = 0;
    for (int p = 0; p < N_PHASES; p++, turn *= step)
        sum += shape[p] * turn;
    return sum / N_PHASES;
}

static void describe_harmonics(const double *shape, double *features) {
    double complex first = harmonic_of(shape, 1), back = conj(first) / (cabs(first) + 1e-12),
                   turn = back;
    for (int h = 2; h <= 4; h++) {
        double complex relative = harmonic_of(shape, h) / (cabs(first) + 1e-12) * (turn *= back);
        features[FF_FEATURE_COS21 + 2 * (h - 2)] = creal(relative);
        features[FF_FEATURE_SIN21 + 2 * (h - 2)] = cimag(relative);
        if (h < 4) features[FF_FEATURE_R21 + h - 2] = cabs(relative);
    }
}

/* Of one hump, from 0 at maximum light to 1 at the minimum, where the phases start. */
static void describe_hump(const double *shape, double unit, double *features) {
    static const int PLACES[] = {1, 2, 4, 8, 12, 16, 20, 24, 28, 30, 31};
    int faintest = 0, brightest = 0, n_faint = 0;
    for (int p = 1; p < N_PHASES; p++)
        faintest = shape[p] > shape[faintest] ? p : faintest,
        brightest = shape[p] < shape[brightest] ? p : brightest;
    double range = shape[faintest] - shape[brightest] + 1e-12, depths[N_PHASES], lopsidedness = 0;
    for (int p = 0; p < N_PHASES; p++)
        depths[p] = (shape[(faintest + p) % N_PHASES] - shape[brightest]) / range;
    for (int p = 1; p < N_PHASES; p++)
        n_faint += depths[p] > 0.5,
            lopsidedness += fabs(depths[p] - depths[N_PHASES - p]) / N_PHASES;
    for (int i = 0; i < FF_COUNT(PLACES); i++)
        features[FF_FEATURE_SHAPE_1 + i] = depths[PLACES[i] * N_PHASES / 32];
    features[FF_FEATURE_RISE] = (double)((brightest - faintest + N_PHASES) % N_PHASES) / N_PHASES;
    features[FF_FEATURE_FAINT_SHARE] = (n_faint + 1.0) / N_PHASES;
    features[FF_FEATURE_LOPSIDEDNESS] = lopsidedness;
    features[FF_FEATURE_RANGE] = log(unit * range);
    describe_harmonics(shape, features);
}

static void describe_alternation(const ff_batch_work *work, const ff_star *star, double *features) {
    const ff_fit *fit = star->alternating, *once = star->multiples[FF_ONCE].shape.fit;
    double shape[N_PHASES], squares = 0;
    ff_sample_shape(fit, &work->series, fit->faint_phase, 2, N_PHASES, shape);
    for (int p = 0; p < N_PHASES / 2; p++)
        squares += pow(shape[p] - shape[p + N_PHASES / 2], 2) / (2 * N_PHASES);
    double odd = hypot(cabs(harmonic_of(shape, 1)), cabs(harmonic_of(shape, 3)));
    double variance = ff_quick_variance(fit) / work->series.curves[fit->curve].n_points;
    features[FF_FEATURE_ALTERNATION] = log(0.02 + odd / (cabs(harmonic_of(shape, 2)) + 1e-9));
    features[FF_FEATURE_ALTERNATION_DEVIATES] = log1p(odd / sqrt(variance));
    features[FF_FEATURE_ODD_SIZE] = log(0.003 + sqrt(squares) / ff_rms_of(fit));
    features[FF_FEATURE_ODD_ODDS] = asinh(fit->result.log_evidence - once->result.log_evidence);
    features[FF_FEATURE_DIP_SIGMAS] = log1p((double)once->result.dip.sigmas);
}

static void compare_multiples(const ff_star *star, double unit, double *features) {
    const ff_periodic *once = &star->multiples[FF_ONCE].shape,
                      *twice = &star->multiples[FF_TWICE].shape;
    features[FF_FEATURE_TWICE_ODDS] =
        asinh(twice->fit->result.log_evidence - once->fit->result.log_evidence);
    features[FF_FEATURE_TWICE_PRIOR] = twice->log_usual - once->log_usual;
    features[FF_FEATURE_TWICE_LEAD] =
        asinh((twice->fit->result.log_evidence - once->fit->result.log_evidence + twice->log_usual -
               once->log_usual) /
              unit);
}

static void describe_eclipses(const ff_batch_work *work, const ff_star *star, double *features) {
    const ff_multiple *once = &star->multiples[FF_ONCE], *twice = &star->multiples[FF_TWICE];
    if (once->eclipses) {
        ff_eclipses found = ff_eclipses_of(work, once->eclipses);
        const ff_parameter *second = &FF_OF(once->eclipses, ECLIPSES, FF_ECLIPSE_SIZE + FF_DEPTH);
        features[FF_FEATURE_SECONDARY_SIGMAS] = asinh(second->value / second->error);
        features[FF_FEATURE_SECONDARY_DEPTH] = found.depth[1].value / (found.depth[0].value + 1e-9);
    }
    if (twice->eclipses) {
        ff_eclipses found = ff_eclipses_of(work, twice->eclipses);
        features[FF_FEATURE_DEPTH_SIGMAS] =
            log1p(fabs(found.depth[0].value - found.depth[1].value) /
                  hypot(found.depth[0].error, found.depth[1].error));
        features[FF_FEATURE_DEPTH_RATIO] =
            fmin(found.depth[0].value, found.depth[1].value) /
            (fmax(found.depth[0].value, found.depth[1].value) + 1e-9);
    }
    const ff_multiple *own = once->eclipses ? once : twice;
    if (!own->eclipses) return;
    features[FF_FEATURE_ECLIPSE_ODDS] =
        asinh(own->eclipses->result.log_evidence - own->shape.fit->result.log_evidence);
    features[FF_FEATURE_ECLIPSE_WIDTH] =
        log(FF_OF(own->eclipses, ECLIPSES, FF_WIDTH).value * (own == once ? 1 : 2));
    features[FF_FEATURE_ECLIPSE_FLOOR] = FF_OF(own->eclipses, ECLIPSES, FF_FLOOR).value;
    features[FF_FEATURE_ECLIPSE_SHARE] = ff_eclipses_of(work, own->eclipses).share;
}

static void describe_modes(const ff_star *star, double hump, double *features) {
    const ff_fit *full = star->full;
    features[FF_FEATURE_SECOND_MODE] = log1p(star->overtone_excess);
    features[FF_FEATURE_SECOND_MODE_SIZE] = star->overtone_size;
    if (!full) return;
    features[FF_FEATURE_PHASE_MISFIT] = full->result.phase_misfit;
    features[FF_FEATURE_MODE_ODDS] = log1p(star->mode_log_odds);
    features[FF_FEATURE_MODULATION_ODDS] = log1p(star->modulation_log_odds);
    features[FF_FEATURE_WANDER] = log(fmax(star->wander, 1));
    for (int m = ff_count(full, FF_TERM_MODES) / FF_MODE_SIZE - 1; m >= 0; m--) {
        const ff_parameter *mode = &FF_OF(full, MODES, m * FF_MODE_SIZE);
        if (!star->modes[m].is_independent) continue;
        features[FF_FEATURE_MODE_RATIO] = log(mode->value / hump);
        features[FF_FEATURE_MODE_SIZE] =
            hypot(mode[FF_MODE_PAIR].value, mode[FF_MODE_PAIR + 1].value) /
            sqrt(2 * full->result.seen + 1e-12);
    }
}

void ff_describe_period(const ff_batch_work *work, const ff_lag_classes *lags, const ff_star *star,
                        double features[FF_N_FEATURES]) {
    const int first = star->multiples[FF_ONCE].match ? FF_ONCE : FF_TWICE;
    const ff_fit *own = star->multiples[first].shape.fit,
                 *leader = star->wanders ? own : star->best.fit;
    const ff_series_curve *curve = &work->series.curves[own->curve];
    const double hump = ff_cycles_of(own) * (first + 1),
                 unit = 2 + MISFIT_SHARE * fmax(0, ff_gain_of(star, leader));
    double shape[2 * N_PHASES];
    ff_sample_shape(own, &work->series, own->faint_phase, 1, (first + 1) * N_PHASES, shape);
    describe_hump(shape, curve->are_differences ? NAN : curve->scale, features);
    features[FF_FEATURE_PERIOD] = log(curve->span / hump);
    features[FF_FEATURE_CADENCE] = work->traits[own->curve].is_nightly &&
                                   ff_is_ground_frequency(hump / curve->span, curve->span);
    if (star->wanders)
        features[FF_FEATURE_COHERENCE] = log(FF_OF(star->rotation, ROTATION, FF_QUALITY).value);
    describe_classes(work, lags, star, leader, unit, features);
    describe_rivals(star, unit, features);
    describe_fit(work, leader, features);
    if (star->alternating) describe_alternation(work, star, features);
    if (star->alternating && star->multiples[FF_TWICE].match)
        compare_multiples(star, unit, features);
    describe_eclipses(work, star, features);
    describe_modes(star, hump, features);
}
