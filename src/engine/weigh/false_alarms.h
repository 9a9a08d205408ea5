/* How often something that does not repeat fits as well. docs/refinement.md has the formulas. */
#ifndef FF_ENGINE_WEIGH_FALSE_ALARMS_H
#define FF_ENGINE_WEIGH_FALSE_ALARMS_H

#include "engine/tasks.h"

/* ln of the number expected in the whole search. `log_prior` is that of the model's period. */
double ff_log_false_alarms(const ff_batch_work *work, const ff_periodic *model, double log_prior);

#endif
