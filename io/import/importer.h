/* The state of one import, shared by its stages: the tables, the stars and the report. */
#ifndef FF_IO_IMPORT_IMPORTER_H
#define FF_IO_IMPORT_IMPORTER_H

#include "core/curves/extras.h"
#include "io/import/counts.h"
#include "io/import/groups.h"
#include "io/import/ids.h"
#include "io/import/paths.h"
#include "io/import/presets.h"
#include "io/import/sorter.h"

typedef struct {
    ff_recipe flags;
    ff_table_options layout;
    ff_presets presets;
    ff_file_list files;
    ff_names stems; /* the ids that were taken from files' names */
    ff_ids ids;
    ff_groups groups;
    ff_sorter sorter;

    /* What the survey will be. Each path is that of the first such table, or NULL. */
    const char *mag_path, *flux_path, *raw_flux_path, *errors_path, *no_errors_path;
    const char *faint_path; /* that was to give magnitudes, and has fluxes below zero */
    const char *difference_path, *total_path; /* the latter, of any table not of differences */
    bool has_positions, has_exposures;
    bool to_barycentre;
    ff_flux_choice flux_kind;

    ff_counts readings, skipped_files, warnings; /* of files */
    ff_counts bands, time_systems, drops;        /* of points */
    /* By time system: the points that came before a position, and those beyond the ephemeris. */
    int64_t n_unplaced[FF_MAX_TALLIES], n_undated[FF_MAX_TALLIES];
    int64_t n_tables, n_kept, n_stars, n_empty_stars, n_comments;
    ff_error first_bad_row;
} ff_importer;

/* The flags' texts and the folder, which is for sorting unless a flag names another, must outlive
 * the importer. Free it even if this fails. */
ff_code ff_importer_init(ff_importer *importer, const ff_recipe *flags, const char *folder,
                         ff_error *error);
void ff_importer_free(ff_importer *importer);

#endif
