/* The exact sampled fit of a batch at any number of trial periods, in bounded memory. */
#ifndef FF_ENGINE_FIT_H
#define FF_ENGINE_FIT_H

#include "engine/plan.h"
#include "engine/select.h"

/* Fits any bank loaded on the plan's device at trials[curve], and fills candidates[curve][keep].
 * A curve that is not pending gets no candidates. */
ff_code ff_fit_candidates(ff_plan *plan, const ff_loaded_bank *bank, const ff_batch *batch,
                          const ff_trials *trials, int keep, ff_candidate *candidates,
                          ff_error *error);

/* For a batch of one curve: every job at or above the threshold that these trials prove. */
ff_code ff_fit_contenders(ff_plan *plan, const ff_batch *batch, const ff_trials *trials,
                          ff_hits *hits, ff_error *error);

#endif
