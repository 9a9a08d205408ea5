/* A template of the bank, interpolated linearly, with an rms of AMPLITUDE in the main band. Two
 * more parameters free what a bank has only in steps: SECONDARY adds that share of the minimum half
 * a cycle on, and ALTERNATION deepens every other minimum by that share. */
#ifndef FF_CORE_MODEL_TERMS_TEMPLATE_H
#define FF_CORE_MODEL_TERMS_TEMPLATE_H

#include "core/model/terms/ephemeris.h"
#include "core/model/terms/gains.h"
#include "core/model/terms/harmonics.h"
#include "core/model/terms/white.h"

enum { FF_AMPLITUDE, FF_SECONDARY, FF_ALTERNATION };

/* The template at `phase`, and its slope per cycle. */
FF_INLINED ff_floats ff_sample_template(const ff_model_point *point, ff_floats phase,
                                        ff_floats *slope) {
    const int n = point->bank->n_phases;
    const double *samples =
        point->bank->samples + (int64_t)point->fit->template_index * point->bank->n_bands * n;
    ff_floats position = ff_wrap_cycles(phase) * (float)n, below = ff_round(position - 0.5F);
    ff_ints index = FF_CONVERT(ff_ints, below), row = point->band * n;
    ff_ints first = row + (index & (n - 1)), second = row + ((index + 1) & (n - 1));
    ff_floats left = FF_ZERO, right = FF_ZERO;
    FF_UNROLL
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++) {
        FF_LANE(left, lane) = (float)samples[FF_LANE(first, lane)];
        FF_LANE(right, lane) = (float)samples[FF_LANE(second, lane)];
    }
    ff_floats unit = ff_gather(point->fit->template_unit, point->band);
    *slope = unit * (right - left) * (float)n;
    return unit * (left + (position - below) * (right - left));
}

FF_INLINED void ff_template_term(ff_term term, ff_model_point *point) {
    ff_floats slope, sample = ff_sample_template(point, point->phase, &slope);
    ff_floats since_minimum = point->phase - point->fit->faint_phase;
    ff_floats factor = point->scale * term.at[FF_AMPLITUDE];
    if (term.n > FF_ALTERNATION) {
        ff_floats sign = ff_floats_clamp(3 * ff_phasor_of(0.5F * since_minimum).cos, -1, 1);
        ff_floats depth = sign * (sample - point->fit->floor);
        ff_give_slope(term, FF_ALTERNATION, point, factor * depth);
        sample += term.at[FF_ALTERNATION] * depth;
        slope += term.at[FF_ALTERNATION] * sign * slope;
    }
    if (term.n > FF_SECONDARY) {
        ff_floats far_slope, far = ff_sample_template(point, point->phase + 0.5F, &far_slope);
        ff_floats window =
            ff_floats_clamp(8 * ff_floats_abs(ff_wrap_cycles(since_minimum)) - 2, 0, 1);
        ff_floats depth = window * (far - point->fit->floor);
        ff_give_slope(term, FF_SECONDARY, point, factor * depth);
        sample += term.at[FF_SECONDARY] * depth;
        slope += term.at[FF_SECONDARY] * window * far_slope;
    }
    sample -= point->fit->origin;
    ff_give_slope(term, FF_AMPLITUDE, point, point->scale * sample);
    point->shape += term.at[FF_AMPLITUDE] * sample;
    point->slope += term.at[FF_AMPLITUDE] * slope;
}

#ifndef __CUDACC__

static inline double ff_band_rms(const ff_subject *subject, int template_index, int band) {
    const ff_templates *templates = subject->templates;
    return sqrt(templates->variance[(int64_t)template_index * templates->n_bands + band] + 1e-6);
}

/* With its ephemeris, its bands' gains and a misfit. */
static inline void ff_add_template(ff_fit *fit, const ff_subject *subject,
                                   const ff_outline *outline, ff_placing placing) {
    const ff_templates *templates = subject->templates;
    const int k = fit->template_index = placing.template_index;
    const double span = subject->curve->span, main_rms = ff_band_rms(subject, k, fit->main_band);
    double usual[FF_MAX_BANDS];
    for (int b = 0; b < templates->n_bands; b++) {
        fit->template_unit[b] = (float)(1 / ff_band_rms(subject, k, b));
        usual[b] = ff_band_rms(subject, k, b) / main_rms;
    }
    bool are_differences = subject->curve->are_differences;
    ff_add_gains(fit, subject, are_differences ? NULL : usual,
                 are_differences ? FF_DIFFERENCE_GAIN_SPREAD : FF_GAIN_SPREAD);
    ff_add_ephemeris(fit, placing, span / templates->period_max[k],
                     span / templates->period_min[k]);
    ff_set_sharpness(fit, subject, outline->sharpness);
    double rms = ff_clamp(placing.amplitude * main_rms, 1e-4, 1e4);
    ff_add_parameter(fit, FF_TERM_TEMPLATE,
                     ff_within(ff_normal(rms, FF_WIDE_SPREAD), rms / 20, INFINITY, 2 * rms));
    if (ff_has_eclipses(outline))
        ff_add_parameter(fit, FF_TERM_TEMPLATE,
                         ff_within(ff_normal(0, FF_SECONDARY_SPREAD), -0.6, 0.9, 0.5));
    const double *samples =
        templates->samples +
        ((int64_t)k * templates->n_bands + fit->main_band) * templates->n_phases;
    double rise, quarter = (outline->faint_phase + 0.25) * templates->n_phases;
    fit->floor = (float)(ff_interpolate(samples, templates->n_phases, quarter, &rise) / main_rms);
    if (subject->traits->is_continuous && ff_count(fit, FF_TERM_EVENT))
        fit->trust = FF_TRUST_BESIDE_EVENT;
    fit->origin = ff_has_eclipses(outline) ? fit->floor : 0;
    fit->faint_phase = (float)outline->faint_phase;
    fit->quiet_phase = fit->faint_phase + (ff_has_eclipses(outline) ? 0.25F : 0);
    ff_add_misfit(fit, ff_has_eclipses(outline) ? 0.04 : 0.01);
}

/* Lets the odd cycles of a template with harmonics differ from the even ones. */
static inline void ff_add_alternation(ff_fit *fit) {
    ff_add_harmonics(fit, FF_TERM_ODD_HARMONICS, FF_MIN(ff_count(fit, FF_TERM_HARMONICS) / 2, 4),
                     FF_OF(fit, TEMPLATE, FF_AMPLITUDE).value);
    if (ff_count(fit, FF_TERM_TEMPLATE) == FF_SECONDARY)
        ff_add_parameter(fit, FF_TERM_TEMPLATE, ff_normal(0, 0));
    ff_add_parameter(fit, FF_TERM_TEMPLATE,
                     ff_within(ff_normal(0, FF_ALTERNATION_SPREAD), -1, 1, 0.5));
}

#endif
#endif
