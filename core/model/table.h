/* The numbers that a fit keeps for each point.
 *
 * A row of points has all its fields together, so that one pointer reaches them. A GPU would wait
 * for every load, so a walk through the rows reads ahead there. The compiler drops the fields that
 * a loop does not use. */
#ifndef FF_CORE_MODEL_TABLE_H
#define FF_CORE_MODEL_TABLE_H

#include "core/model/block.h"

enum { FF_MAX_STATES = 4, FF_MAX_CHOSEN = 17 };

// clang-format off
typedef enum {
    FF_FIELD_GAP, FF_FIELD_STATED,     /* ff_slots' gap, and its variance, rescaled */
    FF_FIELD_LOADING, FF_FIELD_TINT,   /* the factors on the red noise; 0 for padding */
    FF_FIELD_RESIDUAL, FF_FIELD_SIGNAL, FF_FIELD_SLOPE, FF_FIELD_PHASE,
    FF_FIELD_ACTIVITY,                 /* as in ff_white_point */
    FF_FIELD_WHITE,                    /* the variance of a point that is no outlier */
    FF_FIELD_INLIER, FF_FIELD_TAIL,    /* the chance of that; and what an outlier adds to precision */
    FF_FIELD_PRECISION,                /* of the point's own noise */
    /* Given the points before: */
    FF_FIELD_FORETOLD,                 /* the variance of the red noise */
    FF_FIELD_INNOVATION, FF_FIELD_INVERSE, /* and 1 / its variance */
    FF_FIELD_DENSITY,                  /* ln p(value) */
    /* Given all the others: */
    FF_FIELD_APART, FF_FIELD_UNCERTAINTY,
    /* [state]: the covariance of the foretold states with the value */
    FF_FIELD_CROSS,
    /* [state][column within its pair], as in ff_passage */
    FF_FIELD_TRANSITION = FF_FIELD_CROSS + FF_MAX_STATES,
    /* As many as the fit needs: slopes, or whatever else goes into a Gram matrix. */
    FF_FIELD_COLUMNS = FF_FIELD_TRANSITION + 2 * FF_MAX_STATES
} ff_field;
// clang-format on

typedef struct {
    ff_chunks chunks;
    int pitch;    /* floats from one row to the next */
    float *first; /* there are rows to read ahead into on both sides */
} ff_table;

FF_SHARED ff_table ff_lay_out_table(ff_chunks chunks, int n_columns, ff_room *room) {
    ff_table table = {chunks, (FF_FIELD_COLUMNS + n_columns) * FF_ROW, NULL};
    table.first = FF_CUT(room, float, (ff_count_slots(chunks) / FF_ROW + 3) * (int64_t)table.pitch);
    if (table.first) table.first += table.pitch;
    return table;
}

FF_INLINED float *ff_field_at(ff_table table, int slot, int field) {
    return table.first + (int64_t)(slot / FF_ROW) * table.pitch + field * FF_ROW + slot % FF_ROW;
}

/* The k-th of n fields. A GPU reads past their ends, since consecutive fields cost it no registers;
 * what comes of that is not used. A CPU would be slowed by subnormal numbers there. */
FF_INLINED int64_t ff_one_of(int first, int n, int64_t k) {
    return first + (FF_FLOAT_LANES == 1 || (k >= 0 && k < n) ? k : 0);
}

/* A lane's place on its way through its chunk. */
typedef struct {
    float *fields;
    int slot, n_left, way, pitch, n_chosen;
    int64_t chosen[FF_MAX_CHOSEN]; /* fields whose numbers are not constants */
#ifdef __CUDA_ARCH__
    float now[FF_FIELD_COLUMNS + FF_MAX_CHOSEN], next[FF_FIELD_COLUMNS + FF_MAX_CHOSEN];
#endif
} ff_cursor;

/* FF_IN and FF_CHOSEN give what a field held before the row's FF_OUT. */
#define FF_OUT(row, NAME) FF_AT((row).fields, (FF_FIELD_##NAME) * FF_ROW)
#ifdef __CUDA_ARCH__
#define FF_IN(row, NAME) (row).now[FF_FIELD_##NAME]
#define FF_CHOSEN(row, k) (row).now[FF_FIELD_COLUMNS + (k)]
#else
#define FF_IN(row, NAME) FF_OUT(row, NAME)
#define FF_CHOSEN(row, k) FF_AT((row).fields, (row).chosen[k] * FF_ROW)
#endif

FF_INLINED void ff_read_ahead(ff_cursor *row) {
#ifdef __CUDA_ARCH__
    const float *ahead = row->fields + row->pitch,
                *later = ahead + (row->n_left > 2 ? 2 * row->pitch : 0);
    __builtin_assume(__isGlobal(ahead));
    asm("" : "+l"(later)); /* one pointer for all fields */
    FF_UNROLL
    for (int f = 0; f < FF_FIELD_COLUMNS + FF_MAX_CHOSEN; f++) {
        row->now[f] = row->next[f];
        const int64_t place =
            (f < FF_FIELD_COLUMNS ? f : row->chosen[f - FF_FIELD_COLUMNS]) * FF_ROW;
        row->next[f] = ahead[place];
        /* The operand ties this to a field that is used. The widest walks have no registers for it.
         */
        if (row->n_chosen < FF_MAX_CHOSEN)
            asm("prefetch.global.L2 [%1];" : "+f"(row->next[f]) : "l"(later + place));
        FF_HOLD(row->next[f]);
    }
#else
    (void)row;
#endif
}

FF_INLINED bool ff_step_row(ff_cursor *row) {
    if (row->n_left-- <= 0) return false;
    row->fields += row->pitch, row->slot += row->way * FF_ROW;
    ff_read_ahead(row);
    return true;
}

/* Just before the chunk's first point, or for a `way` of -1, just after its last. */
FF_INLINED ff_cursor ff_cursor_at(ff_table table, int lane, int way, const int64_t *chosen,
                                  int n_chosen) {
    ff_cursor row;
    row.n_left = ff_uniform(table.chunks.n_steps), row.way = way, row.pitch = way * table.pitch;
    row.n_chosen = n_chosen;
    row.slot = ff_slot_of(table.chunks, lane, way > 0 ? 0 : row.n_left - 1);
    row.fields = ff_field_at(table, row.slot, 0) - row.pitch, row.slot -= way * FF_ROW;
    FF_UNROLL
    for (int k = 0; k < FF_MAX_CHOSEN; k++)
        row.chosen[k] = k < n_chosen ? chosen[k] : 0;
    ff_read_ahead(&row);
    return row;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument
#define FF_WALK(row, table, lane, way, chosen, n_chosen)                                           \
    FF_NEVER_UNROLL                                                                                \
    for (ff_cursor row = ff_cursor_at(table, lane, way, chosen, n_chosen); ff_step_row(&row);)
#define FF_EACH_ROW(row, table, lane) FF_WALK(row, table, lane, 1, NULL, 0)
// NOLINTEND(bugprone-macro-parentheses)

#endif
