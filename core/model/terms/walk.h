/* Damped random walks, of covariance VARIANCE exp(-|lag| / DAYS): one for the slow variation, one
 * for a change of colour, and one for the errors that a night's points share. The last starts
 * afresh each night. */
#ifndef FF_CORE_MODEL_TERMS_WALK_H
#define FF_CORE_MODEL_TERMS_WALK_H

#include "core/model/term.h"

enum { FF_VARIANCE, FF_DAYS };

FF_INLINED ff_passage ff_pass_walks(const ff_process walks[2], ff_floats gap) {
    ff_passage own;
    FF_UNROLL
    for (int k = 0; k < 2; k++) {
        const ff_floats lapse = ff_where(gap > walks[k].longest_gap, ff_floats_of(1e15F), gap);
        ff_floats change, decay = ff_exp_parts(lapse * -walks[k].rate, &change);
        own.renewal[k][k] = -change * (1 + decay) * walks[k].variance;
        /* Products of less would become slow subnormal numbers. */
        own.transition[k][k] = ff_only(decay > 1e-6F, decay);
        own.transition[k][!k] = own.renewal[k][!k] = FF_ZERO;
    }
    return own;
}

FF_INLINED void ff_give_walk(ff_noise *noise, float variance, float days) {
    const ff_process walk = {variance, 1 / days, 0, 0, 0, INFINITY};
    ff_give_process(noise, walk);
}

FF_INLINED void ff_walk_term(ff_term term, ff_noise *noise) {
    ff_give_walk(noise, term.at[FF_VARIANCE], term.at[FF_DAYS]);
}

FF_INLINED void ff_colour_term(ff_term term, ff_noise *noise) {
    noise->tinted = 1 << noise->n_states;
    ff_walk_term(term, noise);
}

FF_INLINED void ff_night_term(ff_term term, ff_noise *noise) {
    if (noise->nights_are_white) noise->floor += term.at[FF_VARIANCE];
    const ff_process night = {noise->nights_are_white ? 0 : term.at[FF_VARIANCE],
                              1 / term.at[FF_DAYS],
                              0,
                              0,
                              0,
                              FF_DAYTIME_GAP_DAYS};
    ff_give_process(noise, night);
}

#ifndef __CUDACC__

/* A slow variation lasts at least two mean steps of the series, or two days. */
static inline double ff_shortest_days(const ff_series_curve *curve) {
    return ff_clamp(2 * curve->span / curve->n_points, 1e-9, 2);
}

/* Variances are in the curve's scale. */
static inline void ff_add_walks(ff_fit *fit, const ff_subject *subject, double slow, double days,
                                double night) {
    if (!subject->settings->slow_variation) return;
    double longest = ff_clamp(4 * subject->curve->span, 1e-8, 1e12);
    fit->fits_loadings = subject->curve->band_points[fit->main_band] < subject->curve->n_points;
    ff_add_parameter(fit, FF_TERM_WALK, ff_noise_variance(slow));
    ff_add_parameter(fit, FF_TERM_WALK,
                     ff_positive(days, ff_shortest_days(subject->curve), longest, 1.5));
    if (night <= 0) return;
    const ff_traits *traits = subject->traits;
    const bool shows_days = !traits->is_continuous && traits->night_days > FF_TELLING_NIGHT_DAYS;
    ff_add_parameter(fit, FF_TERM_NIGHT, ff_noise_variance(night));
    ff_add_parameter(fit, FF_TERM_NIGHT,
                     ff_positive(FF_NIGHT_DAYS, FF_NIGHT_DAYS,
                                 shows_days ? FF_MOST_NIGHT_DAYS : FF_NIGHT_DAYS, 1.5));
}

/* After both walks, in a model that has no other red noise. It lasts as the slow one does. */
static inline void ff_add_colour(ff_fit *fit, const ff_subject *subject,
                                 const double *log_wavelength) {
    const ff_series_curve *curve = subject->curve;
    double mean = 0, squares = 1e-9, redness[FF_MAX_BANDS];
    for (int b = 0; b < subject->templates->n_bands; b++) {
        redness[b] = isnan(log_wavelength[b]) ? log(500 + 100 * b) : log_wavelength[b];
        mean += redness[b] * curve->band_points[b] / curve->n_points;
    }
    for (int b = 0; b < subject->templates->n_bands; b++)
        squares += pow(redness[b] - mean, 2) * curve->band_points[b] / curve->n_points;
    for (int b = 0; b < subject->templates->n_bands; b++)
        fit->tint[b] = (float)((redness[b] - mean) / sqrt(squares));
    ff_add_parameter(fit, FF_TERM_COLOUR, ff_noise_variance(0.2 * FF_OF(fit, WHITE, 0).value));
    ff_add_parameter(fit, FF_TERM_COLOUR, FF_OF(fit, WALK, FF_DAYS))->spread = 0;
}

#endif
#endif
