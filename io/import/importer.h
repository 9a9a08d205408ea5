/* The state of one import, shared by its stages: the rows, the output and the report. */
#ifndef FF_IO_IMPORT_IMPORTER_H
#define FF_IO_IMPORT_IMPORTER_H

#include "io/import/import.h"
#include "io/import/mapping.h"
#include "io/import/sorter.h"
#include "io/survey.h"

enum { FF_MAX_TALLIES = FF_MAX_SURVEY_BANDS };

/* Counts by name, each with the first file that it was met in. */
typedef struct {
    ff_names names;
    int64_t counts[FF_MAX_TALLIES];
    const char *first_path[FF_MAX_TALLIES];
} ff_counts;

typedef struct {
    const ff_import_options *options;
    ff_presets presets;
    ff_file_list files;
    ff_names stems;                   /* the ids that were taken from files' names */
    ff_names merged_ids, merged_into; /* of --merge */
    uint32_t *merge_targets;          /* [merged id]: an index into merged_into */
    ff_sorter sorter;

    /* What the survey will be, which the first table settles or all of them together. */
    const char *first_path;
    bool is_flux, has_errors, has_positions;
    bool has_text_ids, has_negative_ids, has_huge_ids;

    ff_counts readings, skipped_files;    /* of files */
    ff_counts bands, time_systems, drops; /* of points */
    int64_t n_kept, n_stars, n_empty_stars, n_comments;
    ff_error first_bad_row;
} ff_importer;

/* Finds or adds a name; `what` is for the message if there are too many. */
ff_code ff_counts_index(ff_counts *counts, const char *name, const char *path, const char *what,
                        int *index, ff_error *error);

void ff_importer_free(ff_importer *importer);

/* Settles how the table is to be read, and reads it. */
ff_code ff_import_table(ff_importer *importer, ff_table *table, const char *path, ff_error *error);
/* Gives every usable point of the table to the sorter, and counts the others. */
ff_code ff_import_rows(ff_importer *importer, ff_table *table, const ff_mapping *mapping,
                       const char *path, ff_error *error);
/* Drains the sorter into the survey file. */
ff_code ff_import_write(ff_importer *importer, const ff_destination *destination, ff_error *error);

/* One line on how a table is read. The caller frees it; NULL without memory. */
char *ff_import_describe(const ff_table *table, const ff_mapping *mapping, const ff_preset *preset);
void ff_import_report(const ff_importer *importer, FILE *stream);

#endif
