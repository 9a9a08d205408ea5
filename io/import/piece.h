/* What flows from the rows of tables, through the sort, to the survey file. */
#ifndef FF_IO_IMPORT_PIECE_H
#define FF_IO_IMPORT_PIECE_H

#include "foldfit.h"

enum { FF_PIECE_POINTS = 1024, FF_MAX_ID_BYTES = 255, FF_MAX_GROUPS = 1 << 24 };

typedef struct {
    double time, value, value_err;
    uint32_t star : 31;            /* the sorter's own number for it */
    uint32_t is_flux : 1;          /* or else the value is a magnitude */
    uint32_t band : 8, group : 24; /* the group also says how the time is meant */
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

/* Stars go by this rank of their id, and then by strverscmp: numbers first, "s2" before "s10". */
static inline uint64_t ff_id_rank(const char *id) {
    uint64_t number = 0;
    int n_digits = 0;
    for (; n_digits < 19 && id[n_digits] >= '0' && id[n_digits] <= '9'; n_digits++)
        number = 10 * number + (uint64_t)(id[n_digits] - '0');
    return id[n_digits] ? UINT64_MAX : number;
}

typedef ff_code ff_piece_sink(void *context, const ff_piece *piece, ff_error *error);

#endif
