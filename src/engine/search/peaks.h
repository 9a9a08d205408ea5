/* From a curve's scanned cells to its trial periods. */
#ifndef FF_ENGINE_SEARCH_PEAKS_H
#define FF_ENGINE_SEARCH_PEAKS_H

#include "engine/search/zones.h"

enum {
    FF_FOLD_PEAKS = 12,  /* of each statistic; each is also tried at half and twice its period */
    FF_SHAPE_PEAKS = 48, /* a sparse curve's aliases are many, and close in height */
    FF_ZOOM_TRIALS = 5,  /* around each */
    FF_MAX_TRIALS = (3 * 3 * FF_FOLD_PEAKS + FF_SHAPE_PEAKS) * FF_ZOOM_TRIALS
};

/* Writes periods within `range`, longest first, and returns their number. `sweeps` are the
 * curve's own, and `cells` the whole request's. */
int ff_trials_at_peaks(const ff_sweep *sweeps, int n_sweeps, const ff_scan_cell *cells,
                       double span_days, ff_frequency_range range, double periods[FF_MAX_TRIALS]);

#endif
