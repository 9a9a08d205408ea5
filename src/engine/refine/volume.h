/* How many chances noise has to fit: the size of the space of periods, phases and shapes. */
#ifndef FF_ENGINE_REFINE_VOLUME_H
#define FF_ENGINE_REFINE_VOLUME_H

#include "engine/refine/star.h"

/* A larger bank is represented by an even sample of its templates. */
enum { FF_MAX_SHAPES = 256 };

typedef struct {
    double frequency_min, frequency_max;
    double sharpness; /* rms(dS / dphase) / rms(S): 2 pi for a sinusoid */
    double distance;  /* tan(angle / 2) to the nearest shape before it */
} ff_shape;

typedef struct {
    int n_shapes;
    ff_shape shapes[FF_MAX_SHAPES];
} ff_volume;

ff_code ff_volume_measure(ff_volume *volume, const ff_templates *templates, ff_error *error);

/* The expected number of fits to white noise, at the star's times and trial periods, that leave
 * less than exp(log_unexplained) of its variance. */
double ff_expected_peaks(const ff_volume *volume, const ff_star *star, double log_unexplained);

#endif
