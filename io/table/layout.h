/* Finds a text table's delimiter, header and first row from its opening lines. */
#ifndef FF_IO_TABLE_LAYOUT_H
#define FF_IO_TABLE_LAYOUT_H

#include "io/table/record.h"

typedef struct {
    char delimiter;
    bool has_numbers;
    ff_cursor title, header, units; /* `at` is NULL if there is none */
    ff_cursor rows;
    int n_columns;
} ff_text_layout;

/* `record` is scratch. Faults in the text are left for the reader to
 * meet and report. */
void ff_text_layout_find(ff_text_layout *layout, ff_record *record, ff_cursor start,
                         const ff_table_options *options);

#endif
