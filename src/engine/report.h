/* From candidates to rows of results. */
#ifndef FF_ENGINE_REPORT_H
#define FF_ENGINE_REPORT_H

#include "engine/plan.h"
#include "engine/select.h"

/* Fills each row's status and candidates, and its fit from the first candidate. */
void ff_report(const ff_plan *plan, const ff_batch *batch, const ff_candidate *candidates,
               ff_results *results);

#endif
