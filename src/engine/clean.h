/* From curves as observed to the batch that is fitted. */
#ifndef FF_ENGINE_CLEAN_H
#define FF_ENGINE_CLEAN_H

#include "engine/plan.h"

/* `batch` lives in `scratch`. n_used[curve] counts the used points; those among them whose weight
 * is nothing beside the others' are not in the batch. */
ff_code ff_clean(const ff_plan *plan, const ff_curves *curves, ff_scratch *scratch, ff_batch *batch,
                 int32_t *n_used, ff_tally *tally, ff_error *error);

#endif
