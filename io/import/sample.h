/* What a table's first rows show. Whatever reads them rewinds the table. */
#ifndef FF_IO_IMPORT_SAMPLE_H
#define FF_IO_IMPORT_SAMPLE_H

#include "io/table/table.h"

/* Whether noise alone may have carried a total flux below zero. */
static inline bool ff_is_negative_by_noise(double flux, double error) {
    return flux < 0 && flux > -3 * error;
}

/* Returns the number of rows. A cell that is no number gives NaN. */
int ff_sample_numbers(ff_table *table, int column, double values[FF_SAMPLE_ROWS]);
/* NaN if the column has no numbers. */
double ff_sample_median(ff_table *table, int column);
/* Whether the fluxes are negative too often to be a star's total. The errors' column may be -1. */
bool ff_sample_has_differences(ff_table *table, int flux_column, int error_column);
/* Whether noise carries some of the fluxes below zero. */
bool ff_sample_is_faint(ff_table *table, int flux_column, int error_column);
/* Whether a source that is usually well detected falls to nothing, as its differences do. */
bool ff_sample_vanishes(ff_table *table, int flux_column, int error_column);

#endif
