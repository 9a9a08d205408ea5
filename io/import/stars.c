#include "io/import/stars.h"

#include <math.h>
#include <string.h>

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/util.h"
#include "io/import/barycentre.h"
#include "io/import/points.h"

/* 270 years: longer than any record of a star, far shorter than from MJD to JD. */
static const double MAX_SPAN_DAYS = 1e5;

typedef struct {
    ff_importer *importer;
    const ff_outline *outline;
    ff_star_sink sink;
    ff_barycentre barycentre;
    ff_buffer groups;
    /* The star in hand; there is none while its key is "". */
    char key[FF_MAX_ID_BYTES + 1];
    ff_imported_star star;
    double first_time, last_time;
    bool changes_times;
} star_maker;

/* A band's amplitude needs all of its points to be totals. */
static ff_code check_kinds(const star_maker *maker, ff_error *error) {
    enum { TOTALS = 1, DIFFERENCES = 2 };
    ff_importer *importer = maker->importer;
    const uint32_t *points = maker->groups.data;
    uint8_t kinds[FF_MAX_SURVEY_BANDS] = {0};
    for (int64_t i = 0; i < maker->star.n_points; i++) {
        uint8_t band = (uint8_t)points[i];
        kinds[band] |= importer->groups.list[points[i] >> 8].is_difference ? DIFFERENCES : TOTALS;
        if (kinds[band] == (TOTALS | DIFFERENCES))
            return ff_counts_add_file(
                &importer->warnings, importer->difference_path, error,
                "a star has both these differences and totals in band %s, which then gives no "
                "amplitude or mean magnitude: import the totals alone for those",
                ff_names_get(&importer->bands.names, band));
    }
    return FF_OK;
}

static ff_code number_groups(star_maker *maker, ff_error *error) {
    ff_groups *groups = &maker->importer->groups;
    uint32_t *points = maker->groups.data;
    bool is_mixed = maker->outline->flux.kind == FF_FLUX_MIXED;
    if (is_mixed) FF_TRY(check_kinds(maker, error));
    if (!ff_recipe_is_none(&maker->importer->flags, FF_KEY_GROUP)) {
        ff_groups_number(groups, points, maker->star.n_points, is_mixed);
        return FF_OK;
    }
    for (int64_t i = 0; i < maker->star.n_points; i++)
        points[i] = -(uint32_t)groups->list[points[i] >> 8].is_difference;
    return FF_OK;
}

static ff_code end_star(star_maker *maker, ff_error *error) {
    ff_imported_star *star = &maker->star;
    ff_importer *importer = maker->importer;
    if (!maker->key[0]) return FF_OK;
    importer->n_empty_stars += star->n_points == 0;
    if (star->n_points == 0 && !importer->ids.keeps_objects) return FF_OK;
    if (maker->last_time - maker->first_time > MAX_SPAN_DAYS &&
        !importer->flags.text[FF_KEY_SKIP_BAD_ROWS])
        return ff_fail(error, FF_BAD_INPUT,
                       "star %s has times from %.10g to %.10g, so in two time systems, such as MJD "
                       "and JD, or in other units than days (see --units)",
                       star->id, maker->first_time, maker->last_time);
    if (maker->outline->has_groups) FF_TRY(number_groups(maker, error));
    star->groups = maker->groups.data;
    if (star->exposure_seconds == 0 || isinf(star->exposure_seconds)) star->exposure_seconds = NAN;
    importer->n_stars++;
    return maker->sink.star(maker->sink.context, star, error);
}

static void start_star(star_maker *maker, const char *key) {
    memcpy(maker->key, key, strlen(key) + 1);
    maker->star = (ff_imported_star){.id = ff_import_star_id(maker->importer, maker->key),
                                     .time_system = "",
                                     .position = ff_import_star_position(maker->importer, key),
                                     .exposure_seconds = INFINITY};
    maker->first_time = INFINITY;
    maker->last_time = -INFINITY;
}

/* At a star's first point. */
static void settle_times(star_maker *maker, int system) {
    const ff_outline *outline = maker->outline;
    const char *new_name = outline->new_names[system].text;
    maker->changes_times =
        *new_name || (outline->change && outline->change != FF_TIMES_TO_BARYCENTRE);
    maker->star.time_system = *new_name ? new_name : ff_import_system_name(maker->importer, system);
}

static ff_code change_time(star_maker *maker, int index, double *time, ff_error *error) {
    const ff_outline *outline = maker->outline;
    ff_time_system system = outline->systems[index];
    double given = *time;
    if (outline->change == FF_TIMES_TO_ONE_ORIGIN) {
        *time += ff_time_system_zero(system);
        return FF_OK;
    }
    if (outline->change == FF_TIMES_TO_BARYCENTRE) {
        /* A time from before 1900 is too rough for the shift to matter. */
        double shift = ff_barycentre_shift_days(&maker->barycentre, system, given);
        if (!isnan(shift)) *time += shift;
        return FF_OK;
    }
    if (system.place != FF_AT_BARYCENTRE && isnan(maker->star.position.ra_deg))
        return ff_fail(error, FF_BAD_INPUT,
                       "%s%sbringing star %s to BJD_TDB needs ra and dec: give --position RA,DEC%s",
                       outline->why_changed, outline->why_changed[0] ? "; " : "", maker->star.id,
                       outline->why_changed[0] ? ", or --time-system if they are the same" : "");
    *time = ff_barycentre_time(&maker->barycentre, system, given);
    if (!isnan(*time)) return FF_OK;
    return ff_fail(error, FF_BAD_INPUT,
                   "the time %.10g of star %s is not %s between 1900 and 2100, as %s says: give "
                   "its origin in the column's name or with --time-system, as in HJD-2450000",
                   given, maker->star.id, ff_import_system_name(maker->importer, index),
                   maker->importer->time_systems.first_path[index]);
}

static ff_code take_piece(void *context, const ff_piece *piece, ff_error *error) {
    star_maker *maker = context;
    const ff_outline *outline = maker->outline;
    ff_imported_star *star = &maker->star;
    if (strcmp(piece->id, maker->key) != 0) {
        FF_TRY(end_star(maker, error));
        start_star(maker, piece->id);
    }
    if (isnan(star->position.ra_deg)) star->position = piece->position;
    if (piece->n_points == 0) return FF_OK;
    const ff_group *list = maker->importer->groups.list;
    if (star->n_points == 0) settle_times(maker, list[piece->points[0].group].time_system);
    if (maker->changes_times && outline->change != FF_TIMES_TO_ONE_ORIGIN)
        FF_TRY(ff_barycentre_aim(&maker->barycentre, star->position, error));
    uint32_t *groups = NULL;
    if (outline->has_groups) {
        groups = FF_RESERVE(&maker->groups, uint32_t, star->n_points + piece->n_points);
        if (!groups) return ff_no_memory(error);
    }

    ff_point_block block;
    for (int i = 0; i < piece->n_points; i++) {
        ff_point point = piece->points[i];
        const ff_group *group = &list[point.group];
        if (maker->changes_times)
            FF_TRY(change_time(maker, group->time_system, &point.time, error));
        if (outline->is_flux && !point.is_flux) ff_point_to_flux(&point);
        if (groups) groups[star->n_points + i] = (uint32_t)point.group << 8 | point.band;
        maker->first_time = FF_MIN(maker->first_time, point.time);
        maker->last_time = FF_MAX(maker->last_time, point.time);
        star->exposure_seconds = FF_MIN(star->exposure_seconds, group->exposure_seconds);
        block.time[i] = point.time;
        block.value[i] = point.value;
        block.value_err[i] = point.value_err;
        block.band[i] = point.band;
    }
    block.count = piece->n_points;
    star->n_points += piece->n_points;
    return maker->sink.points(maker->sink.context, &block, error);
}

ff_code ff_import_stars(ff_importer *importer, const ff_outline *outline, ff_star_sink sink,
                        ff_error *error) {
    star_maker maker = {importer, outline, .sink = sink};
    ff_code code = ff_sorter_pass(&importer->sorter, take_piece, &maker, error);
    if (code == FF_OK) code = end_star(&maker, error);
    ff_barycentre_free(&maker.barycentre);
    free(maker.groups.data);
    return code;
}
