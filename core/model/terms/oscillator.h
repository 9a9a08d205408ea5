/* A damped harmonic oscillator that is driven by white noise: the SHOTerm of celerite
 * (Foreman-Mackey et al. 2017). At a low QUALITY it is smooth red noise, such as granulation. At a
 * high one it keeps its phase for QUALITY / pi periods. Spots give that at the period of rotation
 * and at half of it. */
#ifndef FF_CORE_MODEL_TERMS_OSCILLATOR_H
#define FF_CORE_MODEL_TERMS_OSCILLATOR_H

#include "core/model/terms/walk.h"

enum { FF_QUALITY = FF_DAYS + 1, FF_OVERTONE_VARIANCE };

/* The states are the value and its rate, both with the same variance. */
FF_INLINED ff_passage ff_pass_oscillator(ff_process process, ff_floats gap) {
    const float variance = process.variance, damping = process.damping;
    ff_floats radians = ff_floats_min(gap * process.rate, ff_floats_of(1e5F));
    ff_phasor turn = ff_phasor_of(radians * (process.ringing * (float)(0.25 / M_PI)));
    ff_floats decay = ff_exp(-0.5F * damping * radians);
    decay = ff_only(decay > 1e-3F, decay);
    /* Half the step is ((p, s), (-s, q)), and the whole one its square. */
    ff_floats s = decay * turn.sin * process.per_ringing;
    ff_floats p = decay * turn.cos + damping * s, q = decay * turn.cos - damping * s;
    const ff_floats upper[] = {p * p - s * s, s * (p + q)}, lower[] = {-upper[1], q * q - s * s};
    /* Q = 1 - A A' cancels over a short step. Simpson's rule then integrates the driving. */
    ff_ints is_short = radians < 0.4F;
    ff_floats drive = radians * (damping * 4 / 6);
    ff_floats first = ff_where(is_short, drive * (4 * s * s + upper[1] * upper[1]),
                               1 - upper[0] * upper[0] - upper[1] * upper[1]);
    ff_floats both = ff_where(is_short, drive * (4 * s * q + upper[1] * lower[1]),
                              -upper[0] * lower[0] - upper[1] * lower[1]);
    ff_floats second = ff_where(is_short, drive * (1 + 4 * q * q + lower[1] * lower[1]),
                                1 - lower[0] * lower[0] - lower[1] * lower[1]);
    const ff_passage own = {
        {{upper[0], upper[1]}, {lower[0], lower[1]}},
        {{variance * first, variance * both}, {variance * both, variance * second}}};
    return own;
}

FF_INLINED void ff_give_oscillator(ff_noise *noise, float variance, float days, float quality) {
    const float damping = 0.5F / quality, ringing = sqrtf(1 - damping * damping);
    const ff_process oscillator = {
        variance, (float)(2 * M_PI) / days, damping, ringing, 1 / ringing, INFINITY};
    ff_give_process(noise, oscillator);
}

FF_INLINED void ff_oscillator_term(ff_term term, ff_noise *noise) {
    ff_give_oscillator(noise, term.at[FF_VARIANCE], term.at[FF_DAYS], term.at[FF_QUALITY]);
}

FF_INLINED void ff_rotation_term(ff_term term, ff_noise *noise) {
    ff_oscillator_term(term, noise);
    ff_give_oscillator(noise, term.at[FF_OVERTONE_VARIANCE], term.at[FF_DAYS] / 2,
                       term.at[FF_QUALITY]);
}

#ifndef __CUDACC__

static inline void ff_add_oscillator(ff_fit *fit, const ff_subject *subject, double size,
                                     double days, double quality) {
    bool may_ring = days < FF_LONGEST_OSCILLATION_DAYS;
    double longest = may_ring ? FF_LONGEST_OSCILLATION_DAYS : 4 * subject->curve->span;
    ff_add_parameter(fit, FF_TERM_OSCILLATOR, ff_noise_variance(size));
    ff_add_parameter(fit, FF_TERM_OSCILLATOR,
                     ff_positive(days, ff_shortest_days(subject->curve), longest, 0.5));
    ff_add_parameter(fit, FF_TERM_OSCILLATOR,
                     ff_positive(quality, 0.55, may_ring ? FF_MOST_NULL_QUALITY : M_SQRT1_2, 1));
}

static inline void ff_add_rotation(ff_fit *fit, const ff_subject *subject, double size, double days,
                                   double overtone_size) {
    double most_quality = 2 * M_PI * subject->curve->span / days;
    ff_add_parameter(fit, FF_TERM_ROTATION, ff_noise_variance(size));
    ff_add_parameter(fit, FF_TERM_ROTATION, ff_positive(days, days / 1.35, days * 1.35, 0.08));
    ff_add_parameter(fit, FF_TERM_ROTATION, ff_positive(10, 2, most_quality, 1));
    ff_add_parameter(fit, FF_TERM_ROTATION, ff_noise_variance(overtone_size));
}

#endif
#endif
