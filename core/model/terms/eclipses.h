/* Two eclipses, or a transit. Each hides a share of the light, with a flat floor and cubic sides,
 * which spans round, pointed and flat-bottomed profiles. Each depth has a further factor in each
 * band. */
#ifndef FF_CORE_MODEL_TERMS_ECLIPSES_H
#define FF_CORE_MODEL_TERMS_ECLIPSES_H

#include "core/model/terms/ephemeris.h"

enum { FF_DEPTH, FF_CENTRE, FF_WIDTH, FF_ECLIPSE_SIZE }; /* the width is from contact to contact */
/* The share of the width that is flat, and the slopes of the sides at their two ends. */
enum { FF_FLOOR = 2 * FF_ECLIPSE_SIZE, FF_RIM, FF_FOOT, FF_TINTS };

FF_INLINED void ff_eclipses_term(ff_term term, ff_model_point *point) {
    /* The curve's unit in ln(flux). Differences of flux are linear in the hidden share. */
    float unit =
        point->curve->are_differences ? 1e-6F : (float)(FF_LOG_MAGNITUDE * point->curve->scale);
    const ff_floats per_unit = ff_inverse(ff_floats_of(unit)),
                    per_side = ff_inverse(ff_floats_of(1 - term.at[FF_FLOOR]));
    const float rim = term.at[FF_RIM], foot = term.at[FF_FOOT];
    ff_floats by_floor = FF_ZERO, by_rim = FF_ZERO, by_foot = FF_ZERO;
    FF_NEVER_UNROLL
    for (int k = 0; k < FF_FLOOR; k += FF_ECLIPSE_SIZE) {
        ff_floats distance = ff_wrap_cycles(point->phase - term.at[k + FF_CENTRE]);
        ff_floats per_half_width = 2 * ff_inverse(ff_floats_of(term.at[k + FF_WIDTH]));
        ff_floats out = ff_floats_abs(distance) * per_half_width;
        /* Hermite's cubic in z, from 0 at the rim to 1 at the foot. */
        ff_floats z = ff_floats_clamp((1 - out) * per_side, 0, 1), rest = 1 - z;
        ff_floats profile = z * (z * (3 - 2 * z) + rest * (rim * rest - foot * z));
        const int n_bands = (term.n - FF_TINTS) / 2, tints = FF_TINTS + (k ? n_bands : 0);
        ff_floats tint = 1 + ff_gather(term.at + tints, point->band), lost;
        ff_floats least_light = ff_exp_parts(-unit * term.at[k + FF_DEPTH] * tint, &lost);
        ff_floats hidden = -lost * profile;
        ff_floats light = ff_floats_max(1 - hidden, ff_floats_of(1e-6F));
        point->shape +=
            ff_where(ff_floats_abs(hidden) < 0.01F,
                     hidden * (1 + hidden * (0.5F + hidden * (1.0F / 3))), -ff_ln(light)) *
            per_unit;
        const ff_floats per_light = ff_inverse(light);

        ff_floats by_depth = point->scale * profile * least_light * per_light;
        ff_floats by_profile = -lost * per_unit * per_light;
        ff_floats inward = ff_only(
            z * rest > 0, by_profile * per_side *
                              (6 * z * rest + rim * rest * (1 - 3 * z) + foot * z * (3 * z - 2)));
        ff_floats slope = ff_where(distance > 0, -inward, inward) * per_half_width;
        point->slope += slope;
        ff_give_slope(term, k + FF_DEPTH, point, by_depth * tint);
        ff_give_slope(term, k + FF_CENTRE, point, -point->scale * slope);
        ff_give_slope(term, k + FF_WIDTH, point, point->scale * inward * out * per_half_width / 2);
        FF_NEVER_UNROLL
        for (int b = 0; b < n_bands; b++)
            ff_give_slope(term, tints + b, point,
                          ff_only(point->band == b, by_depth * term.at[k + FF_DEPTH]));
        by_floor += inward * z;
        by_rim += by_profile * z * rest * rest;
        by_foot -= by_profile * z * z * rest;
    }
    ff_give_slope(term, FF_FLOOR, point, point->scale * by_floor);
    ff_give_slope(term, FF_RIM, point, point->scale * by_rim);
    ff_give_slope(term, FF_FOOT, point, point->scale * by_foot);
}

#ifndef __CUDACC__

typedef struct {
    double depth[2], centre[2], width[2]; /* the first in the curve's scale */
    double floor;                         /* the share of the width that is flat, at the start */
    double wave[4];                       /* two harmonics between the eclipses */
    bool has_secondary;                   /* or else only its depth is free */
} ff_eclipse_start;

/* In place of the template. Two discs that cross give sides with about these slopes, and a floor if
 * one of them is small. Between the eclipses, reflection goes as the cosine of the phase and tides
 * as that of twice it. Spots give the sines. */
static inline void ff_add_eclipses(ff_fit *fit, const ff_subject *subject,
                                   const ff_eclipse_start *start) {
    double depth = fmax(start->depth[0], start->depth[1]);
    ff_remove_term(fit, FF_TERM_TEMPLATE);
    ff_remove_term(fit, FF_TERM_HARMONICS);
    ff_set_sharpness(fit, subject, fmax(3.5 / fmin(start->width[0], start->width[1]), 4 * M_PI));
    for (int e = 0; e < 2; e++) {
        double width = start->width[e];
        bool is_free = e == 0 || start->has_secondary;
        ff_add_parameter(
            fit, FF_TERM_ECLIPSES,
            ff_within(ff_normal(start->depth[e], 2 * depth), -depth / 4, INFINITY, depth));
        ff_add_parameter(
            fit, FF_TERM_ECLIPSES,
            ff_within(ff_normal(start->centre[e], e && is_free ? FF_SECONDARY_PHASE_SPREAD : 0),
                      -INFINITY, INFINITY, width / 4));
        ff_add_parameter(
            fit, FF_TERM_ECLIPSES,
            ff_within(
                ff_normal(width, is_free * (e ? FF_SECOND_WIDTH_SPREAD : FF_WIDTH_SPREAD) * width),
                width / 6, 0.5, width / 3));
    }
    ff_add_parameter(fit, FF_TERM_ECLIPSES, ff_within(ff_normal(FF_FLOOR_PRIOR), 0, 0.92, 0.25))
        ->value = start->floor;
    ff_add_parameter(fit, FF_TERM_ECLIPSES, ff_within(ff_normal(FF_RIM_PRIOR), 0, 3, 1));
    ff_add_parameter(fit, FF_TERM_ECLIPSES, ff_within(ff_normal(FF_FOOT_PRIOR), 0, 3, 1));
    for (int e = 0; e < 2; e++)
        for (int b = 0; b < subject->templates->n_bands; b++) {
            bool is_free = (e == 0 || start->has_secondary) && b != fit->main_band &&
                           subject->curve->band_points[b];
            ff_add_parameter(fit, FF_TERM_ECLIPSES,
                             ff_within(ff_normal(0, FF_ECLIPSE_TINT_SPREAD * is_free), -0.9, 5, 1));
        }
    for (int k = 0; k < 4; k++)
        ff_add_parameter(fit, FF_TERM_HARMONICS, ff_normal(start->wave[k], FF_WAVE_SPREAD * depth))
            ->family = FF_EVEN_FAMILY;
    fit->family_scale[FF_EVEN_FAMILY] = 1;
    FF_OF(fit, MISFIT, 0).value = FF_OF(fit, MISFIT, 0).high;
    for (int b = 0; b < ff_count(fit, FF_TERM_GAINS); b++) {
        ff_parameter *gain = &FF_OF(fit, GAINS, b);
        gain->spread *= 2, gain->value = gain->centre;
    }
    fit->faint_phase = (float)start->centre[0], fit->quiet_phase = fit->faint_phase + 0.25F;
}

#endif
#endif
