/* Numbers as tables spell them, whatever the locale. */
#ifndef FF_IO_TABLE_NUMBER_H
#define FF_IO_TABLE_NUMBER_H

#include <stdbool.h>

/* Reads the whole text as a decimal number, correctly rounded. `mark` becomes its decimal mark,
 * '.' or ',', or 0 if it has none. */
bool ff_parse_decimal(const char *text, double *value, char *mark);

/* Empty, or a word for a missing value. */
bool ff_is_missing_word(const char *text);

#endif
