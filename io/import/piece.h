/* What flows from the rows of tables, through the sort, to the survey file. */
#ifndef FF_IO_IMPORT_PIECE_H
#define FF_IO_IMPORT_PIECE_H

#include "io/field.h"

enum { FF_PIECE_POINTS = 1024, FF_MAX_ID_BYTES = 255 };

typedef struct {
    double time, value, value_err;
    uint32_t star; /* the sorter's own number for it */
    uint16_t band, time_system;
} ff_point;

typedef struct {
    double ra_deg, dec_deg; /* NaN if unknown */
} ff_position;

/* Some of a star's points, perhaps none. */
typedef struct {
    const char *id;
    ff_position position;
    const ff_point *points;
    int n_points; /* at most FF_PIECE_POINTS */
} ff_piece;

typedef ff_code ff_piece_sink(void *context, const ff_piece *piece, ff_error *error);

#endif
