/* phase = PHASE + CYCLES t + BEND t^2, with t in spans from the middle. A bend is a steady change
 * of the period. */
#ifndef FF_CORE_MODEL_TERMS_EPHEMERIS_H
#define FF_CORE_MODEL_TERMS_EPHEMERIS_H

#include "core/model/term.h"

enum { FF_PHASE, FF_CYCLES, FF_BEND };

FF_INLINED void ff_ephemeris_term(ff_term term, ff_model_point *point) {
    point->phase = ff_cycles_since_middle(term, FF_CYCLES, point) + term.at[FF_PHASE] +
                   term.at[FF_BEND] * point->time * point->time;
}

FF_INLINED void ff_ephemeris_slopes(ff_term term, const ff_model_point *point) {
    ff_floats slope = point->scale * point->slope;
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k++, slope *= point->time)
        ff_give_slope(term, k, point, slope);
}

#ifndef __CUDACC__

/* The frequency may move by half a cycle, but not out of this range. A placing with a bend leaves
 * that free. */
static inline void ff_add_ephemeris(ff_fit *fit, ff_placing placing, double least_cycles,
                                    double most_cycles) {
    const double cycles = placing.cycles, drift = fmin(0.5, cycles / 2);
    ff_add_parameter(fit, FF_TERM_EPHEMERIS,
                     ff_normal(placing.phase - round(placing.phase), FF_CYCLE_SPREAD));
    ff_add_parameter(fit, FF_TERM_EPHEMERIS,
                     ff_within(ff_normal(cycles, FF_CYCLE_SPREAD),
                               fmin(cycles, fmax(cycles - drift, least_cycles)),
                               fmax(cycles, fmin(cycles + drift, most_cycles)), INFINITY));
    ff_add_parameter(
        fit, FF_TERM_EPHEMERIS,
        ff_normal(placing.bend, placing.bend ? FF_BEND_PRIOR_WIDTH * FF_CYCLE_SPREAD : 0));
}

/* A sharper shape takes shorter steps in phase, and an exposure smears it sooner. */
static inline void ff_set_sharpness(ff_fit *fit, const ff_subject *subject, double sharpness) {
    fit->sharpness = (float)sharpness;
    FF_OF(fit, EPHEMERIS, FF_PHASE).reach = (float)(1.2 / sharpness);
    FF_OF(fit, EPHEMERIS, FF_CYCLES).reach = (float)(3 / sharpness);
    FF_OF(fit, EPHEMERIS, FF_BEND).reach = (float)(8 / sharpness);
    bool is_smeared =
        subject->curve->exposure * FF_OF(fit, EPHEMERIS, FF_CYCLES).value * sharpness > 0.3;
    fit->n_moments = is_smeared ? FF_EXPOSURE_MOMENTS : 1;
}

static inline void ff_free_bend(ff_fit *fit) {
    ff_parameter *bend = &FF_OF(fit, EPHEMERIS, FF_BEND);
    bend->spread = (float)fmin(FF_FREE_BEND_SPREAD, FF_OF(fit, EPHEMERIS, FF_CYCLES).value / 4);
}

#endif
#endif
