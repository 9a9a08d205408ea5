/* How a period stands to the periods of the sampling. Frequencies are in cycles a day. */
#ifndef FF_ENGINE_WEIGH_SAMPLING_H
#define FF_ENGINE_WEIGH_SAMPLING_H

#include "core/base/calendar.h"
#include "foldfit.h"

/* What a fit at `other` is to one at `frequency`. */
ff_alias ff_alias_between(double frequency, double other, double span_days);

/* Whether a ground-based survey's own errors repeat at this frequency: with the day, the sidereal
 * day, the moon or the year. */
bool ff_is_ground_frequency(double frequency, double span_days);

#endif
