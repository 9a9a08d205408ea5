#include "io/import/import.h"

#include <libgen.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "io/import/importer.h"
#include "io/import/snana.h"

/* What the program, its libraries and the buffers of the reader and the writer may take. */
enum { RESERVED_BYTES = 96 << 20 };

ff_code ff_counts_index(ff_counts *counts, const char *name, const char *path, const char *what,
                        int *index, ff_error *error) {
    if (counts->names.count == FF_MAX_TALLIES && ff_names_find(&counts->names, name) < 0)
        return ff_fail(error, FF_BAD_INPUT, "%s: \"%.80s\" is one more than the limit of %d %s",
                       path, name, FF_MAX_TALLIES, what);
    uint32_t number;
    bool is_new;
    FF_TRY(ff_names_add(&counts->names, name, &number, &is_new, error));
    if (is_new) counts->first_path[number] = path;
    *index = (int)number;
    return FF_OK;
}

/* Only for the report, so names past the limit share a line. */
static ff_code count_file(ff_counts *counts, const char *name, const char *path, ff_error *error) {
    if (counts->names.count >= FF_MAX_TALLIES - 1 && ff_names_find(&counts->names, name) < 0)
        name = "in yet other ways";
    int index;
    FF_TRY(ff_counts_index(counts, name, path, "kinds of file", &index, error));
    counts->counts[index]++;
    return FF_OK;
}

static ff_code add_merge(ff_importer *importer, ff_table *table, int id_column, int star_column,
                         ff_error *error) {
    const char *id = ff_table_text(table, id_column), *star = ff_table_text(table, star_column);
    if (!*id || !*star) return ff_table_fail(table, error, "an id or a star is empty");
    uint32_t from, to;
    bool is_new;
    FF_TRY(ff_names_add(&importer->merged_ids, id, &from, &is_new, error));
    FF_TRY(ff_names_add(&importer->merged_into, star, &to, NULL, error));
    if (!is_new && importer->merge_targets[from] != to)
        return ff_table_fail(table, error, "id \"%.80s\" is given to a second star", id);
    if (is_new && (from & (from - 1)) == 0) { /* full at each power of two */
        uint32_t *targets = reallocarray(importer->merge_targets, 2 * (size_t)from + 1, sizeof to);
        if (!targets) return ff_no_memory(error);
        importer->merge_targets = targets;
    }
    importer->merge_targets[from] = to;
    return FF_OK;
}

static ff_code read_merges(ff_importer *importer, const char *path, ff_error *error) {
    ff_table *table;
    FF_TRY(ff_table_open(&table, path, &(ff_table_options){.rows_are_words = true}, error));
    int id_column = ff_table_find(table, "id"), star_column = ff_table_find(table, "star");
    ff_code code = FF_OK;
    if (id_column < 0 || star_column < 0)
        code = ff_fail(error, FF_BAD_INPUT, "%s: --merge needs the columns id and star", path);
    for (bool more; code == FF_OK && (code = ff_table_next(table, &more, error)) == FF_OK && more;)
        code = add_merge(importer, table, id_column, star_column, error);
    ff_table_close(table);
    return code;
}

/* A survey has magnitudes or fluxes, and errors for all points or for none. */
static ff_code check_kind(ff_importer *importer, const ff_mapping *mapping, const char *path,
                          ff_error *error) {
    importer->has_positions |= mapping->ra_column >= 0;
    if (!importer->first_path) {
        importer->first_path = path;
        importer->is_flux = mapping->gives_fluxes;
        importer->has_errors = mapping->gives_errors;
    }
    const char *both[] = {importer->first_path, path};
    if (importer->is_flux != mapping->gives_fluxes)
        return ff_fail(error, FF_BAD_INPUT,
                       "%s has fluxes and %s magnitudes: import them apart, or give --zero-point",
                       both[mapping->gives_fluxes], both[importer->is_flux]);
    if (importer->has_errors != mapping->gives_errors)
        return ff_fail(error, FF_BAD_INPUT,
                       "%s has errors and %s has none: import them apart, or give --default-error",
                       both[mapping->gives_errors], both[importer->has_errors]);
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

ff_code ff_import_table(ff_importer *importer, ff_table *table, const char *path, ff_error *error) {
    const ff_import_options *options = importer->options;
    char absolute[PATH_MAX];
    ff_path_absolute(path, absolute);
    ff_mapping_request request = {&options->recipe, NULL, options->keep_flagged, path, absolute};
    if (options->preset)
        FF_TRY(ff_presets_find(&importer->presets, options->preset, &request.preset, error));
    else
        request.preset = ff_presets_recognise(&importer->presets, table, absolute);

    ff_mapping mapping;
    if (ff_mapping_init(&mapping, table, &request, error) != FF_OK)
        return ff_wrap(error, "%s", table->path);
    FF_TRY(check_kind(importer, &mapping, path, error));
    if (mapping.is_named_by_stem) FF_TRY(check_stem(importer, mapping.id, path, error));

    char *reading = ff_import_describe(table, &mapping, request.preset);
    ff_code code =
        reading ? count_file(&importer->readings, reading, path, error) : ff_no_memory(error);
    free(reading);
    return code == FF_OK ? ff_import_rows(importer, table, &mapping, path, error) : code;
}

/* Reads to the end of a table that starts without numbers, lest it hide some or break a limit. */
static ff_code skip_table(ff_importer *importer, ff_table *table, const char *path,
                          ff_error *error) {
    bool more;
    FF_TRY(ff_table_next(table, &more, error));
    if (!more) return count_file(&importer->skipped_files, "without rows", path, error);
    return ff_table_fail(table, error, "this is not a table of numbers (see --skip-lines)");
}

static ff_code import_file(ff_importer *importer, const char *path, ff_error *error) {
    ff_table *table;
    FF_TRY(ff_table_open(&table, path, &importer->options->layout, error));
    ff_code code;
    if (!table->has_numbers) {
        code = skip_table(importer, table, path, error);
    } else if (ff_snana_is_head(table)) {
        code = count_file(&importer->skipped_files,
                          "of SNANA's HEAD kind, which its PHOT file brings in", path, error);
    } else {
        code = ff_snana_join(&table, error);
        if (code == FF_OK) code = ff_import_table(importer, table, path, error);
    }
    ff_table_close(table);
    return code;
}

static ff_code run(ff_importer *importer, const char *output_path, bool overwrite,
                   ff_error *error) {
    const ff_import_options *options = importer->options;
    ff_file_list *files = &importer->files;
    FF_TRY(ff_presets_load(&importer->presets, error));
    for (int i = 0; i < options->n_operands; i++)
        FF_TRY(ff_file_list_add(files, options->operands[i], error));
    ff_destination destination = {output_path, overwrite, &options->merge_path, 1};
    FF_TRY(ff_destination_check(&destination, error));
    destination.inputs = files->paths;
    destination.n_inputs = files->count;
    FF_TRY(ff_destination_check(&destination, error));

    if (options->merge_path) FF_TRY(read_merges(importer, options->merge_path, error));
    for (int i = 0; i < files->count; i++)
        FF_TRY(import_file(importer, files->paths[i], error));

    if (importer->n_kept > 0) FF_TRY(ff_import_write(importer, &destination, error));
    if (options->report) ff_import_report(importer, options->report);
    if (importer->n_kept > 0) return FF_OK;
    return ff_fail(error, FF_BAD_INPUT, "%s%s: no %s", options->operands[0],
                   options->n_operands > 1 ? " and the rest" : "",
                   importer->first_path ? "point is usable" : "table with rows of light curves");
}

void ff_importer_free(ff_importer *importer) {
    ff_names *sets[] = {&importer->stems,
                        &importer->merged_ids,
                        &importer->merged_into,
                        &importer->readings.names,
                        &importer->skipped_files.names,
                        &importer->bands.names,
                        &importer->time_systems.names,
                        &importer->drops.names,
                        NULL};
    for (ff_names **set = sets; *set; set++)
        ff_names_free(*set);
    free(importer->merge_targets);
    ff_sorter_free(&importer->sorter);
    ff_file_list_free(&importer->files);
    ff_presets_free(&importer->presets);
}

ff_code ff_import(const ff_import_options *options, const char *output_path, bool overwrite,
                  ff_error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", output_path);
    int64_t cap = options->memory_bytes ? options->memory_bytes : FF_IMPORT_DEFAULT_MEMORY;
    ff_importer importer = {.options = options,
                            .sorter.memory_bytes = FF_MAX(cap - RESERVED_BYTES, cap / 2),
                            .sorter.spill.folder =
                                options->temp_folder ? options->temp_folder : dirname(folder)};
    ff_code code = run(&importer, output_path, overwrite, error);
    ff_importer_free(&importer);
    return code;
}
