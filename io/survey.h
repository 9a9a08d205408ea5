/* Reads survey files. Any number of threads may read one survey, or several, at once.
 * Every error names the file. */
#ifndef FF_IO_SURVEY_H
#define FF_IO_SURVEY_H

#include "io/field.h"

enum {
    FF_MAX_SURVEY_BANDS = 256,
    FF_MAX_CURVE_POINTS = 100000000,
    FF_MAX_CURVE_PERIODS = 100000000,
    FF_MAX_META_COLUMNS = 256
};

typedef enum {
    FF_PERIODS_NONE,
    FF_PERIODS_SHARED, /* m for all curves */
    FF_PERIODS_TABLE,  /* n x m */
    FF_PERIODS_RAGGED
} ff_period_layout;

/* Holds no pointers, so it can be copied or sent. */
typedef struct {
    int64_t n_curves, n_points;
    bool is_flux, has_errors;
    ff_period_layout period_layout;
    int64_t n_periods;   /* trial periods of all curves together, padding included */
    ff_name time_system; /* "" if not stated */
    int n_bands;
    ff_name band_names[FF_MAX_SURVEY_BANDS];
} ff_survey_info;

typedef struct ff_survey ff_survey;

/* Checks all that needs no pass over the data; reads check the rest as they meet it. */
ff_code ff_survey_open(ff_survey **survey, const char *path, ff_error *error);
void ff_survey_close(ff_survey *survey);
const ff_survey_info *ff_survey_describe(const ff_survey *survey);

/* Logs a warning if the times are stored too coarsely to be trusted, and says whether it did. */
bool ff_survey_warn_of_coarse_times(ff_survey *survey);

/* For cutting work. Fills end - begin + 1 rising values of each array that is not NULL: curve
 * begin + i has point_offset[i + 1] - point_offset[i] points, and trial periods likewise. */
ff_code ff_survey_read_offsets(ff_survey *survey, int64_t begin, int64_t end, int64_t *point_offset,
                               int64_t *period_offset, ff_error *error);

/* Start from {0}, and reuse it for any surveys: its memory grows to the largest read. */
typedef struct {
    ff_curves curves; /* valid until the next read, even once the survey is closed */
    void *memory;
    size_t capacity;
} ff_survey_rows;

/* Reads curves begin up to end. The offsets in `rows->curves` start from 0. */
ff_code ff_survey_read(ff_survey *survey, int64_t begin, int64_t end, ff_survey_rows *rows,
                       ff_error *error);
void ff_survey_rows_free(ff_survey_rows *rows);

/* A hash of the shapes and a fixed sample of the content, whatever the chunking or compression. */
ff_code ff_survey_fingerprint(ff_survey *survey, uint64_t *fingerprint, ff_error *error);

/* ---- Columns with a value a curve, by path: "id", "meta/ra", "truth/period". */

/* The path of the i-th column of /meta, or NULL past the last. */
const char *ff_survey_meta_path(const ff_survey *survey, int i);
bool ff_survey_has_field(ff_survey *survey, const char *path);
/* Text of variable length costs a pass over the column, to find the longest. */
ff_code ff_survey_field_type(ff_survey *survey, const char *path, ff_field_type *type,
                             ff_error *error);
/* Reads rows begin up to end as `type`, which must be able to hold them. Integers can be read as
 * text, and {FF_FIELD_TEXT, FF_NAME_SIZE} fills an array of ff_name. */
ff_code ff_survey_read_field(ff_survey *survey, const char *path, int64_t begin, int64_t end,
                             ff_field_type type, void *values, ff_error *error);

#endif
