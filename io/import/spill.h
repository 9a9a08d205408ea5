/* Sorted runs of pieces in one nameless temporary file, and their merge. */
#ifndef FF_IO_IMPORT_SPILL_H
#define FF_IO_IMPORT_SPILL_H

#include <stdio.h>

#include "io/import/piece.h"

/* Start with `folder` set and the rest zero. */
typedef struct {
    const char *folder;
    FILE *stream;
    int64_t size;
    int64_t *run_ends;
    int n_runs;
} ff_spill;

/* Appends to the run in hand; the context is an ff_spill. Ids must come in the order of piece.h. */
ff_piece_sink ff_spill_write;
ff_code ff_spill_end_run(ff_spill *spill, ff_error *error);
/* Passes on every piece by id, and those of one id in the order written. */
ff_code ff_spill_merge(ff_spill *spill, size_t memory_bytes, ff_piece_sink *sink, void *context,
                       ff_error *error);
void ff_spill_free(ff_spill *spill);

#endif
