/* Reads a fits file, finished or still being written, a piece of rows at a time. */
#ifndef FF_IO_FITS_READER_H
#define FF_IO_FITS_READER_H

#include "io/hdf5/h5.h"

/* A dataset with a row for each curve, and its values in the piece that is loaded. */
typedef struct ff_fits_column {
    struct ff_fits_column *next;
    ff_h5_array array;
    ff_field_type type;
    int64_t width;  /* values a row */
    bool is_result; /* and so has no value in a pending row: NaN, -1, "", or 255 for an enum */
    void *values;
} ff_fits_column;

typedef struct {
    ff_h5_file file;
    int64_t n_rows;
    int n_bands, n_classes, n_sources;
    ff_name band_names[FF_MAX_BANDS], *class_names;
    ff_name time_system;
    const char **source_paths; /* of the surveys, as `foldfit fit` was given them */
    uint64_t *source_fingerprints;

    ff_fits_column *status; /* the first of the columns in use */
    int64_t first_row, n_loaded;
} ff_fits;

/* Call ff_fits_close afterwards, even after an error. */
ff_code ff_fits_open(ff_fits *fits, const char *path, ff_error *error);
void ff_fits_close(ff_fits *fits);

/* A setting of the run, as text; "" if the file does not have it. */
ff_name ff_fits_setting(const ff_fits *fits, const char *name);

/* Has later loads read the dataset at `path`, such as "fits/period". A column of the column table
 * has the table's type and as many values a row as the table says. The file owns the column. */
ff_code ff_fits_use(ff_fits *fits, const char *path, const ff_fits_column **column,
                    ff_error *error);

typedef struct {
    const char *path;
    const ff_fits_column **column;
} ff_fits_need;

ff_code ff_fits_use_all(ff_fits *fits, const ff_fits_need *needs, int n_needs, ff_error *error);

/* Loads rows from `first_row` on: at most `max_rows`, and as many as suit. Sets `n_loaded`. */
ff_code ff_fits_load(ff_fits *fits, int64_t first_row, int64_t max_rows, ff_error *error);

/* Values of the i-th loaded row. */
static inline ff_status ff_fits_status(const ff_fits *fits, int64_t i) {
    return (ff_status)((const uint8_t *)fits->status->values)[i];
}

static inline const double *ff_fits_reals(const ff_fits_column *column, int64_t i) {
    return (const double *)column->values + i * column->width;
}

static inline const int32_t *ff_fits_integers(const ff_fits_column *column, int64_t i) {
    return (const int32_t *)column->values + i * column->width;
}

static inline const char *ff_fits_text(const ff_fits_column *column, int64_t i,
                                       char buffer[FF_NUMBER_TEXT_SIZE]) {
    return ff_field_text(column->type, column->values, i * column->width, buffer);
}

/* The index of a class in `class_names`, or -1. */
int ff_fits_class_index(const ff_fits *fits, const char *name);

#endif
