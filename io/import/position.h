/* Coordinates in tables. */
#ifndef FF_IO_IMPORT_POSITION_H
#define FF_IO_IMPORT_POSITION_H

#include "io/import/piece.h"
#include "io/table/table.h"

/* Takes degrees, or H:M:S and D:M:S. Both are NaN if either is missing or not on the sky. */
ff_code ff_position_read(ff_table *table, int ra_column, int dec_column, ff_position *position,
                         ff_error *error);

/* NaN if either is unknown. */
double ff_position_separation_arcsec(ff_position a, ff_position b);

#endif
