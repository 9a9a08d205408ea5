#include "io/import/channels.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/base/error.h"
#include "core/tables/headings.h"
#include "io/table/number.h"

typedef struct {
    ff_column_list times, values, errors, snrs, flags;
} found_columns;

/* With nothing better, an empty column makes the report say why no point is left. */
static bool take_empty(ff_column_list *list, int empty) {
    if (list->count == 0 && empty >= 0) *list = (ff_column_list){1, {empty}, -1};
    return list->count > 0;
}

/* Journals name a column of magnitudes after its band, as in Vmag. Where there are several, those
 * without errors are limits, colours or a catalogue's. */
static ff_code find_banded_magnitudes(ff_channels *channels, const ff_finder *finder,
                                      ff_column_list *values, ff_error *error) {
    ff_table *table = finder->table;
    ff_items bands = {0};
    for (int i = 0; i < table->n_columns && bands.count < FF_MAX_ITEMS; i++) {
        const char *heading = table->headings[i];
        int of_error;
        if (fnmatch("[A-Z]?([A-Z0-9'])?(_)mag", heading, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
            continue;
        FF_TRY(ff_find_error_of(table, i, &of_error, error));
        if (of_error < 0) continue;
        int length = (int)strlen(heading) - 3;
        char *name = bands.items[bands.count] = bands.text + 4 * (size_t)bands.count;
        snprintf(name, 4, "%.*s", length - (heading[length - 1] == '_'), heading);
        values->index[bands.count++] = i;
    }
    values->count = bands.count;
    int band_column;
    FF_TRY(ff_find_column(finder, FF_KEY_BAND, "band", &band_column, error));
    if (band_column >= 0 && bands.count > 1) values->count = 0;
    ff_items *names = &channels->band_names;
    if (band_column >= 0 || names->count > 0) return FF_OK;
    *names = bands;
    for (int i = 0; i < names->count; i++)
        names->items[i] = names->text + (bands.items[i] - bands.text);
    return FF_OK;
}

static ff_code find_values(ff_channels *channels, const ff_finder *finder, ff_column_list *values,
                           ff_error *error) {
    const ff_recipe *recipe = &finder->recipe;
    bool names_flux = recipe->text[FF_KEY_FLUX] && !ff_recipe_is_none(recipe, FF_KEY_FLUX);
    if (names_flux && recipe->text[FF_KEY_MAG] && !ff_recipe_is_none(recipe, FF_KEY_MAG))
        return ff_fail(error, FF_BAD_INPUT, "give --mag or --flux, not both");
    *values = (ff_column_list){.empty = -1};
    if (!names_flux) FF_TRY(ff_find_columns(finder, FF_KEY_MAG, "mag", values, error));
    if (values->count > 0) return FF_OK;
    int empty_mag = values->empty;
    FF_TRY(ff_find_columns(finder, FF_KEY_FLUX, "flux", values, error));
    channels->has_fluxes = take_empty(values, values->empty);
    if (take_empty(values, empty_mag)) return FF_OK;
    if (!names_flux && !ff_recipe_is_none(recipe, FF_KEY_MAG))
        FF_TRY(find_banded_magnitudes(channels, finder, values, error));
    if (values->count > 0) return FF_OK;
    return ff_refuse_absent(finder->table, "of magnitudes or fluxes",
                            "name it with --mag or --flux", error);
}

static ff_code find_errors(const ff_finder *finder, bool of_fluxes, found_columns *found,
                           ff_error *error) {
    ff_column_list *errors = &found->errors, rivals;
    ff_key key = of_fluxes ? FF_KEY_FLUX_ERR : FF_KEY_MAG_ERR;
    FF_TRY(ff_find_columns(finder, key, NULL, errors, error));
    if (errors->count > 0 || ff_recipe_is_none(&finder->recipe, key) || found->snrs.count > 0)
        return FF_OK;

    bool has_all = true;
    for (int i = 0; i < found->values.count && has_all; i++) {
        int value = found->values.index[i];
        errors->index[i] = -1;
        if (value >= 0) FF_TRY(ff_find_error_of(finder->table, value, &errors->index[i], error));
        has_all = value < 0 || errors->index[i] >= 0;
    }
    errors->count = has_all ? found->values.count : 0;
    if (has_all || found->values.count > 1) return FF_OK;
    FF_TRY(ff_find_usual(finder, key, of_fluxes ? "flux_err" : "mag_err", errors, error));
    if (errors->count > 0) return FF_OK;

    FF_TRY(ff_find_usual(finder, key, "error", errors, error));
    if (errors->count == 0) return FF_OK;
    FF_TRY(ff_find_usual(finder, key, of_fluxes ? "mag" : "flux", &rivals, error));
    if (rivals.count == 0) return FF_OK;
    return ff_fail(
        error, FF_BAD_INPUT,
        "column \"%s\" is ambiguous, as it could be the error of the magnitudes or of the "
        "fluxes: give --%s with its name, or with none",
        finder->table->headings[errors->index[0]], ff_keys[key].name);
}

static ff_code find_all(ff_channels *channels, const ff_finder *finder, found_columns *found,
                        ff_error *error) {
    FF_TRY(ff_find_columns(finder, FF_KEY_TIME, "time", &found->times, error));
    if (!take_empty(&found->times, found->times.empty))
        return ff_refuse_absent(finder->table, "of times",
                                ff_find_any(finder->table, "*?.jd1") < 0
                                    ? "name it with --time"
                                    : "foldfit-survey reads astropy's times of two parts",
                                error);
    FF_TRY(find_values(channels, finder, &found->values, error));
    FF_TRY(ff_find_columns(finder, FF_KEY_SNR, NULL, &found->snrs, error));
    FF_TRY(ff_find_columns(finder, FF_KEY_FLAG, NULL, &found->flags, error));
    if (finder->recipe.text[FF_KEY_FLAG] && !finder->flags->text[FF_KEY_FLAG] &&
        found->values.count == 1) { /* whichever of a preset's fluxes is read has its own */
        int own = ff_find_beside(finder->table, found->values.index[0], "", "_flag");
        if (own >= 0) found->flags = (ff_column_list){1, {own}, -1};
    }
    if (finder->recipe.text[FF_KEY_KEEP_FLAGGED]) found->flags.count = 0;
    FF_TRY(find_errors(finder, channels->has_fluxes, found, error));
    int n = found->values.count, n_times = found->times.count, n_errors = found->errors.count;
    if ((n_times != 1 && n_times != n) || (n_errors != 0 && n_errors != n))
        return ff_fail(error, FF_BAD_INPUT,
                       "%d columns of values do not go with %d of times and %d of errors", n,
                       n_times, n_errors);
    if ((found->snrs.count != 0 && found->snrs.count != n) ||
        (found->flags.count > 1 && found->flags.count != n))
        return ff_fail(error, FF_BAD_INPUT, "--snr and --flag need a column for each of %d values",
                       n);
    return FF_OK;
}

static int item(const ff_column_list *list, int i) {
    return list->count == 0 ? -1 : list->index[list->count == 1 ? 0 : i];
}

static ff_code calibrate(ff_channels *channels, const ff_finder *finder, ff_channel *channel,
                         ff_error *error) {
    ff_calibration *c = &channel->calibration;
    if (channels->has_fluxes)
        return ff_calibration_find(c, finder, channel->value, channel->value_err, error);
    *c = ff_no_calibration();
    c->is_calibrated = true;
    if (channels->sign_column >= 0)
        FF_TRY(ff_find_column(finder, FF_KEY_REFERENCE, NULL, &c->reference_column, error));
    bool are_differences = channels->sign_column >= 0 && c->reference_column < 0;
    c->kind = are_differences ? FF_FLUX_DIFFERENCE : FF_FLUX_TOTAL;
    FF_TRY(ff_find_unit(finder, channel->value, "mag", &c->scale, error));
    c->error_scale = c->scale;
    if (channel->value_err < 0) return FF_OK;
    return ff_find_unit(finder, channel->value_err, "mag", &c->error_scale, error);
}

static ff_code add_channel(ff_channels *channels, const ff_finder *finder, ff_channel channel,
                           ff_error *error) {
    if (channel.value_err >= 0) channel.snr = -1;
    channel.limit = ff_find_beside(finder->table, channel.value, "l_", "");
    for (int i = 0; i < finder->table->n_columns && channel.limit < 0; i++)
        if (ff_heading_has_role("limit", finder->table->headings[i])) channel.limit = i;
    FF_TRY(ff_clock_find(&channel.clock, finder, channel.time, error));
    FF_TRY(calibrate(channels, finder, &channel, error));

    const ff_calibration *c = &channel.calibration;
    channels->gives_errors |= channel.value_err >= 0 || channel.snr >= 0;
    channels->gives_fluxes |=
        channels->has_fluxes ? isnan(c->zero_point) : c->kind == FF_FLUX_DIFFERENCE;
    channels->is_calibrated &= c->is_calibrated;
    channels->kind = ff_common_kind(channels->kind, isnan(c->zero_point) ? c->kind : FF_FLUX_TOTAL);
    channels->list[channels->count++] = channel;
    return FF_OK;
}

static ff_code find_band(ff_channels *channels, const ff_finder *finder, const char *path_band,
                         ff_error *error) {
    if (finder->recipe.text[FF_KEY_BAND] || !*path_band)
        FF_TRY(ff_find_column(finder, FF_KEY_BAND, "band", &channels->band_column, error));
    if (channels->band_column >= 0) return FF_OK;
    const char *filter = ff_table_keyword(finder->table, "filter");
    bool has_filter = filter && !finder->recipe.text[FF_KEY_BAND] && !ff_is_missing_word(filter) &&
                      strlen(filter) < FF_NAME_SIZE;
    channels->list[0].band = *path_band ? path_band : has_filter ? filter : "unknown";
    return FF_OK;
}

/* A list of "NAME=VALUE". An item without a name is an error, unless `may_be_bare`. */
static ff_code read_pairs(const ff_recipe *recipe, ff_key key, bool may_be_bare, ff_items *pairs,
                          ff_error *error) {
    FF_TRY(ff_recipe_items(recipe, key, pairs, error));
    for (int i = 0; i < pairs->count; i++) {
        const char *equals = strchr(pairs->items[i], '=');
        if (equals ? !equals[1] : !may_be_bare)
            return ff_fail(error, FF_BAD_INPUT, "--%s takes %s, not \"%s\"", ff_keys[key].name,
                           ff_keys[key].value, pairs->items[i]);
    }
    return FF_OK;
}

static ff_code read_default_errors(ff_channels *channels, const ff_recipe *recipe,
                                   ff_error *error) {
    ff_items *bands = &channels->error_bands;
    FF_TRY(read_pairs(recipe, FF_KEY_DEFAULT_ERROR, true, bands, error));
    for (int i = 0, n_bare = 0; i < bands->count; i++) {
        char *equals = strchr(bands->items[i], '='), mark;
        double *value = &channels->default_errors[i];
        if (!ff_parse_decimal(equals ? ff_trim(equals + 1) : bands->items[i], value, &mark) ||
            !(*value > 0 && isfinite(*value)) || (n_bare += !equals) > 1)
            return ff_fail(error, FF_BAD_INPUT,
                           "--default-error must be positive, as in 0.05 or Vis.=0.2, not \"%s\"",
                           recipe->text[FF_KEY_DEFAULT_ERROR]);
        *(equals ? equals : bands->items[i]) = '\0';
    }
    return FF_OK;
}

static ff_code read_options(ff_channels *channels, const ff_finder *finder, ff_error *error) {
    const ff_recipe *recipe = &finder->recipe;
    FF_TRY(ff_find_column(finder, FF_KEY_SIGN, NULL, &channels->sign_column, error));
    FF_TRY(read_pairs(recipe, FF_KEY_RENAME_BANDS, false, &channels->renamed_bands, error));
    FF_TRY(ff_recipe_items(recipe, FF_KEY_BAND_NAME, &channels->band_names, error));
    return read_default_errors(channels, recipe, error);
}

void ff_channels_keep_fluxes(ff_channels *channels) {
    channels->gives_fluxes = true;
    for (ff_channel *one = channels->list; one < channels->list + channels->count; one++) {
        ff_calibration_keep_fluxes(&one->calibration);
        channels->kind = ff_common_kind(channels->kind, one->calibration.kind);
    }
}

ff_code ff_channels_find(ff_channels *channels, const ff_finder *finder, const char *path_band,
                         ff_error *error) {
    *channels = (ff_channels){.band_column = -1, .is_calibrated = true, .kind = FF_FLUX_TOTAL};
    found_columns found;
    FF_TRY(read_options(channels, finder, error));
    FF_TRY(find_all(channels, finder, &found, error));
    const ff_items *names = &channels->band_names;
    int n = found.values.count;
    if (names->count != n && (names->count > 0 || n > 1))
        return ff_fail(error, FF_BAD_INPUT, "--band-name must have %d names, one for each of --%s",
                       n, channels->has_fluxes ? "flux" : "mag");

    channels->gives_errors = channels->error_bands.count > 0;
    for (int i = 0; i < n; i++) {
        ff_channel channel = {
            item(&found.times, i),  item(&found.values, i),
            item(&found.errors, i), item(&found.snrs, i),
            item(&found.flags, i),  .band = names->count ? names->items[i] : NULL};
        if (channel.time >= 0 && channel.value >= 0)
            FF_TRY(add_channel(channels, finder, channel, error));
        else if (channel.band)
            FF_TRY(ff_counts_add_file(finder->warnings, finder->path, error,
                                      "band %s is left out, as the table lacks its column of %s",
                                      channel.band, channel.time < 0 ? "times" : "values"));
    }
    if (channels->count == 0)
        return ff_refuse_absent(finder->table, "of the preset's times and values",
                                "give --preset none, --time and --mag", error);
    if (channels->gives_fluxes) ff_channels_keep_fluxes(channels);
    return names->count > 0 ? FF_OK : find_band(channels, finder, path_band, error);
}

/* A band of one letter differs from its capital, as g does from G; ZG is only zg. */
static bool is_band(const char *name, const char *band, size_t length) {
    return length > 1 ? strncasecmp(name, band, length) == 0 : strncmp(name, band, length) == 0;
}

const char *ff_channels_band_name(const ff_channels *channels, const char *band) {
    const ff_items *renamed = &channels->renamed_bands;
    if (renamed->count == 0) return band;
    /* pandas writes a column of numbers that has gaps as 1.0 and 2.0. */
    size_t length = strspn(band, "0123456789");
    const char *mark = band + length;
    bool is_whole = length > 0 && (*mark == '.' || *mark == ',') && strcmp(mark + 1, "0") == 0;
    const char *loose = NULL;
    for (int i = 0; i < renamed->count; i++) {
        const char *item = renamed->items[i], *equals = strchr(item, '=');
        size_t n = equals - item;
        if (strncmp(item, band, n) == 0 && !band[n]) return equals + 1;
        if (is_band(item, band, n) && (!band[n] || (is_whole && n == length))) loose = equals + 1;
    }
    return loose ? loose : band;
}

double ff_channels_default_error(const ff_channels *channels, const char *band) {
    double of_any = NAN;
    for (int i = 0; i < channels->error_bands.count; i++) {
        const char *named = channels->error_bands.items[i];
        if (is_band(named, band, strlen(band)) && !named[strlen(band)])
            return channels->default_errors[i];
        if (!*named) of_any = channels->default_errors[i];
    }
    return of_any;
}
