/* A brightening or a dip that happens once: SIZE / (1 + |u|^STEEPNESS), where u is the time from
 * the PEAK over that in which it rises or falls by half. Those two are in spans, as logarithms. A
 * steepness near 2 is a lens or an outburst, and a greater one the box of a transit. */
#ifndef FF_CORE_MODEL_TERMS_EVENT_H
#define FF_CORE_MODEL_TERMS_EVENT_H

#include "core/model/terms/gains.h"
#include "core/model/terms/white.h"

enum { FF_SIZE, FF_PEAK, FF_RISE, FF_FALL, FF_STEEPNESS };

FF_INLINED void ff_event_term(ff_term term, ff_model_point *point) {
    ff_floats since = point->time - term.at[FF_PEAK];
    ff_ints is_late = since > 0;
    ff_floats distance = ff_floats_abs(since) + 1e-9F;
    ff_floats log_u = ff_ln(distance) - ff_where(is_late, ff_floats_of(term.at[FF_FALL]),
                                                 ff_floats_of(term.at[FF_RISE]));
    ff_floats profile = ff_inverse(1 + ff_exp(term.at[FF_STEEPNESS] * log_u));
    ff_floats drop = point->scale * term.at[FF_SIZE] * profile * (1 - profile);
    ff_floats by_width = term.at[FF_STEEPNESS] * drop;
    point->shape += term.at[FF_SIZE] * profile;
    ff_give_slope(term, FF_SIZE, point, point->scale * profile);
    ff_give_slope(term, FF_PEAK, point,
                  ff_where(is_late, by_width, -by_width) * ff_inverse(distance));
    ff_give_slope(term, FF_RISE, point, ff_where(is_late, FF_ZERO, by_width));
    ff_give_slope(term, FF_FALL, point, ff_only(is_late, by_width));
    ff_give_slope(term, FF_STEEPNESS, point, -drop * log_u);
}

#ifndef __CUDACC__

static inline void ff_add_event(ff_fit *fit, const ff_subject *subject, ff_excursion start) {
    double least = 0.25 / subject->curve->n_points / (subject->traits->is_continuous ? 1 : 8);
    double rise = fmax(start.rise, least), fall = fmax(start.fall, least), size = fabsf(start.size);
    ff_add_gains(fit, subject, NULL, FF_EVENT_GAIN_SPREAD);
    ff_add_parameter(fit, FF_TERM_EVENT,
                     ff_within(ff_normal(start.size, 2 * size),
                               start.size > 0 ? size / 10 : -3 * size,
                               start.size > 0 ? 3 * size : -size / 10, size));
    ff_add_parameter(fit, FF_TERM_EVENT,
                     ff_within(ff_normal(start.time, rise + fall), -0.5, 0.5, (rise + fall) / 4));
    for (int side = 0; side < 2; side++)
        ff_add_parameter(fit, FF_TERM_EVENT,
                         ff_within(ff_normal(log(side ? fall : rise), 1), log(least), 0, 0.7));
    ff_add_parameter(fit, FF_TERM_EVENT, ff_within(ff_normal(FF_STEEPNESS_PRIOR), 1.1, 24, 3));
    ff_add_misfit(fit, 0.002);
}

/* The least time that the curve lasts on either side of the peak, in that side's half widths. */
static inline double ff_event_margin(const ff_fit *fit) {
    const ff_parameter *own = &FF_OF(fit, EVENT, 0);
    return fmin((0.5 + own[FF_PEAK].value) / exp(own[FF_RISE].value),
                (0.5 - own[FF_PEAK].value) / exp(own[FF_FALL].value));
}

#endif
#endif
