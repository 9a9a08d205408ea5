/* A Fourier series in the phase, as pairs for the cosine and the sine. Beside a template, it is how
 * far the star's own shape departs from that. The odd harmonics are those of twice the period: they
 * make odd cycles differ from even ones. */
#ifndef FF_CORE_MODEL_TERMS_HARMONICS_H
#define FF_CORE_MODEL_TERMS_HARMONICS_H

#include "core/model/term.h"

FF_INLINED void ff_add_series(ff_term term, ff_model_point *point, float order) {
    ff_phasor step = ff_phasor_of(point->phase);
    ff_phasor turn = order == 1 ? step : ff_phasor_of(order * point->phase);
    FF_NEVER_UNROLL
    for (int k = 0; k < term.n; k += 2, order++, turn = ff_rotate(turn, step)) {
        point->shape += ff_pair_value(term, k, turn);
        point->slope += order * ff_pair_slope(term, k, turn);
        ff_give_pair_slopes(term, k, point, turn, point->scale);
    }
}

FF_INLINED void ff_harmonics_term(ff_term term, ff_model_point *point) {
    ff_add_series(term, point, 1);
}

FF_INLINED void ff_odd_harmonics_term(ff_term term, ff_model_point *point) {
    ff_add_series(term, point, 0.5F);
}

#ifndef __CUDACC__

/* As many as a star has the points to show, at this gain in ln(likelihood). */
static inline int ff_affordable_harmonics(const ff_subject *subject, double gain, int most) {
    return (int)ff_clamp(
        fmin(subject->curve->n_points / FF_POINTS_A_HARMONIC, 1 + sqrt(fmax(gain, 0)) / 4), 2,
        most);
}

/* Brings a series up to n harmonics, about a shape of this rms. A sharp shape has power at higher
 * harmonics, and so has its misfit. */
static inline void ff_add_harmonics(ff_fit *fit, ff_term_kind kind, int n, double rms) {
    bool is_odd = kind == FF_TERM_ODD_HARMONICS;
    for (int k = ff_count(fit, kind); k < 2 * n; k++) {
        double order = (k >> 1) + (is_odd ? 0.5 : 1), knee = fit->sharpness / M_PI;
        double spread = FF_SHAPE_SPREAD * rms / sqrt(knee / 2) / (1 + pow(order / knee, 2));
        ff_add_parameter(fit, kind, ff_normal(0, spread))->family =
            is_odd ? FF_ODD_FAMILY : FF_EVEN_FAMILY;
    }
}

#endif
#endif
