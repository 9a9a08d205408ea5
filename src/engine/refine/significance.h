/* The chance that noise fits as well as a reported fit. */
#ifndef FF_ENGINE_REFINE_SIGNIFICANCE_H
#define FF_ENGINE_REFINE_SIGNIFICANCE_H

#include "engine/refine/volume.h"

/* For the fit whose terms the star holds. */
double ff_false_alarm(const ff_volume *volume, ff_star *star);

#endif
