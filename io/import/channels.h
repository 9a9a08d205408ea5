/* Which columns of a table give its points, and how their numbers become days, magnitudes or
 * fluxes. */
#ifndef FF_IO_IMPORT_CHANNELS_H
#define FF_IO_IMPORT_CHANNELS_H

#include "io/import/calibration.h"
#include "io/import/clock.h"

/* The columns of one point; -1 where absent. A wide table has several in a row, one a band. */
typedef struct {
    int time, value, value_err, snr, flag, limit;
    const char *band; /* NULL if a column gives it */
    ff_clock clock;
    ff_calibration calibration; /* of magnitudes too, which have only its scales and a reference */
} ff_channel;

/* Points into itself, so it is not to be copied. */
typedef struct {
    ff_channel list[FF_MAX_ITEMS];
    int count;
    int band_column, sign_column;
    bool has_fluxes; /* in the table, whatever they become */
    bool gives_fluxes, gives_errors;
    bool is_calibrated; /* it gives magnitudes or microjanskys */
    ff_flux_choice kind;
    ff_items band_names, renamed_bands;
    ff_items error_bands; /* that have a default error; "" for any other */
    double default_errors[FF_MAX_ITEMS];
} ff_channels;

/* `path_band` is the band that the file's path gives, or "". */
ff_code ff_channels_find(ff_channels *channels, const ff_finder *finder, const char *path_band,
                         ff_error *error);

/* From now on they give fluxes, not magnitudes. */
void ff_channels_keep_fluxes(ff_channels *channels);

/* The name that a band of the table has in the survey. */
const char *ff_channels_band_name(const ff_channels *channels, const char *band);
/* NaN for none. */
double ff_channels_default_error(const ff_channels *channels, const char *band);

#endif
