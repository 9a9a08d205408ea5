/* Reads one point of a row, in days and in the survey's magnitudes or fluxes. */
#ifndef FF_IO_IMPORT_POINTS_H
#define FF_IO_IMPORT_POINTS_H

#include "io/import/channels.h"
#include "io/import/filter.h"
#include "io/import/piece.h"

/* Why a point is dropped. The reasons after these are the filter's tests. */
enum {
    FF_KEPT = -1,
    FF_NO_TIME,
    FF_LIMIT,
    FF_NO_VALUE,
    FF_NO_FLUX,
    FF_NO_ERROR,
    FF_FLAGGED,
    FF_NO_BAND,
    FF_NO_ID,
    FF_BAD_ROW,
    FF_N_REASONS
};

extern const char *const ff_reason_names[FF_N_REASONS];

/* Fills in the time, the value and its error, unless `verdict` becomes a reason to drop it.
 * A flux that noise has carried below zero stays one, even where the channels give magnitudes. */
ff_code ff_point_read(ff_table *table, const ff_channels *channels, const ff_channel *channel,
                      const ff_row_filter *filter, ff_point *point, int *verdict, ff_error *error);

/* As the table has it. */
static inline const char *ff_point_band(ff_table *table, const ff_channels *channels,
                                        const ff_channel *channel) {
    return channel->band ? channel->band : ff_table_text(table, channels->band_column);
}

/* Turns a magnitude and its error into microjanskys. */
void ff_point_to_flux(ff_point *point);

#endif
