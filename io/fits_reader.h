/* Reads a fits file, finished or still being written, a piece at a time. */
#ifndef FF_IO_FITS_READER_H
#define FF_IO_FITS_READER_H

#include "io/field.h"

typedef struct ff_fits ff_fits;

ff_code ff_fits_open(ff_fits **fits, const char *path, ff_error *error);
void ff_fits_close(ff_fits *fits);
int64_t ff_fits_n_rows(const ff_fits *fits);

/* Reads rows begin up to end of a dataset such as "fits/period", as `type`. In a running file, read
 * the statuses first: the other values of a row are final once its status is not pending. */
ff_code ff_fits_read(ff_fits *fits, const char *path, int64_t begin, int64_t end,
                     ff_field_type type, void *values, ff_error *error);

#endif
