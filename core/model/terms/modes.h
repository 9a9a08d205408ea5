/* Sinusoids of their own frequencies: further modes, and whatever else is prewhitened. */
#ifndef FF_CORE_MODEL_TERMS_MODES_H
#define FF_CORE_MODEL_TERMS_MODES_H

#include "core/model/term.h"

enum { FF_MODE_CYCLES, FF_MODE_PAIR, FF_MODE_SIZE = 3 };

FF_INLINED void ff_modes_term(ff_term term, ff_model_point *point) {
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k += FF_MODE_SIZE) {
        ff_phasor turn = ff_phasor_of(ff_cycles_since_middle(term, k, point));
        point->shape += ff_pair_value(term, k + FF_MODE_PAIR, turn);
        ff_give_slope(term, k, point,
                      point->scale * point->time * ff_pair_slope(term, k + FF_MODE_PAIR, turn));
        ff_give_pair_slopes(term, k + FF_MODE_PAIR, point, turn, point->scale);
    }
}

#ifndef __CUDACC__

static inline void ff_add_mode(ff_fit *fit, double cycles, bool is_free) {
    ff_add_parameter(fit, FF_TERM_MODES, ff_frequency(cycles, is_free));
    for (int k = FF_MODE_PAIR; k < FF_MODE_SIZE; k++)
        ff_add_parameter(fit, FF_TERM_MODES, ff_normal(0, FF_WIDE_SPREAD));
}

#endif
#endif
