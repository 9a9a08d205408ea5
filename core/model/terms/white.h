/* Noise that no two points share: a factor on the stated variances; and a misfit, which is a share
 * of the signal and of its slope. That stands for whatever of the shape the model lacks. */
#ifndef FF_CORE_MODEL_TERMS_WHITE_H
#define FF_CORE_MODEL_TERMS_WHITE_H

#include "core/model/term.h"

FF_INLINED ff_floats ff_white_term(float factor, ff_white_point point) {
    return factor * point.stated;
}

FF_INLINED ff_floats ff_misfit_term(float factor, ff_white_point point) {
    return factor * point.activity;
}

#ifndef __CUDACC__

static inline void ff_add_white(ff_fit *fit, const ff_subject *subject, double start) {
    ff_add_parameter(fit, FF_TERM_WHITE,
                     ff_positive(start, subject->traits->least_white, 1e9, 2.5));
}

static inline void ff_add_misfit(ff_fit *fit, double start) {
    if (!ff_count(fit, FF_TERM_MISFIT))
        ff_add_parameter(fit, FF_TERM_MISFIT,
                         ff_positive(start, 1e-8, FF_MOST_MISFIT * FF_MOST_MISFIT, 2.5));
}

#endif
#endif
