/* A factor on the signal in each band. */
#ifndef FF_CORE_MODEL_TERMS_GAINS_H
#define FF_CORE_MODEL_TERMS_GAINS_H

#include "core/model/term.h"

FF_INLINED void ff_gains_term(ff_term term, ff_model_point *point) {
    point->scale *= ff_gather(term.at, point->band);
}

FF_INLINED void ff_gains_slopes(ff_term term, const ff_model_point *point) {
    ff_floats signal = point->scale * point->shape;
    FF_NEVER_UNROLL
    for (int b = 0; b < term.n; b++)
        if (term.column[b] >= 0)
            ff_give_slope(term, b, point,
                          ff_only(point->band == b, signal * ff_inverse(ff_floats_of(term.at[b]))));
}

#ifndef __CUDACC__

/* The main band's is held. `usual` has the priors' centres, or is NULL for grey. */
static inline void ff_add_gains(ff_fit *fit, const ff_subject *subject, const double *usual,
                                double spread) {
    ff_remove_term(fit, FF_TERM_GAINS);
    if (subject->curve->band_points[fit->main_band] == subject->curve->n_points) return;
    for (int b = 0; b < subject->templates->n_bands; b++) {
        double centre = usual ? usual[b] : 1;
        bool is_free = b != fit->main_band && subject->curve->band_points[b] > 0;
        ff_add_parameter(fit, FF_TERM_GAINS,
                         ff_within(ff_normal(centre, is_free * spread * fmax(centre, 0.3)),
                                   0.02 * centre, INFINITY, centre));
    }
}

#endif
#endif
