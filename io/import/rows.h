/* From a table's rows to points: what is kept, what is dropped, and what stops the import. */
#ifndef FF_IO_IMPORT_ROWS_H
#define FF_IO_IMPORT_ROWS_H

#include "io/import/importer.h"
#include "io/import/mapping.h"

/* Gives every usable point of the table to the sorter, and counts the others. `kind` is
 * the group of all tables of this kind. A faint star makes the mapping give fluxes. */
ff_code ff_import_rows(ff_importer *importer, ff_table *table, ff_mapping *mapping,
                       const char *path, uint32_t kind, ff_error *error);

#endif
