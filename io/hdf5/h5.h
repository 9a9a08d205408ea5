/* The part of HDF5 that foldfit's files need: arrays of numbers or text, and text attributes.
 *
 * Only this folder calls the library, one thread at a time, so that any build of it serves. Paths
 * have no leading slash, and every error names the file. */
#ifndef FF_IO_HDF5_H5_H
#define FF_IO_HDF5_H5_H

#include <hdf5.h>

#include "io/field.h"

enum { FF_FORMAT_VERSION = 1, FF_H5_PATH_SIZE = 320, FF_H5_MAX_RANK = 3 };

/* {0} is a closed file. */
typedef struct {
    hid_t id;
    int descriptor;
    int64_t size; /* bytes, when it was opened */
    char *name;   /* for messages */
} ff_h5_file;

typedef struct {
    int rank;
    int64_t dims[FF_H5_MAX_RANK];
} ff_h5_shape;

#define FF_H5_SCALAR ((ff_h5_shape){0, {0}})
#define FF_H5_VECTOR(n) ((ff_h5_shape){1, {n}})

/* Text of variable length, as an array of pointers. */
#define FF_H5_STRINGS FF_TYPE_TEXT(0)

/* ---- Files. */

/* Opens for reading, without locks, and checks the format version. */
ff_code ff_h5_open(ff_h5_file *file, const char *path, ff_error *error);
/* Writes over `path`; messages call the file `name`. */
ff_code ff_h5_create(ff_h5_file *file, const char *path, const char *name, ff_error *error);
/* Closes a created file, which is when most of it is written. Returns `code` if that is an error.
 */
ff_code ff_h5_finish(ff_h5_file *file, ff_code code, ff_error *error);
void ff_h5_close(ff_h5_file *file);

bool ff_h5_has(const ff_h5_file *file, const char *path);

typedef struct {
    char text[FF_H5_PATH_SIZE];
} ff_h5_path;

ff_h5_path ff_h5_join(const char *prefix, const char *name);

/* The paths of a group's datasets in order of name; none if there is no such group. The caller
 * frees them, even after an error. */
ff_code ff_h5_list(const ff_h5_file *file, const char *group, int limit, ff_h5_path **paths, int *n,
                   ff_error *error);

/* ---- Reading. */

/* A dataset. {0} is a closed one. */
typedef struct {
    const ff_h5_file *file;
    hid_t id;
    ff_h5_path path;
    ff_h5_shape shape;
    int64_t n_rows, row_length; /* a scalar is one row of one value */
    ff_field_type stored;       /* the nearest native type; text need not end with a zero here */
    int mantissa_bits;          /* of a real */
    bool space_padded;
    int64_t address; /* in the file, if the values lie there in one piece as `stored`; or -1 */
} ff_h5_array;

/* Refuses a dataset of another rank, unless `rank` is negative. */
ff_code ff_h5_array_open(ff_h5_array *array, const ff_h5_file *file, const char *path, int rank,
                         ff_error *error);
/* The same for a vector that must be as long as the dataset `other`, which has `n_rows`. */
ff_code ff_h5_vector_open(ff_h5_array *array, const ff_h5_file *file, const char *path,
                          int64_t n_rows, const char *other, ff_error *error);
void ff_h5_array_close(ff_h5_array *array);

/* The type that holds every value. Text of variable length costs a pass. */
ff_code ff_h5_array_type(const ff_h5_array *array, ff_field_type *type, ff_error *error);
/* Reads rows begin up to end. Reads of arrays that have an address overlap between threads. */
ff_code ff_h5_read(const ff_h5_array *array, int64_t begin, int64_t end, ff_field_type type,
                   void *values, ff_error *error);
/* Reads from the file itself, past the library and its caches. */
ff_code ff_h5_read_bytes(const ff_h5_file *file, int64_t address, int64_t size, void *bytes,
                         ff_error *error);
/* Reads a whole dataset that must hold exactly `n_values`. */
ff_code ff_h5_get(const ff_h5_file *file, const char *path, int64_t n_values, ff_field_type type,
                  void *values, ff_error *error);
/* Gives "" if the attribute is absent. */
ff_code ff_h5_get_attribute(const ff_h5_file *file, const char *path, const char *name,
                            ff_name *value, ff_error *error);

/* ---- Writing. Groups are made as needed. */

/* A contiguous dataset. If `values` is NULL, its space is set aside and left unwritten. */
ff_code ff_h5_put(ff_h5_file *file, const char *path, ff_field_type type, ff_h5_shape shape,
                  const void *values, ff_error *error);
/* Sets aside a vector of one-byte values that stand for `names`. */
ff_code ff_h5_put_enum(ff_h5_file *file, const char *path, const char *const *names, int n_names,
                       int64_t n_rows, ff_error *error);
ff_code ff_h5_put_text(ff_h5_file *file, const char *path, const char *text, ff_error *error);
/* A vector of text as wide as the longest name. */
ff_code ff_h5_put_names(ff_h5_file *file, const char *path, const ff_name *names, int64_t n,
                        ff_error *error);
/* Adds to a chunked vector, which the first call creates with chunks of `n` values. */
ff_code ff_h5_append(ff_h5_file *file, const char *path, ff_field_type type, int64_t n,
                     const void *values, ff_error *error);
ff_code ff_h5_put_attribute(ff_h5_file *file, const char *path, const char *name, const char *text,
                            ff_error *error);

#endif
