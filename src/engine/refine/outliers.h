/* Points that no periodic model explains. docs/refinement.md states both rules. */
#ifndef FF_ENGINE_REFINE_OUTLIERS_H
#define FF_ENGINE_REFINE_OUTLIERS_H

#include "engine/refine/star.h"

/* A point this many robust standard deviations from its band's median is extreme. */
#define FF_EXTREME 4.0

/* Sets aside the outliers of `fit`, which was evaluated last, and takes back all other points with
 * their observed values. The terms get those values' residuals. Returns whether the fit is stale.
 */
bool ff_set_aside(ff_star *star, const ff_fit *fit);

/* Gives curve `index` of `batch` these values, centred and scaled as a batch's are. They are in
 * the survey's units less the bands' present means. Values that are constant change nothing. */
void ff_batch_replace(ff_batch *batch, int64_t index, double *values);
/* A batch that owns copies of all but the times and weights. ff_tempered_free frees it. */
bool ff_batch_copy_values(const ff_batch *batch, ff_batch *copy);

#endif
