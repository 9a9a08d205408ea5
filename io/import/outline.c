#include "io/import/outline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"

/* A pass over the stars, to learn whether any has two groups in a band, two time systems, or no
 * position. */
typedef struct {
    const ff_importer *importer;
    ff_outline *outline;
    bool may_mix_systems, counts_places;
    int64_t n_placed[FF_MAX_TALLIES], n_unplaced[FF_MAX_TALLIES]; /* stars, by time system */
    ff_position position;
    char key[FF_MAX_ID_BYTES + 1];
    int time_system;                      /* of the star's first point, or -1 */
    uint32_t groups[FF_MAX_SURVEY_BANDS]; /* of each band's first point, plus 1 */
} census;

const char *ff_import_system_name(const ff_importer *importer, int index) {
    const char *name = ff_names_get(&importer->time_systems.names, index);
    return *name ? name : "unknown";
}

const char *ff_import_star_id(const ff_importer *importer, const char *key) {
    const ff_ids *ids = &importer->ids;
    return ids->keeps_objects ? ff_names_get(&ids->objects, strtoul(key, NULL, 10)) : key;
}

ff_position ff_import_star_position(const ff_importer *importer, const char *key) {
    const ff_ids *ids = &importer->ids;
    return ids->keeps_objects ? ids->positions[strtoul(key, NULL, 10)] : (ff_position){NAN, NAN};
}

static void note_systems(const census *c, int other) {
    const ff_importer *importer = c->importer;
    const char *const *paths = importer->time_systems.first_path;
    snprintf(c->outline->why_changed, sizeof c->outline->why_changed,
             "star %.80s has two time systems, %s (as in %.150s) and %s (as in %.150s)",
             ff_import_star_id(importer, c->key), ff_import_system_name(importer, c->time_system),
             paths[c->time_system], ff_import_system_name(importer, other), paths[other]);
}

static ff_code count_piece(void *context, const ff_piece *piece, ff_error *error) {
    (void)error;
    census *c = context;
    ff_outline *outline = c->outline;
    if (strcmp(piece->id, c->key) != 0) {
        snprintf(c->key, sizeof c->key, "%s", piece->id);
        memset(c->groups, 0, c->importer->bands.names.count * sizeof *c->groups);
        c->time_system = -1;
        c->position = ff_import_star_position(c->importer, c->key);
    }
    if (isnan(c->position.ra_deg)) c->position = piece->position;
    for (const ff_point *point = piece->points; point < piece->points + piece->n_points; point++) {
        int system = c->importer->groups.list[point->group].time_system;
        if (c->time_system < 0) {
            c->time_system = system;
            (isnan(c->position.ra_deg) ? c->n_unplaced : c->n_placed)[system]++;
        }
        if (system != c->time_system && !outline->why_changed[0]) note_systems(c, system);
        if (!c->groups[point->band]) c->groups[point->band] = point->group + 1u;
        outline->has_groups |= c->groups[point->band] != point->group + 1u;
    }
    bool is_settled = outline->has_groups && (outline->why_changed[0] || !c->may_mix_systems);
    return is_settled && !c->counts_places ? FF_STOPPED : FF_OK;
}

/* Times that differ only in their origin need no position. */
static ff_code choose_change(ff_outline *outline, const ff_importer *importer, ff_error *error) {
    const ff_counts *systems = &importer->time_systems;
    const char *why = outline->why_changed;
    ff_time_system common = {0};
    bool share_frame = true;
    for (uint32_t i = 0; i < systems->names.count; i++) {
        if (systems->counts[i] == 0) continue;
        ff_time_system system = outline->systems[i];
        if (!system.is_known)
            return ff_fail(error, FF_BAD_INPUT,
                           "%s%sthe times of %s cannot be brought to BJD_TDB, as their system is "
                           "%s: give a time system such as MJD, MJD_TAI or HJD-2450000 with "
                           "--default-time-system, or for all files with --time-system",
                           why, *why ? "; " : "", systems->first_path[i],
                           ff_import_system_name(importer, (int)i));
        if (!common.is_known) common = (ff_time_system){true, false, system.place, system.scale, 0};
        share_frame &= system.place == common.place &&
                       ff_time_system_scale(system) == ff_time_system_scale(common);
    }
    bool shifts = share_frame && common.place != FF_AT_BARYCENTRE && !importer->has_positions &&
                  !importer->flags.text[FF_KEY_BJD_TDB];
    outline->change = shifts ? FF_TIMES_TO_ONE_ORIGIN : FF_TIMES_TO_BJD_TDB;
    outline->time_system = shifts ? ff_time_system_name(common) : (ff_name){"BJD_TDB"};
    outline->has_several_systems = false;
    return FF_OK;
}

static void note_system(ff_outline *outline, const char *name, int *n_systems) {
    if (*n_systems > 0 && strcmp(name, outline->time_system.text) == 0) return;
    outline->has_several_systems = ++*n_systems > 1;
    snprintf(outline->time_system.text, FF_NAME_SIZE, "%s", *n_systems > 1 ? "mixed" : name);
}

/* Times that lie outside the ephemeris have lost their origin. */
static bool is_dated(const ff_importer *importer, uint32_t system) {
    return 2 * importer->n_undated[system] < importer->time_systems.counts[system];
}

static bool can_all_be_bjd(const census *c) {
    const ff_importer *importer = c->importer;
    for (uint32_t i = 0; i < importer->time_systems.names.count; i++) {
        ff_time_system system = c->outline->systems[i];
        if (importer->time_systems.counts[i] == 0) continue;
        if (!system.is_known || importer->n_undated[i] > 0) return false;
        if (system.place == FF_AT_EARTH && !ff_time_system_is_at_observatory(system)) return false;
        if (system.place != FF_AT_BARYCENTRE && c->n_unplaced[i] > 0) return false;
    }
    return true;
}

/* A survey has one system, so where some stars lack a position, the rest are left to the fit. */
static ff_code choose_barycentre(const census *c, ff_importer *importer, ff_error *error) {
    ff_outline *outline = c->outline;
    const ff_counts *systems = &importer->time_systems;
    int n_systems = 0;
    for (uint32_t i = 0; i < systems->names.count; i++) {
        if (systems->counts[i] == 0) continue;
        ff_name name;
        snprintf(name.text, sizeof name.text, "%s", ff_names_get(&systems->names, i));
        ff_time_system system = outline->systems[i];
        bool should_go = ff_time_system_is_at_observatory(system) && c->n_placed[i] > 0;
        if (should_go && !is_dated(importer, i)) {
            FF_TRY(ff_counts_add_file(&importer->warnings, systems->first_path[i], error,
                                      "its times are not %s between 1900 and 2100, so they are not "
                                      "brought to the barycentre: give their origin, as in "
                                      "--time-system JD-2450000",
                                      name.text));
        } else if (should_go && c->n_unplaced[i] > 0) {
            outline->n_unplaced_stars += c->n_unplaced[i];
        } else if (should_go) {
            outline->change = FF_TIMES_TO_BARYCENTRE;
            name = outline->new_names[i] =
                ff_time_system_name(ff_time_system_at_barycentre(system));
        }
        note_system(outline, name.text, &n_systems);
    }
    return FF_OK;
}

static ff_code take_census(census *c, ff_importer *importer, ff_error *error) {
    for (uint32_t i = 0; i < importer->time_systems.names.count; i++)
        c->counts_places |=
            importer->to_barycentre && importer->has_positions && importer->n_unplaced[i] > 0;
    if (c->counts_places || importer->groups.labels.count - importer->groups.n_kinds > 1) {
        ff_code code = ff_sorter_pass(&importer->sorter, count_piece, c, error);
        if (code != FF_OK && code != FF_STOPPED) return code;
    }
    for (int i = 0; i < FF_MAX_TALLIES && !c->counts_places; i++) { /* all have one, or none */
        c->n_placed[i] = importer->has_positions;
        c->n_unplaced[i] = !importer->has_positions;
    }
    return FF_OK;
}

ff_code ff_outline_settle(ff_outline *outline, ff_importer *importer, ff_error *error) {
    *outline = (ff_outline){
        .is_flux = importer->flux_path || importer->faint_path,
        .has_errors = importer->errors_path != NULL,
        .flux = {importer->flux_kind, true, importer->raw_flux_path ? NAN : FF_MICROJANSKY_MAG}};
    if (importer->difference_path && importer->total_path) outline->flux.kind = FF_FLUX_MIXED;
    const ff_counts *systems = &importer->time_systems;
    int n_systems = 0;
    for (uint32_t i = 0; i < systems->names.count; i++) {
        const char *name = ff_names_get(&systems->names, i);
        outline->systems[i] = ff_time_system_parse(name);
        if (systems->counts[i] > 0) note_system(outline, name, &n_systems);
    }

    census c = {importer, outline, .may_mix_systems = n_systems > 1};
    FF_TRY(take_census(&c, importer, error));
    outline->has_groups &= !ff_recipe_is_none(&importer->flags, FF_KEY_GROUP);
    outline->has_groups |= outline->flux.kind == FF_FLUX_MIXED;
    if (outline->why_changed[0] || importer->flags.text[FF_KEY_BJD_TDB] ||
        (importer->to_barycentre && n_systems > 1 && can_all_be_bjd(&c)))
        return choose_change(outline, importer, error);
    if (importer->to_barycentre) FF_TRY(choose_barycentre(&c, importer, error));
    if (!outline->has_several_systems) return FF_OK;
    return ff_counts_add_file(&importer->warnings, systems->first_path[0], error,
                              "the stars' times are in several systems, and /meta/time_system has "
                              "each one's. They become one where all have a position and a known "
                              "system");
}
