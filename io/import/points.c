#include "io/import/points.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/error.h"
#include "io/import/sample.h"
#include "io/table/calendar.h"
#include "io/table/number.h"

/* Surveys write 99, -99.99 and the like for no magnitude or no error. */
static const double SENTINEL_MAG = 90;
/* Past any Julian date; seconds since 1970 are far above it. */
static const double MAX_TIME_DAYS = 1e7;
/* What the error of a value that is marked as uncertain is multiplied by. */
static const double UNCERTAIN_FACTOR = 2;
static const double MAG_PER_RELATIVE_FLUX = 2.5 / M_LN10;

const char *const ff_reason_names[FF_N_REASONS] = {
    [FF_NO_TIME] = "no time",
    [FF_LIMIT] = "a limit, not a measurement",
    [FF_NO_VALUE] = "the value is missing or a sentinel",
    [FF_NO_FLUX] = "the flux is not positive, so there is no magnitude",
    [FF_NO_ERROR] = "the error is missing, not positive or a sentinel",
    [FF_FLAGGED] = "flagged: its flag is set (--keep-flagged keeps them)",
    [FF_NO_BAND] = "no band",
    [FF_NO_ID] = "no id",
    [FF_BAD_ROW] = "the row cannot be read",
};

/* NaN for a sentinel. */
static double microjanskys(double magnitude) {
    if (!(fabs(magnitude) < SENTINEL_MAG)) return NAN;
    return exp((FF_MICROJANSKY_MAG - magnitude) / MAG_PER_RELATIVE_FLUX);
}

void ff_point_to_flux(ff_point *point) {
    point->value = microjanskys(point->value);
    point->value_err *= point->value / MAG_PER_RELATIVE_FLUX;
}

/* False if the flux is not positive. */
static bool to_magnitude(ff_point *point, double zero_point) {
    if (point->value <= 0) return false;
    point->value_err *= MAG_PER_RELATIVE_FLUX / point->value;
    point->value = zero_point - 2.5 * log10(point->value);
    return true;
}

/* One point of the row in hand. */
typedef struct {
    ff_table *table;
    const ff_channels *channels;
    const ff_channel *channel;
    const ff_row_filter *filter;
} cells;

static ff_code number(const cells *row, int column, double *value, ff_error *error) {
    return ff_row_filter_number(row->filter, row->table, column, value, error);
}

static ff_code read_time(const cells *row, double *time, ff_error *error) {
    ff_table *table = row->table;
    int column = row->channel->time;
    const ff_clock *clock = &row->channel->clock;
    if (!clock->is_calendar) {
        ff_code code = number(row, column, time, error);
        if (code != FF_OK && strpbrk(ff_table_text(table, column), "/:"))
            return ff_table_refuse_number(
                table, column, "is no time: save Julian dates, or dates as in 2020-02-29T03:04:05",
                error);
        FF_TRY(code);
    } else if (!ff_parse_date(ff_table_text(table, column), time, &(bool){0})) {
        *time = NAN;
        if (ff_is_missing_word(ff_table_text(table, column))) return FF_OK;
        return ff_table_refuse_number(table, column, "is not a date, as the column's first is",
                                      error);
    }
    if (isfinite(*time) && fabs(*time * clock->unit_days) > MAX_TIME_DAYS)
        return ff_table_fail(table, error,
                             "the time %.10g cannot be in days: give --units '%s=s' or the like",
                             *time, table->headings[column]);
    *time = *time * clock->unit_days + clock->offset_days;
    return FF_OK;
}

static bool is_marked_as_limit(const cells *row) {
    if (row->channel->limit < 0) return false;
    const char *text = ff_table_text(row->table, row->channel->limit);
    double value;
    char mark;
    return strspn(text, "<>") > 0 ||
           ((ff_parse_truth(text, &value) || ff_parse_decimal(text, &value, &mark)) && value == 1);
}

/* A colon after a number, as in 12.3:, is an observer's mark of doubt. */
static bool parse_uncertain(const char *text, double *value) {
    char digits[FF_NAME_SIZE], mark;
    int length = (int)strcspn(text, ":");
    snprintf(digits, sizeof digits, "%.*s", length, text);
    return strcmp(text + length, ":") == 0 && ff_parse_decimal(digits, value, &mark);
}

/* Scales the value and reads its error. `default_scale` becomes what a default error is to be
 * multiplied by. */
static ff_code calibrate(const cells *row, ff_point *point, double *default_scale,
                         ff_error *error) {
    const ff_channel *channel = row->channel;
    const ff_calibration *c = &channel->calibration;
    double factor = 1, cell;
    if (c->trend_column >= 0) {
        FF_TRY(number(row, c->trend_column, &cell, error));
        point->value += c->trend_sign * cell;
    }
    if (c->zero_point_column >= 0) {
        FF_TRY(number(row, c->zero_point_column, &cell, error));
        factor = microjanskys(cell);
    }
    point->value = (point->value + c->level) * c->scale * factor;
    *default_scale = row->channels->has_fluxes && isnan(c->zero_point) ? c->scale * factor : 1;
    if (channel->value_err >= 0) {
        FF_TRY(number(row, channel->value_err, &cell, error));
        point->value_err = cell * c->error_scale * factor;
    } else if (channel->snr >= 0) {
        FF_TRY(number(row, channel->snr, &cell, error));
        point->value_err =
            (row->channels->has_fluxes ? point->value : MAG_PER_RELATIVE_FLUX) / cell;
    }
    return FF_OK;
}

static int judge_value(const cells *row, ff_point *point, double default_scale) {
    const ff_channels *channels = row->channels;
    if (!isfinite(point->value)) return FF_NO_VALUE;
    bool is_in_noise = ff_is_negative_by_noise(point->value, point->value_err);
    bool is_flux = channels->has_fluxes && (channels->gives_fluxes || is_in_noise);
    point->is_flux = is_flux || channels->gives_fluxes;
    if (channels->has_fluxes && !is_flux &&
        !to_magnitude(point, row->channel->calibration.zero_point))
        return FF_NO_FLUX;
    double ceiling = is_flux ? INFINITY : SENTINEL_MAG;
    if (fabs(point->value) >= ceiling) return FF_NO_VALUE;
    if (!channels->gives_errors) return FF_KEPT;
    if (!(point->value_err > 0))
        point->value_err =
            default_scale *
            ff_channels_default_error(channels, ff_point_band(row->table, channels, row->channel));
    return point->value_err < ceiling ? FF_KEPT : FF_NO_ERROR;
}

/* An alert's magnitude is that of |flux - reference|. The sign is t, 1, f, 0 or -1. */
static ff_code undo_subtraction(const cells *row, ff_point *point, int *verdict, ff_error *error) {
    int sign_column = row->channels->sign_column;
    int reference_column = row->channel->calibration.reference_column;
    double cell;
    if (sign_column >= 0) {
        FF_TRY(ff_row_flag(row->table, sign_column, &cell, error));
        ff_point_to_flux(point);
        point->value *= isnan(cell) ? NAN : cell > 0 ? 1 : -1;
    }
    if (reference_column >= 0) {
        FF_TRY(number(row, reference_column, &cell, error));
        point->value += microjanskys(cell);
    }
    if (isnan(point->value))
        *verdict = FF_NO_VALUE;
    else if (!row->channels->gives_fluxes && !to_magnitude(point, FF_MICROJANSKY_MAG))
        *verdict = FF_NO_FLUX;
    return FF_OK;
}

ff_code ff_point_read(ff_table *table, const ff_channels *channels, const ff_channel *channel,
                      const ff_row_filter *filter, ff_point *point, int *verdict, ff_error *error) {
    const cells row = {table, channels, channel, filter};
    *point = (ff_point){.value_err = NAN};
    *verdict = FF_NO_TIME;
    FF_TRY(read_time(&row, &point->time, error));
    if (!isfinite(point->time)) return FF_OK;

    *verdict = FF_LIMIT;
    if (is_marked_as_limit(&row)) return FF_OK;
    ff_code code = number(&row, channel->value, &point->value, error);
    bool is_uncertain = code != FF_OK;
    if (is_uncertain) {
        const char *text = ff_table_text(table, channel->value);
        if (strspn(text, "<>")) return FF_OK;
        if (!parse_uncertain(text, &point->value)) return code;
    }
    double default_scale;
    FF_TRY(calibrate(&row, point, &default_scale, error));
    *verdict = judge_value(&row, point, default_scale);
    if (is_uncertain) point->value_err *= UNCERTAIN_FACTOR;
    if (*verdict == FF_KEPT &&
        (channels->sign_column >= 0 || channel->calibration.reference_column >= 0))
        FF_TRY(undo_subtraction(&row, point, verdict, error));
    if (*verdict != FF_KEPT || channel->flag < 0) return FF_OK;
    double flag;
    FF_TRY(ff_row_flag(table, channel->flag, &flag, error));
    if (flag < 0 || flag > 0) *verdict = FF_FLAGGED;
    return FF_OK;
}
