/* The flat columns of an exported table, and the formats that write them. */
#ifndef FF_IO_EXPORT_CATALOGUE_H
#define FF_IO_EXPORT_CATALOGUE_H

#include "io/export/export.h"

typedef struct {
    ff_h5_path name, path;
    const char *unit, *description;
    int index;                 /* among the values of the dataset's row */
    const char *const *labels; /* if not NULL, the value is an index into these */
    int n_labels;
    const ff_fits_column *source;
    ff_field_type type; /* of its cells */
} ff_catalogue_column;

typedef struct {
    const ff_fits *fits;
    int n_columns;
    ff_catalogue_column *columns; /* the caller frees them, even after an error */
} ff_catalogue;

ff_code ff_catalogue_init(ff_catalogue *catalogue, ff_fits *fits, const ff_export_options *options,
                          ff_error *error);
/* The cell in the i-th loaded row: a number of the column's type, or a string. */
const void *ff_catalogue_cell(const ff_catalogue_column *column, int64_t i);

void ff_csv_write_header(FILE *stream, const ff_catalogue *catalogue, bool verbatim);
void ff_csv_write_row(FILE *stream, const ff_catalogue *catalogue, int64_t i, bool verbatim);

/* A FITS binary table. */
typedef struct ff_bintable ff_bintable;

/* Call ff_bintable_close afterwards, even after an error. */
ff_code ff_bintable_open(ff_bintable **table, const ff_output *output,
                         const ff_catalogue *catalogue, ff_error *error);
ff_code ff_bintable_write_row(ff_bintable *table, int64_t i, ff_error *error);
/* Returns `code` if that is an error. */
ff_code ff_bintable_close(ff_bintable *table, ff_code code, ff_error *error);

#endif
