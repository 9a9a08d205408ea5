/* A constant for each level: a band, or a group within it. */
#ifndef FF_CORE_MODEL_TERMS_OFFSETS_H
#define FF_CORE_MODEL_TERMS_OFFSETS_H

#include "core/model/term.h"

FF_INLINED void ff_offsets_term(ff_term term, ff_model_point *point) {
    point->offset += ff_gather(term.at, point->level);
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k++)
        ff_give_slope(term, k, point, ff_only(point->level == k, FF_ONE));
}

#ifndef __CUDACC__

static inline void ff_add_offsets(ff_fit *fit, const ff_subject *subject) {
    for (int level = 0; level < subject->curve->n_levels; level++)
        ff_add_parameter(fit, FF_TERM_OFFSETS, ff_normal(0, FF_WIDE_SPREAD));
}

#endif
#endif
