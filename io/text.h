/* Users' text, made safe to show. */
#ifndef FF_IO_TEXT_H
#define FF_IO_TEXT_H

#include <stddef.h>

/* Copies text for a terminal or a figure: control characters and bytes that are not UTF-8 become
 * U+FFFD, and text over `max_letters` ends in an ellipsis. Returns the number of letters. */
int ff_printable(const char *text, int max_letters, char *printable, size_t size);

#endif
