/* From a cleaned batch to its series. */
#ifndef FF_CORE_PREPARE_PREPARE_H
#define FF_CORE_PREPARE_PREPARE_H

#include "core/bank/templates.h"
#include "core/base/buffer.h"
#include "core/curves/extras.h"
#include "core/model/traits.h"

/* Where series live. It starts as zeros, and may serve one batch after another. */
typedef struct {
    ff_buffer curves, traits, sets, observed, slots, scan_points, timed, room;
} ff_series_memory;

void ff_series_memory_free(ff_series_memory *memory);

typedef struct {
    const ff_batch *batch; /* what cleaning made of `curves` */
    const ff_curves *curves;
    ff_extras extras;
    const ff_settings *settings;
    const ff_templates *templates;
    int most_steps; /* in a chunk, or 0 for as many as suit a GPU */
} ff_preparation;

/* The curves' traits are then in the memory's. */
ff_code ff_prepare_series(ff_series *series, const ff_preparation *from, ff_series_memory *memory,
                          ff_error *error);

/* What a device holds of a series, at the most. */
int64_t ff_series_bytes(int64_t n_curves, int64_t n_points, bool has_groups);

/* The batch's y, in true units and uncentred, at a magnitude of the series; and the way back. */
double ff_observed_value(const ff_series_set *set, const ff_traits *traits, double magnitude);
double ff_magnitude_of(const ff_series_set *set, const ff_traits *traits, double y);

#endif
