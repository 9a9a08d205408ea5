/* Sinusoidal modulations of the logarithm of the amplitude, and of the phase. A slow one is the
 * Blazhko effect. One at a second mode's frequency gives the two modes' combination frequencies. */
#ifndef FF_CORE_MODEL_TERMS_MODULATION_H
#define FF_CORE_MODEL_TERMS_MODULATION_H

#include "core/model/term.h"

enum { FF_MODULATION_CYCLES, FF_AMPLITUDE_PAIR, FF_PHASE_PAIR = 3, FF_MODULATION_SIZE = 5 };

FF_INLINED void ff_modulation_term(ff_term term, ff_model_point *point) {
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k += FF_MODULATION_SIZE) {
        ff_phasor turn = ff_phasor_of(ff_cycles_since_middle(term, k, point));
        point->scale *= ff_exp(ff_pair_value(term, k + FF_AMPLITUDE_PAIR, turn));
        point->phase += ff_pair_value(term, k + FF_PHASE_PAIR, turn);
    }
}

FF_INLINED void ff_modulation_slopes(ff_term term, const ff_model_point *point) {
    ff_floats signal = point->scale * point->shape, slope = point->scale * point->slope;
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k += FF_MODULATION_SIZE) {
        ff_phasor turn = ff_phasor_of(ff_cycles_since_middle(term, k, point));
        ff_give_slope(term, k, point,
                      point->time * (signal * ff_pair_slope(term, k + FF_AMPLITUDE_PAIR, turn) +
                                     slope * ff_pair_slope(term, k + FF_PHASE_PAIR, turn)));
        ff_give_pair_slopes(term, k + FF_AMPLITUDE_PAIR, point, turn, signal);
        ff_give_pair_slopes(term, k + FF_PHASE_PAIR, point, turn, slope);
    }
}

#ifndef __CUDACC__

static inline void ff_add_modulation(ff_fit *fit, double cycles, bool is_free) {
    ff_add_parameter(fit, FF_TERM_MODULATION, ff_frequency(cycles, is_free));
    for (int k = FF_AMPLITUDE_PAIR; k < FF_MODULATION_SIZE; k++) {
        double unit = k < FF_PHASE_PAIR ? 1 : 1 / fit->sharpness;
        ff_add_parameter(
            fit, FF_TERM_MODULATION,
            ff_within(ff_normal(0, FF_MODULATION_SPREAD * unit), -INFINITY, INFINITY, 0.5 * unit));
    }
}

#endif
#endif
