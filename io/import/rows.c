#include "io/import/rows.h"

#include <math.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/util.h"
#include "core/tables/headings.h"
#include "io/import/barycentre.h"
#include "io/import/points.h"
#include "io/table/number.h"

/* Ids are compared for their spelling only in imports that a person could have put together. */
enum { MAX_SPELLINGS = 1000, LABEL_BYTES = 1024, N_KNOWN_BANDS = 32 };

typedef struct {
    char given[FF_NAME_SIZE];
    int index;
} known_band;

typedef struct {
    ff_importer *importer;
    ff_table *table;
    ff_mapping *mapping;
    const char *path;
    int64_t n_kept, dropped[FF_N_REASONS + FF_MAX_TESTS];
    int64_t n_unplaced, n_undated, n_below_zero;
    double zero_jd;             /* of its times */
    double greatest_time;       /* as the table has it */
    ff_position first_position; /* of a file that is one star */
    /* The star in hand, which the next row often has too. */
    char id[FF_MAX_ID_BYTES + 1];
    size_t n_sorted; /* when it was selected */
    const char *merged_into;
    ff_position *star_position;
    known_band bands[N_KNOWN_BANDS]; /* the latest for each first letter */
    uint32_t kind, group;
    char label[LABEL_BYTES]; /* of that group */
    size_t prefix_length;    /* of all this table's labels */
    bool has_group, has_spellings;
} row_reader;

/* All of a row is read before any of it is used, so that a bad row can be skipped whole. */
typedef struct {
    const char *id;
    bool has_same_star;
    ff_point points[FF_MAX_ITEMS];
    int verdicts[FF_MAX_ITEMS];
    ff_position position;
    double exposure_seconds;
} row;

static ff_code read_row(const row_reader *reader, row *r, ff_error *error) {
    const ff_mapping *mapping = reader->mapping;
    const ff_channels *channels = &mapping->channels;
    const ff_ids *ids = &reader->importer->ids;
    ff_table *table = reader->table;
    r->id = mapping->id ? mapping->id : ff_table_text(table, mapping->id_column);
    const ff_sorter *sorter = &reader->importer->sorter;
    /* Selecting a star is also when the sorter sees whether it is full. */
    r->has_same_star = *r->id && strcmp(r->id, reader->id) == 0 &&
                       sorter->n_points < reader->n_sorted + FF_PIECE_POINTS / 2;
    if (!r->has_same_star)
        ff_names_prefetch(ids->keeps_objects ? &ids->objects : &sorter->ids, r->id);
    r->position = mapping->position;
    bool needs_position = ids->keeps_objects;
    for (int i = 0; i < channels->count; i++) {
        const ff_channel *channel = &channels->list[i];
        int *verdict = &r->verdicts[i], failed = -1;
        FF_TRY(ff_point_read(table, channels, channel, &mapping->filter, &r->points[i], verdict,
                             error));
        if (*verdict == FF_KEPT && mapping->filter.n_tests > 0)
            FF_TRY(ff_row_filter_test(&mapping->filter, table, &failed, error));
        if (failed >= 0) *verdict = FF_N_REASONS + failed;
        if (*verdict == FF_KEPT && !*r->id) *verdict = FF_NO_ID;
        if (*verdict == FF_KEPT && !*ff_point_band(table, channels, channel)) *verdict = FF_NO_BAND;
        needs_position |= *verdict == FF_KEPT;
    }
    r->exposure_seconds = mapping->exposure_seconds;
    if (needs_position && mapping->exposure_column >= 0)
        FF_TRY(ff_table_number(table, mapping->exposure_column, &r->exposure_seconds, error));
    if (mapping->start_seconds > 0) {
        bool is_stated = r->exposure_seconds > 0 && r->exposure_seconds < 86400;
        double seconds = is_stated ? r->exposure_seconds : mapping->start_seconds;
        for (int i = 0; i < channels->count; i++)
            if (r->verdicts[i] == FF_KEPT) r->points[i].time += seconds / 2 / 86400;
    }
    if (!needs_position || mapping->position_columns.ra < 0) return FF_OK;
    if (r->has_same_star && !mapping->id && !isnan(reader->star_position->ra_deg)) return FF_OK;
    return ff_position_read(table, &mapping->position_columns, &r->position, error);
}

/* Magnitudes would lose a faint star's minima, which the table's first rows need not show. So from
 * its second flux below zero it gives fluxes. The points before are turned back once sorted. */
static ff_code read_any_row(row_reader *reader, row *r, ff_error *error) {
    ff_channels *channels = &reader->mapping->channels;
    ff_importer *importer = reader->importer;
    FF_TRY(read_row(reader, r, error));
    if (channels->gives_fluxes) return FF_OK;
    for (int i = 0; i < channels->count; i++) {
        if (r->verdicts[i] != FF_KEPT || !r->points[i].is_flux) continue;
        r->verdicts[i] = FF_NO_FLUX;
        reader->n_below_zero++;
    }
    if (reader->n_below_zero < 2) return FF_OK;
    ff_channels_keep_fluxes(channels);
    importer->flux_kind = ff_common_kind(importer->flux_kind, channels->kind);
    if (!importer->faint_path) importer->faint_path = reader->path;
    return read_row(reader, r, error);
}

/* ---- The row's star. */

/* A text that is too long is remembered as none. */
static void remember(char *memory, size_t size, const char *text) {
    size_t length = strlen(text);
    *(char *)mempcpy(memory, text, length < size ? length : 0) = '\0';
}

static ff_code admit_star(row_reader *reader, const char *id, ff_error *error) {
    ff_importer *importer = reader->importer;
    FF_TRY(ff_ids_admit(&importer->ids, reader->table, id, error));
    if (reader->mapping->joins_spellings || importer->ids.bare.count >= MAX_SPELLINGS) return FF_OK;
    const char *first;
    FF_TRY(ff_ids_first_spelling(&importer->ids, id, &first, error));
    if (strcmp(first, id) == 0 || reader->has_spellings) return FF_OK;
    reader->has_spellings = true;
    return ff_counts_add_file(&importer->warnings, reader->path, error,
                              "some ids differ only in letter case or spaces, and are taken as "
                              "different stars; --star or --merge joins them");
}

static ff_code select_star(row_reader *reader, const char *id, ff_error *error) {
    ff_ids *ids = &reader->importer->ids;
    ff_sorter *sorter = &reader->importer->sorter;
    remember(reader->id, sizeof reader->id, id);
    reader->merged_into = ff_ids_merged(ids, id);
    if (reader->merged_into) id = reader->merged_into;
    if (reader->mapping->joins_spellings) FF_TRY(ff_ids_first_spelling(ids, id, &id, error));
    bool is_new, is_new_to_run;
    if (ids->keeps_objects) {
        uint32_t object;
        char digits[FF_DIGITS_SIZE];
        FF_TRY(ff_ids_add_object(ids, id, &object, &is_new, error));
        FF_TRY(ff_sorter_select(sorter, ff_digits(object, digits), &is_new_to_run, error));
        reader->star_position = &ids->positions[object];
    } else {
        FF_TRY(ff_sorter_select(sorter, id, &is_new, error));
        reader->star_position = ff_sorter_position(sorter);
    }
    reader->n_sorted = sorter->n_points;
    return is_new ? admit_star(reader, id, error) : FF_OK;
}

static ff_code use_position(row_reader *reader, ff_position position, ff_error *error) {
    const ff_mapping *mapping = reader->mapping;
    if (isnan(position.ra_deg)) return FF_OK;
    if (isnan(reader->star_position->ra_deg)) *reader->star_position = position;
    if (!mapping->id) return FF_OK;
    if (isnan(reader->first_position.ra_deg)) {
        reader->first_position = position;
        double apart = ff_position_separation_arcsec(*reader->star_position, position);
        if (!(apart > FF_MAX(mapping->radius_arcsec, FF_DEFAULT_RADIUS_ARCSEC))) return FF_OK;
        return ff_counts_add_file(&reader->importer->warnings, reader->path, error,
                                  "it lies %.0f arcsec from an earlier file of the same star",
                                  apart);
    }
    if (!mapping->is_named_by_stem) return FF_OK;
    double arcsec = ff_position_separation_arcsec(reader->first_position, position);
    if (!(arcsec > mapping->radius_arcsec)) return FF_OK;
    return ff_table_fail(reader->table, error,
                         "this row lies %.1f arcsec from the first, so the file may hold several "
                         "stars: name their column with --id, or give --star or a wider --radius",
                         arcsec);
}

/* ---- The row's points. */

static char *append_part(char *end, const char *limit, const char *part) {
    if (end < limit) *end++ = '\t';
    while (*part && end < limit)
        *end++ = *part++;
    return end;
}

/* `object` is the row's own id if that is merged into another star, or "". */
static ff_code select_group(row_reader *reader, const char *object, double time, ff_error *error) {
    const ff_grouping *grouping = &reader->mapping->grouping;
    if (reader->has_group && grouping->n_columns + grouping->n_steps == 0 && !grouping->by_block &&
        !*object && !reader->label[reader->prefix_length])
        return FF_OK;
    char parts[LABEL_BYTES / 2], *end = parts, *limit = parts + sizeof parts - 1;
    if (*object) end = append_part(end, limit, object);
    char digits[FF_DIGITS_SIZE];
    if (grouping->by_block) end = append_part(end, limit, ff_digits(reader->table->block, digits));
    for (int i = 0; i < grouping->n_columns; i++)
        end = append_part(end, limit, ff_table_text(reader->table, grouping->columns[i]));
    for (int i = 0; i < grouping->n_steps && time >= grouping->steps[i]; i++)
        end = append_part(end, limit, "");
    *end = '\0';
    char *tail = reader->label + reader->prefix_length;
    if (reader->has_group && strcmp(tail, parts) == 0) return FF_OK;

    memcpy(tail, parts, end - parts + 1);
    reader->has_group = true;
    ff_groups *groups = &reader->importer->groups;
    ff_group group = groups->list[reader->kind];
    group.basis = grouping->basis;
    return ff_groups_add(groups, reader->label, group, &reader->group, error);
}

/* Two surveys may well have g and G, but one table seldom means two bands by them. */
static ff_code add_band(const row_reader *reader, const char *band, int *index, ff_error *error) {
    ff_counts *bands = &reader->importer->bands;
    FF_TRY(ff_check_name(reader->table, "band", band, FF_NAME_SIZE - 1, error));
    FF_TRY(ff_counts_index(bands, band, reader->path, "bands", index, error));
    for (int i = 0; i < *index; i++) {
        const char *other = ff_names_get(&bands->names, i);
        if (bands->first_path[i] == reader->path && ff_heading_equal(other, band))
            return ff_counts_add_file(&reader->importer->warnings, reader->path, error,
                                      "\"%s\" and \"%s\" are taken as two bands; --rename-bands "
                                      "makes them one",
                                      other, band);
    }
    return FF_OK;
}

static ff_code keep_point(row_reader *reader, ff_point point, const ff_channel *channel,
                          ff_error *error) {
    ff_importer *importer = reader->importer;
    const ff_channels *channels = &reader->mapping->channels;
    const char *given = ff_point_band(reader->table, channels, channel);
    known_band *known = &reader->bands[(unsigned char)*given % N_KNOWN_BANDS];
    if (strcmp(given, known->given) != 0) {
        const char *band = ff_channels_band_name(channels, given);
        known->index = (int)ff_names_find(&importer->bands.names, band);
        if (known->index < 0) FF_TRY(add_band(reader, band, &known->index, error));
        remember(known->given, sizeof known->given, given);
    }
    point.band = known->index;
    point.group = reader->group;
    importer->bands.counts[point.band]++;
    reader->n_kept++;
    double jd = reader->zero_jd + point.time;
    reader->n_undated += jd < FF_FIRST_EPHEMERIS_JD || jd > FF_LAST_EPHEMERIS_JD;
    double stored = fabs(point.time - channel->clock.offset_days);
    reader->greatest_time = FF_MAX(reader->greatest_time, stored);
    return ff_sorter_add(&importer->sorter, point, error);
}

/* A row that lacks what its column gives the others is taken to be like them. */
static void note_exposure(const row_reader *reader, double seconds) {
    float *shortest = &reader->importer->groups.list[reader->group].exposure_seconds;
    if (!(seconds > 0)) seconds = reader->mapping->exposure_column < 0 ? 0 : INFINITY;
    if (seconds < *shortest) *shortest = (float)seconds;
}

/* The star's own is looked at last, as that costs a cache miss. */
static bool lacks_position(const row_reader *reader, const row *r) {
    return isnan(r->position.ra_deg) &&
           (reader->mapping->position_columns.ra < 0 || isnan(reader->star_position->ra_deg));
}

static ff_code use_row(row_reader *reader, const row *r, ff_error *error) {
    const ff_channels *channels = &reader->mapping->channels;
    if (*r->id && !r->has_same_star) FF_TRY(select_star(reader, r->id, error));
    if (*r->id) FF_TRY(use_position(reader, r->position, error));
    for (int i = 0; i < channels->count; i++) {
        if (r->verdicts[i] != FF_KEPT) {
            reader->dropped[r->verdicts[i]]++;
            continue;
        }
        FF_TRY(select_group(reader, reader->merged_into ? r->id : "", r->points[i].time, error));
        FF_TRY(keep_point(reader, r->points[i], &channels->list[i], error));
        note_exposure(reader, r->exposure_seconds);
        reader->n_unplaced += lacks_position(reader, r);
    }
    return FF_OK;
}

static ff_code skip_row(row_reader *reader, ff_error *error) {
    ff_importer *importer = reader->importer;
    if (!importer->flags.text[FF_KEY_SKIP_BAD_ROWS]) return error->code;
    if (importer->first_bad_row.code == FF_OK) importer->first_bad_row = *error;
    reader->dropped[FF_BAD_ROW] += reader->mapping->channels.count;
    return FF_OK;
}

/* ---- The table's end. */

typedef struct {
    char text[4 * FF_NAME_SIZE];
} reason_text;

static reason_text name_reason(const row_reader *reader, int reason) {
    reason_text name;
    const ff_row_test *test = &reader->mapping->filter.tests[FF_MAX(reason - FF_N_REASONS, 0)];
    if (reason < FF_N_REASONS)
        snprintf(name.text, sizeof name, "%s", ff_reason_names[reason]);
    else
        snprintf(name.text, sizeof name, "%sfails %s%s", test->is_quality ? "flagged: " : "",
                 test->text, test->is_quality ? " (--keep-flagged keeps them)" : "");
    return name;
}

static ff_code warn_of_drops(const row_reader *reader, ff_error *error) {
    ff_counts *warnings = &reader->importer->warnings;
    int64_t n_dropped = 0;
    int commonest = 0;
    for (int reason = 0; reason < FF_COUNT(reader->dropped); reason++) {
        if (reason >= FF_N_REASONS && reader->mapping->filter.tests[reason - FF_N_REASONS].is_asked)
            continue;
        n_dropped += reader->dropped[reason];
        if (reader->dropped[reason] > reader->dropped[commonest]) commonest = reason;
    }
    if (10 * reader->dropped[FF_NO_FLUX] > reader->n_kept && reader->mapping->channels.has_fluxes)
        return ff_counts_add_file(warnings, reader->path, error,
                                  "many fluxes are not positive, and have no magnitude; "
                                  "--zero-point none keeps them all as fluxes");
    if (n_dropped <= reader->n_kept) return FF_OK;
    return ff_counts_add_file(warnings, reader->path, error,
                              "most of its points are dropped, chiefly for this reason: %s",
                              name_reason(reader, commonest).text);
}

static ff_code warn_of_coarse_times(const row_reader *reader, ff_error *error) {
    int column = reader->mapping->channels.list[0].time;
    if (reader->table->types[column] != FF_CELLS_FLOAT32 || reader->greatest_time == 0)
        return FF_OK;
    double seconds = 86400 * ldexp(1, ilogb(reader->greatest_time) - 23);
    if (seconds < 1) return FF_OK;
    return ff_counts_add_file(&reader->importer->warnings, reader->path, error,
                              "its times are stored as float32, in steps of %.3g minutes, which "
                              "blurs periods below about %.2g days",
                              seconds / 60, 10 * seconds / 86400);
}

static ff_code finish_table(const row_reader *reader, ff_error *error) {
    ff_importer *importer = reader->importer;
    importer->n_comments += reader->table->n_comments;
    importer->n_kept += reader->n_kept;
    int system = importer->groups.list[reader->kind].time_system;
    importer->time_systems.counts[system] += reader->n_kept;
    importer->n_unplaced[system] += reader->n_unplaced;
    importer->n_undated[system] += reader->n_undated;
    for (int reason = 0; reason < FF_COUNT(reader->dropped); reason++) {
        if (reader->dropped[reason] == 0) continue;
        int index;
        FF_TRY(ff_counts_index(&importer->drops, name_reason(reader, reason).text, reader->path,
                               "reasons", &index, error));
        importer->drops.counts[index] += reader->dropped[reason];
    }
    FF_TRY(warn_of_drops(reader, error));
    return warn_of_coarse_times(reader, error);
}

ff_code ff_import_rows(ff_importer *importer, ff_table *table, ff_mapping *mapping,
                       const char *path, uint32_t kind, ff_error *error) {
    row_reader reader = {importer,    table, mapping, path, .first_position = {NAN, NAN},
                         .kind = kind};
    reader.zero_jd =
        ff_time_system_zero(ff_time_system_parse(mapping->channels.list[0].clock.system.text));
    bool is_apart = mapping->grouping.by_file || mapping->grouping.by_block;
    reader.prefix_length = snprintf(reader.label, sizeof reader.label, "%u %lld", kind,
                                    is_apart ? (long long)importer->n_tables : 0);
    for (;;) {
        row r;
        bool more;
        ff_code code = ff_table_next(table, &more, error);
        if (code != FF_OK && !table->row_refused) return code;
        if (!more) return finish_table(&reader, error);
        if (code == FF_OK) code = read_any_row(&reader, &r, error);
        FF_TRY(code == FF_OK ? use_row(&reader, &r, error) : skip_row(&reader, error));
    }
}
