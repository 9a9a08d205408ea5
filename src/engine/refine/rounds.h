/* What the stages of refinement ask of the back end, for a whole batch at once. */
#ifndef FF_ENGINE_REFINE_ROUNDS_H
#define FF_ENGINE_REFINE_ROUNDS_H

#include "engine/refine/prior.h"
#include "engine/refine/probe.h"

static inline bool ff_refines(const ff_settings *settings) {
    return settings->refine;
}

/* Hypotheses to weigh, curve after curve. Starts as zeros. */
typedef struct {
    ff_buffer memory;
    int64_t n;
    bool lacks_memory;
} ff_hypotheses;

void ff_hypotheses_add(ff_hypotheses *list, ff_hypothesis hypothesis);
/* Adds a probe's best fit, free to move within the contest's and the template's periods. */
void ff_hypotheses_add_peak(ff_hypotheses *list, const ff_prior *prior, const ff_batch_work *work,
                            const ff_hypothesis *from, const ff_peak *peak);
/* Weighs them and frees the list. Each enters its curve's contest, or replaces its flat account if
 * it is a better one. Only a list of flat ones needs no prior. */
ff_code ff_hypotheses_weigh(ff_hypotheses *list, const ff_prior *prior, ff_batch_work *work,
                            ff_error *error);

/* Enters the best fit near each of the work's candidates. */
ff_code ff_weigh_candidates(const ff_prior *prior, ff_batch_work *work, ff_error *error);

/* Smooths the curves for which `choose` fills in a smoothing and returns true. The batch gets any
 * corrected values, and the contests any loadings. */
ff_code ff_smooth_curves(ff_batch_work *work,
                         bool (*choose)(const ff_batch_work *work, int64_t curve,
                                        ff_smoothing *smoothing),
                         ff_smoothing_aim aim, ff_error *error);

/* The slow variation's variance over that of the other noise. */
static inline double ff_slow_ratio(const ff_hypothesis *hypothesis) {
    const float *noise = hypothesis->at.noise;
    return noise[FF_NOISE_SLOW] / (noise[FF_NOISE_WHITE] + noise[FF_NOISE_NIGHT]);
}

/* Whether the slow variation outweighs the noise, and lasts so long that under two cycles of a
 * period could look like it. */
static inline bool ff_is_slower_than_run(const ff_hypothesis *flat, const ff_series_curve *curve) {
    return ff_slow_ratio(flat) > 4 && exp((double)flat->at.noise[FF_NOISE_DAYS]) > curve->span / 10;
}

#endif
