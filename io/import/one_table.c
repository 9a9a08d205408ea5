#include "io/import/one_table.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/error.h"
#include "io/import/report.h"
#include "io/import/rows.h"
#include "io/table/masks.h"

/* A survey has errors for all points or for none. Magnitudes can share one only with fluxes whose
 * unit is known, and then become fluxes too. */
static ff_code check_kind(ff_importer *importer, const ff_channels *channels, const char *path,
                          ff_error *error) {
    bool are_differences = channels->kind == FF_FLUX_DIFFERENCE;
    const char **firsts[] = {are_differences ? &importer->difference_path : &importer->total_path,
                             channels->gives_fluxes ? &importer->flux_path : &importer->mag_path,
                             channels->gives_errors ? &importer->errors_path
                                                    : &importer->no_errors_path,
                             channels->is_calibrated ? NULL : &importer->raw_flux_path};
    for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++)
        if (firsts[i] && !*firsts[i]) *firsts[i] = path;
    if (importer->raw_flux_path && importer->mag_path)
        return ff_fail(error, FF_BAD_INPUT,
                       "%s has fluxes and %s magnitudes: import them apart, or give --zero-point "
                       "or --units",
                       importer->raw_flux_path, importer->mag_path);
    if (importer->errors_path && importer->no_errors_path)
        return ff_fail(error, FF_BAD_INPUT,
                       "%s has errors and %s has none: import them apart, or give --default-error",
                       importer->errors_path, importer->no_errors_path);
    return FF_OK;
}

/* a/lc.csv and b/lc.csv may be two stars, or two bands of one. */
static ff_code check_stem(ff_importer *importer, const char *stem, const char *path,
                          ff_error *error) {
    uint32_t index;
    bool is_new;
    FF_TRY(ff_names_add(&importer->stems, stem, &index, &is_new, error));
    if (is_new) return FF_OK;
    return ff_fail(error, FF_BAD_INPUT,
                   "%s: another file is named \"%s\" too, and it is ambiguous whether they are one "
                   "star: say so with --from-path '{id}.*' or '{band}/{id}.*', or part them with "
                   "--from-path '{id}/*'",
                   path, stem);
}

/* Tables are of one kind if one preset reads them, or they have the same headings. */
static ff_code add_kind(ff_importer *importer, const ff_table *table, const ff_mapping *mapping,
                        const ff_preset *preset, const char *path, uint32_t *kind,
                        ff_error *error) {
    int system;
    FF_TRY(ff_counts_index(&importer->time_systems, mapping->channels.list[0].clock.system.text,
                           path, "time systems", &system, error));
    ff_group group = {.time_system = system,
                      .is_difference = mapping->channels.kind == FF_FLUX_DIFFERENCE,
                      .exposure_seconds = INFINITY};
    char headings[2048], label[sizeof headings + 32];
    ff_table_list_headings(table, headings, sizeof headings);
    snprintf(label, sizeof label, "kind %d %d %d %s", system, mapping->channels.gives_fluxes,
             group.is_difference, preset ? preset->name.text : headings);
    return ff_groups_add(&importer->groups, label, group, kind, error);
}

ff_code ff_import_table(ff_importer *importer, ff_table *table, const char *path, ff_error *error) {
    char absolute[PATH_MAX];
    ff_path_absolute(path, absolute);
    const ff_recipe *flags = &importer->flags;
    const ff_preset *preset;
    FF_TRY(ff_table_heed_masks(table, error));
    FF_TRY(ff_presets_choose(&importer->presets, flags, table, absolute, &preset, error));
    const ff_finder finder = {table, flags,
                              ff_recipe_combine(flags, preset ? &preset->recipe : NULL), path,
                              &importer->warnings};
    ff_mapping mapping;
    if (ff_mapping_init(&mapping, &finder, absolute, importer->ids.keeps_objects, error) != FF_OK)
        return ff_wrap(error, "%s", table->path);
    FF_TRY(check_kind(importer, &mapping.channels, path, error));
    if (mapping.is_named_by_stem && !table->stem)
        FF_TRY(check_stem(importer, mapping.id, path, error));
    importer->has_positions |= mapping.position_columns.ra >= 0 || !isnan(mapping.position.ra_deg);
    importer->ids.has_text |= mapping.id_column >= 0 && !flags->text[FF_KEY_MERGE] &&
                              table->types[mapping.id_column] == FF_CELLS_TEXT;
    importer->has_exposures |= mapping.exposure_column >= 0 || mapping.exposure_seconds > 0;
    importer->flux_kind = ff_common_kind(importer->flux_kind, mapping.channels.kind);
    importer->n_tables++;

    char *reading = ff_import_describe(table, &mapping, preset);
    ff_code code = reading ? ff_counts_add_file(&importer->readings, path, error, "%s", reading)
                           : ff_no_memory(error);
    free(reading);
    uint32_t kind;
    if (code == FF_OK) code = add_kind(importer, table, &mapping, preset, path, &kind, error);
    return code == FF_OK ? ff_import_rows(importer, table, &mapping, path, kind, error) : code;
}
