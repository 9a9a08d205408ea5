#include "io/import/report.h"

#include <string.h>

#include "core/base/util.h"

enum { MAX_UNUSED_SHOWN = 12 };

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static void print_column(FILE *stream, const ff_table *table, const char *before, int column,
                         bool *is_used) {
    if (column < 0) return;
    is_used[column] = true;
    if (table->headings[column][0])
        fprintf(stream, "%s%.60s", before, table->headings[column]);
    else
        fprintf(stream, "%scolumn %d", before, column + 1);
}

static void print_scale(FILE *stream, double scale) {
    if (scale != 1) fprintf(stream, " x %.6g", scale);
}

static void print_channels(FILE *stream, const ff_table *table, const ff_channels *channels,
                           bool *is_used) {
    for (int i = 0; i < channels->count; i++) {
        const ff_channel *channel = &channels->list[i];
        print_column(stream, table, "\n    time = ", channel->time, is_used);
        const ff_calibration *calibration = &channel->calibration;
        print_scale(stream, channel->clock.unit_days);
        print_column(stream, table, channels->has_fluxes ? ", flux = " : ", mag = ", channel->value,
                     is_used);
        print_column(stream, table, calibration->trend_sign > 0 ? " plus " : " less ",
                     calibration->trend_column, is_used);
        print_scale(stream, calibration->scale);
        print_column(stream, table, " at the zero point ", calibration->zero_point_column, is_used);
        print_column(stream, table, " with the sign of ", channels->sign_column, is_used);
        print_column(stream, table, " added to ", calibration->reference_column, is_used);
        print_column(stream, table, ", error = ", channel->value_err, is_used);
        if (channel->value_err >= 0) print_scale(stream, calibration->error_scale);
        print_column(stream, table, ", error from ", channel->snr, is_used);
        if (channel->value_err < 0 && channel->snr < 0)
            fputs(channels->gives_errors ? ", the default error" : ", no errors", stream);
        else if (channels->error_bands.count > 0)
            fputs(" or the default", stream);
        print_column(stream, table, ", flag = ", channel->flag, is_used);
        print_column(stream, table, ", limit = ", channel->limit, is_used);
        print_column(stream, table, ", band = ", channels->band_column, is_used);
        if (channel->band)
            fprintf(stream, ", band \"%s\"%s", channel->band,
                    strcmp(channel->band, "unknown") == 0 ? " (see --band-name)" : "");
    }
}

static void print_star(FILE *stream, const ff_table *table, const ff_mapping *mapping,
                       bool *is_used) {
    print_column(stream, table, "\n    id = ", mapping->id_column, is_used);
    if (mapping->id) fprintf(stream, "\n    id %s", mapping->id_source);
    print_column(stream, table, ", ra = ", mapping->position_columns.ra, is_used);
    print_column(stream, table, ", dec = ", mapping->position_columns.dec, is_used);
    for (int i = 0; i < mapping->grouping.n_columns; i++)
        print_column(stream, table, i ? " and " : ", group = ", mapping->grouping.columns[i],
                     is_used);
}

/* Without a preset, a column of errors, bands or ids may have gone unrecognised. */
static void print_unused(FILE *stream, const ff_table *table, const ff_mapping *mapping,
                         bool *is_used) {
    for (int i = 0; i < mapping->filter.n_tests; i++)
        is_used[mapping->filter.tests[i].column] = true;
    int n_unused = 0;
    for (int i = 0; i < table->n_columns; i++)
        if (!is_used[i] && n_unused++ < MAX_UNUSED_SHOWN)
            print_column(stream, table, n_unused == 1 ? "\n    not used: " : ", ", i, is_used);
    if (n_unused > MAX_UNUSED_SHOWN) fprintf(stream, " and %d more", n_unused - MAX_UNUSED_SHOWN);
}

char *ff_import_describe(const ff_table *table, const ff_mapping *mapping,
                         const ff_preset *preset) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return NULL;
    bool is_used[FF_MAX_TABLE_COLUMNS] = {0};
    if (preset)
        fprintf(stream, "with the preset %s", preset->name.text);
    else
        fputs("without a preset", stream);
    const ff_channels *channels = &mapping->channels;
    print_channels(stream, table, channels, is_used);
    print_star(stream, table, mapping, is_used);
    const ff_channel *first = &channels->list[0];
    fprintf(stream, ", time system %s",
            first->clock.system.text[0] ? first->clock.system.text : "unknown");
    if (mapping->start_seconds > 0) fputs(", moved to mid-exposure", stream);
    if (channels->has_fluxes && !channels->gives_fluxes)
        fprintf(stream, ", magnitudes from zero point %g", first->calibration.zero_point);
    if (channels->gives_fluxes)
        fprintf(stream, ", %s%s", channels->kind == FF_FLUX_DIFFERENCE ? "differences " : "",
                channels->is_calibrated ? "in microjanskys"
                                        : "without a zero point (see --zero-point and --units)");
    if (!preset) print_unused(stream, table, mapping, is_used);
    fclose(stream);
    return text;
}

static void print_files(FILE *stream, const char *verb, const ff_counts *files) {
    for (uint32_t i = 0; i < files->names.count; i++) {
        int64_t n_more = files->counts[i] - 1;
        fprintf(stream, "%s %s", verb, files->first_path[i]);
        if (n_more > 0) fprintf(stream, " and %lld more file%s", (long long)n_more, plural(n_more));
        fprintf(stream, " %s\n", ff_names_get(&files->names, i));
    }
}

static void print_counts(FILE *stream, const char *before, const ff_counts *counts) {
    for (uint32_t i = 0; i < counts->names.count; i++)
        fprintf(stream, "%12lld  %s%s\n", (long long)counts->counts[i], before,
                ff_names_get(&counts->names, i));
}

void ff_import_report_files(const ff_importer *importer, FILE *stream) {
    print_files(stream, "Read", &importer->readings);
    print_files(stream, "Skipped", &importer->skipped_files);
    int n_other = importer->files.n_passed_over;
    if (n_other > 0)
        fprintf(stream, "Skipped %d file%s in folders, not named as tables are\n", n_other,
                plural(n_other));
}

void ff_import_report_changes(const ff_importer *importer, const ff_outline *outline,
                              FILE *stream) {
    if (outline->change == FF_TIMES_TO_BARYCENTRE)
        fprintf(stream, "Brought the times to the barycentre, as %s (see --barycentre)\n",
                outline->has_several_systems ? "far as possible" : outline->time_system.text);
    else if (outline->change)
        fprintf(stream, "Brought the times to %s\n", outline->time_system.text);
    if (outline->n_unplaced_stars > 0)
        fprintf(stream, "Left the barycentre to the fit, as there is no position for %lld star%s\n",
                (long long)outline->n_unplaced_stars, plural(outline->n_unplaced_stars));
    if (importer->mag_path && importer->flux_path)
        fprintf(stream, "Turned magnitudes into microjanskys, as %s has fluxes\n",
                importer->flux_path);
    else if (importer->faint_path)
        fprintf(stream, "Turned magnitudes into microjanskys, as noise carries %s below zero\n",
                importer->faint_path);
    if (outline->has_groups)
        fputs("Gave each file or group of a star its own offset (see --group)\n", stream);
    int64_t n_pooled = importer->groups.n_pooled_stars;
    if (n_pooled > 0)
        fprintf(stream, "In %lld star%s, many like files or small groups share one offset\n",
                (long long)n_pooled, plural(n_pooled));
    if (importer->first_bad_row.code != FF_OK)
        fprintf(stream, "The first row that cannot be read: %s\n", importer->first_bad_row.message);
}

bool ff_import_warning(const ff_importer *importer, int index, char *text, size_t size) {
    const ff_counts *warnings = &importer->warnings;
    if (index >= (int)warnings->names.count) return false;
    snprintf(text, size, "%s%s: %s", warnings->first_path[index],
             warnings->counts[index] > 1 ? " and others" : "",
             ff_names_get(&warnings->names, index));
    return true;
}

void ff_import_report(const ff_importer *importer, const ff_outline *outline, FILE *stream) {
    ff_import_report_files(importer, stream);
    fprintf(stream, "Kept %lld point%s of %lld star%s\n", (long long)importer->n_kept,
            plural(importer->n_kept), (long long)importer->n_stars, plural(importer->n_stars));
    print_counts(stream, "in band ", &importer->bands);
    int64_t n_dropped = 0;
    for (uint32_t i = 0; i < importer->drops.names.count; i++)
        n_dropped += importer->drops.counts[i];
    fprintf(stream, "Dropped %lld point%s", (long long)n_dropped, plural(n_dropped));
    if (importer->n_empty_stars > 0)
        fprintf(stream, ", and %lld star%s that had no other", (long long)importer->n_empty_stars,
                plural(importer->n_empty_stars));
    fputc('\n', stream);
    print_counts(stream, "", &importer->drops);
    if (importer->n_comments > 0)
        fprintf(stream, "Skipped %lld comment line%s among the rows\n",
                (long long)importer->n_comments, plural(importer->n_comments));
    ff_import_report_changes(importer, outline, stream);
    if (importer->sorter.spill.n_runs > 0)
        fprintf(stream, "Sorted on disk, in %d runs\n", importer->sorter.spill.n_runs);
}
