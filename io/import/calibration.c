#include "io/import/calibration.h"

#include <math.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/base/util.h"
#include "core/tables/headings.h"
#include "io/import/sample.h"
#include "io/table/number.h"

/* Beyond this, the nearest star of ZTF's reference image is another. It is ALeRCE's limit. */
#define REFERENCE_ARCSEC 1.4
/* Normalised fluxes have a median within this factor of 1. No star of TESS or Kepler is as faint in
 * electrons a second. */
#define NORMALISED_FACTOR 2.0

/* The size of a unit: in microjanskys, or as a part of the star's mean flux. The other is 0. */
typedef struct {
    ff_unit stated;
    double microjanskys, part;
} flux_unit;

static ff_code find_flux_unit(const ff_finder *finder, int column, flux_unit *unit,
                              ff_error *error) {
    FF_TRY(ff_find_unit_name(finder, column, &unit->stated, error));
    const char *name = unit->stated.name.text, *heading = finder->table->headings[column];
    bool is_in_heading = !*name && !unit->stated.is_flag;
    double (*size)(const char *, const char *) =
        is_in_heading ? ff_heading_unit_scale : ff_unit_scale;
    double microjanskys = size("flux", is_in_heading ? heading : name);
    double part = size("relative", is_in_heading ? heading : name);
    unit->microjanskys = fmax(microjanskys, 0);
    unit->part = fmax(part, 0);
    if (!isnan(ff_unit_scale("mag", name)))
        return ff_fail(error, FF_BAD_INPUT,
                       "column \"%.80s\" is in magnitudes, not fluxes: name the magnitudes with "
                       "--mag and their errors with --mag-err",
                       heading);
    /* Any other unit of the table's own is one of counts. */
    if (!unit->stated.is_flag || !*name || !isnan(microjanskys) || !isnan(part)) return FF_OK;
    return ff_refuse_unit(finder, column, &unit->stated, "counts", error);
}

/* The errors' unit over the fluxes'. */
static ff_code find_error_ratio(const ff_finder *finder, int column, const flux_unit *of_flux,
                                double *ratio, ff_error *error) {
    flux_unit own;
    *ratio = 1;
    if (column < 0) return FF_OK;
    FF_TRY(find_flux_unit(finder, column, &own, error));
    bool is_counts = own.microjanskys + own.part == 0;
    if (own.microjanskys > 0 && of_flux->microjanskys > 0)
        *ratio = own.microjanskys / of_flux->microjanskys;
    else if (own.part > 0 && of_flux->microjanskys == 0 &&
             (of_flux->part > 0 || !of_flux->stated.name.text[0]))
        *ratio = own.part / (of_flux->part > 0 ? of_flux->part : 1);
    else if (is_counts ? own.stated.name.text[0] && of_flux->microjanskys + of_flux->part > 0
                       : of_flux->stated.name.text[0] != '\0')
        return ff_fail(error, FF_BAD_INPUT,
                       "the errors' unit \"%s\" does not go with the fluxes' \"%s\": if it is the "
                       "same, give --units '%d=%s'",
                       own.stated.name.text, of_flux->stated.name.text, column + 1,
                       of_flux->microjanskys + of_flux->part > 0 ? of_flux->stated.name.text
                                                                 : "counts");
    return FF_OK;
}

/* From "A|B": the first number, or name of a column or a keyword that the table has. */
static void find_stated_zero_point(ff_calibration *c, const ff_table *table, const char *choices) {
    for (ff_name name; ff_next_choice(&choices, &name);) {
        char mark;
        if (ff_parse_decimal(name.text, &c->zero_point, &mark) && mark != ',') return;
        c->zero_point_column = ff_table_find(table, name.text);
        c->zero_point = c->zero_point_column < 0 ? ff_find_keyword_number(table, name.text) : NAN;
        if (c->zero_point_column >= 0 || !isnan(c->zero_point)) return;
    }
}

static ff_code find_usual_zero_point(ff_calibration *c, const ff_finder *finder, ff_error *error) {
    const ff_table *table = finder->table;
    ff_column_list usual;
    FF_TRY(ff_find_usual(finder, FF_KEY_ZERO_POINT, "zero_point", &usual, error));
    if (usual.count > 0) c->zero_point_column = usual.index[0];
    for (int i = 0; i < table->n_keywords && usual.count == 0 && isnan(c->zero_point); i++)
        if (ff_heading_has_role("zero_point", table->keywords[i]))
            c->zero_point = ff_find_keyword_number(table, table->keywords[i]);
    return FF_OK;
}

/* From a list of COLUMN=KIND, in which a bare kind is that of the preset's own column. */
static ff_code find_kind(ff_calibration *c, const ff_finder *finder, int column, ff_error *error) {
    ff_items kinds;
    FF_TRY(ff_recipe_items(&finder->recipe, FF_KEY_KIND, &kinds, error));
    for (int i = 0; i < kinds.count; i++) {
        char *kind = kinds.items[i];
        const char *name = strchr(kind, '=') ? strsep(&kind, "=") : NULL;
        if (name ? ff_table_find(finder->table, name) == column : !finder->flags->text[FF_KEY_FLUX])
            c->kind = strcmp(kind, "total") == 0 ? FF_FLUX_TOTAL : FF_FLUX_DIFFERENCE;
    }
    return FF_OK;
}

/* Fluxes relative to the star's mean lie about 1, or about 0 if that was taken away. They have
 * magnitudes only if a keyword gives the star's. */
static void take_as_relative(ff_calibration *c, const ff_finder *finder, double part,
                             double median) {
    c->scale = part;
    if (fabs(median * part) < 1 / NORMALISED_FACTOR) c->level = 1 / part;
    c->zero_point = ff_find_keyword_number(finder->table, finder->recipe.text[FF_KEY_MAGNITUDE]);
    c->kind = FF_FLUX_TOTAL;
}

/* A mission's zero point is for electrons a second, but its pipelines and their users normalise. */
static void check_mission_counts(ff_calibration *c, const ff_finder *finder, int column,
                                 const flux_unit *unit) {
    double median = ff_sample_median(finder->table, column), is_normalised = 0;
    const char *said = ff_table_keyword(finder->table, "NORMALIZED");
    if (said) ff_parse_truth(said, &is_normalised);
    if (median >= 1 / NORMALISED_FACTOR && median <= NORMALISED_FACTOR) {
        take_as_relative(c, finder, 1, median);
    } else if (!unit->stated.name.text[0] && (median < 1 || is_normalised)) {
        c->zero_point = NAN;
        if (median < 1) c->kind = FF_FLUX_DIFFERENCE;
    }
}

/* K2SC gives the star's own trend and the spacecraft's. Its files at MAST have both taken out of
 * the flux, and those that its code writes have neither. The least scatter tells which it is. */
static ff_code find_trend(ff_calibration *c, const ff_finder *finder, int column, ff_error *error) {
    ff_items names;
    FF_TRY(ff_recipe_items(&finder->recipe, FF_KEY_TRENDS, &names, error));
    if (names.count != 2) return FF_OK;
    ff_table *table = finder->table;
    int trends[] = {ff_find_any(table, names.items[0]), ff_find_any(table, names.items[1])};
    double(*values)[FF_SAMPLE_ROWS] = calloc(3, sizeof *values), least = INFINITY;
    if (!values) return ff_no_memory(error);
    double *flux = values[0], *trend = values[1], *rest = values[2];
    int n_rows = ff_sample_numbers(table, column, flux), n_held = 1;
    for (int n_taken = 0; n_taken <= 2; n_taken++) {
        if (n_taken > 0) ff_sample_numbers(table, trends[n_taken - 1], trend);
        int n = 0;
        for (int i = 0; i < n_rows; i++)
            if (isfinite(flux[i] -= trend[i])) rest[n++] = flux[i];
        if (n == 0) break;
        double median = ff_median(rest, n);
        for (int i = 0; i < n; i++)
            rest[i] -= median;
        double scatter = ff_robust_scatter(rest, n);
        if (scatter < least) n_held = n_taken;
        least = fmin(least, scatter);
    }
    free(values);
    if (n_held == 1) return FF_OK;
    c->trend_column = trends[n_held == 2];
    c->trend_sign = n_held == 2 ? -1 : 1;
    if (c->trend_column >= 0) c->level -= c->trend_sign * ff_sample_median(table, c->trend_column);
    return FF_OK;
}

/* A transient has no star in the reference image, and its fluxes stay differences. */
static ff_code find_reference(ff_calibration *c, const ff_finder *finder, ff_error *error) {
    ff_items names;
    FF_TRY(ff_recipe_items(&finder->recipe, FF_KEY_REFERENCE, &names, error));
    if (names.count != 2) return FF_OK;
    ff_table *table = finder->table;
    int magnitude = ff_find_any(table, names.items[0]), arcsec = ff_find_any(table, names.items[1]);
    if (!(ff_sample_median(table, magnitude) > 0) ||
        fabs(ff_sample_median(table, arcsec)) > REFERENCE_ARCSEC)
        return FF_OK;
    c->reference_column = magnitude;
    c->kind = FF_FLUX_TOTAL;
    return FF_OK;
}

/* The user's zero point speaks of the table's own numbers. Any other yields to their unit. */
static ff_code find_zero_point(ff_calibration *c, const ff_finder *finder, int column,
                               const flux_unit *unit, ff_error *error) {
    const char *stated = finder->recipe.text[FF_KEY_ZERO_POINT];
    bool is_none = ff_recipe_is_none(&finder->recipe, FF_KEY_ZERO_POINT);
    if (finder->flags->text[FF_KEY_ZERO_POINT] && !is_none) {
        find_stated_zero_point(c, finder->table, stated);
        if (c->zero_point_column >= 0 || isfinite(c->zero_point)) return FF_OK;
        return ff_fail(
            error, FF_BAD_INPUT,
            "--zero-point takes a number, none, or a column or keyword of the table, not "
            "\"%s\"",
            stated);
    }
    c->is_calibrated = unit->microjanskys > 0;
    if (c->is_calibrated) c->scale = unit->microjanskys;
    if (c->is_calibrated || is_none) return FF_OK;
    if (unit->part > 0) {
        take_as_relative(c, finder, unit->part, ff_sample_median(finder->table, column));
        return FF_OK;
    }
    if (!stated) return find_usual_zero_point(c, finder, error);
    find_stated_zero_point(c, finder->table, stated);
    if (finder->recipe.text[FF_KEY_MAGNITUDE]) check_mission_counts(c, finder, column, unit);
    return FF_OK;
}

ff_calibration ff_no_calibration(void) {
    return (ff_calibration){.scale = 1,
                            .error_scale = 1,
                            .trend_column = -1,
                            .zero_point_column = -1,
                            .reference_column = -1,
                            .zero_point = NAN};
}

void ff_calibration_keep_fluxes(ff_calibration *c) {
    if (isnan(c->zero_point)) return;
    double microjanskys = pow(10, 0.4 * (FF_MICROJANSKY_MAG - c->zero_point));
    c->scale *= microjanskys;
    c->error_scale *= microjanskys;
    c->zero_point = NAN;
}

ff_code ff_calibration_find(ff_calibration *c, const ff_finder *finder, int flux_column,
                            int error_column, ff_error *error) {
    *c = ff_no_calibration();
    flux_unit unit;
    FF_TRY(find_flux_unit(finder, flux_column, &unit, error));
    FF_TRY(find_error_ratio(finder, error_column, &unit, &c->error_scale, error));
    FF_TRY(find_kind(c, finder, flux_column, error));
    FF_TRY(find_zero_point(c, finder, flux_column, &unit, error));
    FF_TRY(find_trend(c, finder, flux_column, error));
    c->is_calibrated |= c->zero_point_column >= 0 || !isnan(c->zero_point);

    /* Magnitudes would lose the negative half of differences, and a faint star's minima. */
    if (!isnan(c->zero_point) && c->kind == FF_FLUX_AUTO &&
        ff_sample_has_differences(finder->table, flux_column, error_column))
        c->kind = FF_FLUX_DIFFERENCE;
    bool is_asked = finder->recipe.text[FF_KEY_ZERO_POINT] || finder->recipe.text[FF_KEY_MAGNITUDE];
    c->error_scale *= c->scale;
    if (c->kind == FF_FLUX_DIFFERENCE || !is_asked ||
        (!isnan(c->zero_point) && ff_sample_is_faint(finder->table, flux_column, error_column)))
        ff_calibration_keep_fluxes(c);
    return c->is_calibrated ? find_reference(c, finder, error) : FF_OK;
}
