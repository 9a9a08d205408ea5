/* The types of the columns that pass through foldfit unchanged: ids, /meta and /truth. */
#ifndef FF_IO_FIELD_H
#define FF_IO_FIELD_H

#include "foldfit.h"

enum { FF_MAX_TEXT_BYTES = 4096 };

typedef enum { FF_FIELD_SIGNED, FF_FIELD_UNSIGNED, FF_FIELD_REAL, FF_FIELD_TEXT } ff_field_kind;

/* Numbers are native, of 1, 2, 4 or 8 bytes (reals 4 or 8); text is UTF-8 padded with zeros. */
typedef struct {
    ff_field_kind kind;
    int size; /* bytes a value */
} ff_field_type;

/* One value, in the member that its kind names. */
typedef union {
    int64_t as_signed;
    uint64_t as_unsigned;
    double as_real;
    const char *as_text;
} ff_field_value;

#endif
