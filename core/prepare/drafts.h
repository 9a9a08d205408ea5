/* Starting a model for the optimiser, and reading one that it has fitted. Each term's own file has
 * the function that adds it. */
#ifndef FF_CORE_PREPARE_DRAFTS_H
#define FF_CORE_PREPARE_DRAFTS_H

#include "core/model/terms.h"

/* A fit with room for any terms. */
typedef union {
    ff_fit fit;
    char room[sizeof(ff_fit) + FF_MAX_PARAMETERS * sizeof(ff_parameter)];
} ff_draft;

/* Offsets and white noise of this variance, in the curve's scale. */
ff_fit *ff_draft_white(ff_draft *draft, const ff_subject *subject, double white);
/* A copy to change, which is not kept. */
ff_fit *ff_draft_from(ff_draft *draft, const ff_fit *fit);

/* Leaves the offsets, the modes, the event and the noise. */
void ff_remove_period(ff_fit *fit);

/* Whether the star's own shape departs from the template far more than its prior expects. */
static inline bool ff_has_left_template(const ff_fit *fit) {
    return fit->family_scale[FF_EVEN_FAMILY] > FF_LEFT_TEMPLATE_SCALE;
}

/* A term's variance, with a rotation's overtone; 0 without the term. */
double ff_variance_of(const ff_fit *fit, ff_term_kind kind);
/* That of all the red noise but the nights', and its time scale. */
double ff_slow_variance(const ff_fit *fit);
double ff_slow_days(const ff_fit *fit);

/* Of a fitted shape. That is its template's, unless the harmonics have taken over. */
double ff_rms_of(const ff_fit *fit);
/* Where a fit has put its template. */
ff_placing ff_placing_of(const ff_fit *fit, const ff_subject *subject);

/* The fitted mean at these times, in spans from the middle, less its offsets and in the curve's
 * scale. It is that of an instant, not of an exposure. */
void ff_evaluate_signal(const ff_fit *fit, const ff_series *series, int band, const double *times,
                        int64_t n, double *signal);
/* The periodic shape alone, in the main band, at n even steps of phase over `n_cycles`. */
void ff_sample_shape(const ff_fit *fit, const ff_series *series, double first_phase, int n_cycles,
                     int n, double *shape);

#endif
