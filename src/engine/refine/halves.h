/* Half or twice the period. docs/refinement.md states the prior. */
#ifndef FF_ENGINE_REFINE_HALVES_H
#define FF_ENGINE_REFINE_HALVES_H

#include "engine/refine/star.h"

typedef struct {
    ff_fit *fit;
    bool doubt; /* the data allow half or twice its period, and the prior chose */
} ff_verdict;

/* Chooses among the fit of least chi2 and the best at half and at twice its period, either of
 * which may be NULL. The star holds its points in order of time. */
ff_verdict ff_settle_period(ff_star *star, ff_fit *best, ff_fit *half, ff_fit *twice);

#endif
