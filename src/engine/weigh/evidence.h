/* The evidence for a periodic model. docs/refinement.md has the formulas. */
#ifndef FF_ENGINE_WEIGH_EVIDENCE_H
#define FF_ENGINE_WEIGH_EVIDENCE_H

#include "engine/weigh/noise_shares.h"

/* Frequencies, in cycles a span, that drift apart by under a quarter of a cycle are one. */
static inline bool ff_same_period(double cycles, double other) {
    return fabs(cycles - other) < fmin(0.25, 0.1 * cycles);
}

/* The same, or half or twice the other. */
static inline bool ff_are_akin(double cycles, double other) {
    return ff_same_period(cycles, other) || ff_same_period(cycles, other / 2) ||
           ff_same_period(cycles / 2, other);
}

/* Peak to peak in V, of a template whose amplitude is in the curve's scale; NaN for differences. */
double ff_visual_amplitude(const ff_batch_work *work, int32_t index, ff_placing placing);
bool ff_was_given(const ff_star *star, double cycles, double span_days);

/* The bends that the search covers at a frequency: those of a decaying orbit, or the setting's. */
typedef struct {
    double least, most;
} ff_bend_range;

ff_bend_range ff_bend_range_of(const ff_batch_work *work, int32_t index, double cycles);

ff_periodic ff_weigh(const ff_batch_work *work, const ff_fit *fit);
/* Weighs a fit, and enters it among its star's periodic models. */
void ff_enter(const ff_batch_work *work, const ff_fit *fit);
/* The one of highest rank, or NULL. */
const ff_periodic *ff_best_periodic(const ff_star *star);

/* ln of each class's density of the star's colours, as a fit has them. */
double ff_log_colours(const ff_batch_work *work, const ff_fit *fit, int class_index);
ff_placing ff_placing_of_match(const ff_match *match, int class_index, double view_rms);
/* What a match's rank should roughly become, less the colours and a constant of the curve. */
double ff_promise_of(const ff_batch_work *work, const ff_match *match, int class_index,
                     double view_rms);

#endif
