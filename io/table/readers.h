/* The kinds of file behind table.h. A reader that fails to open may still return a table to close.
 */
#ifndef FF_IO_TABLE_READERS_H
#define FF_IO_TABLE_READERS_H

#include <stdio.h>

#include "io/table/table.h"

/* Takes over the stream, and closes it unless it is standard input. */
ff_code ff_text_table_open(ff_table **table, FILE *stream, const char *path,
                           const ff_table_options *options, ff_error *error);
ff_code ff_fits_table_open(ff_table **table, const char *path, ff_error *error);

/* Gives the table a column, with copies of the texts. */
ff_code ff_table_add_column(ff_table *table, const char *heading, const char *unit,
                            ff_error *error);
/* Fails because this row's field is not a number; `why` ends the sentence. */
ff_code ff_table_refuse_number(ff_table *table, int column, const char *why, ff_error *error);

#endif
