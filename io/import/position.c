#include "io/import/position.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/table/number.h"

/* "-05:23:28.1", "05 23 28.1" or "05h23m28.1s", in the unit of its first part. */
static bool parse_sexagesimal(const char *text, double *value) {
    char parts[3][24], mark;
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (sscanf(text, "%23[0-9]%*[: hd]%23[0-9]%*[: m']%23[0-9.,]", parts[0], parts[1], parts[2]) !=
        3)
        return false;
    *value = 0;
    for (int i = 2; i >= 0; i--) {
        double part;
        if (!ff_parse_decimal(parts[i], &part, &mark)) return false;
        *value = *value / 60 + part;
    }
    if (negative) *value = -*value;
    return true;
}

static ff_code read_angle(ff_table *table, int column, double sexagesimal_unit_deg, double *degrees,
                          ff_error *error) {
    ff_code code = ff_table_number(table, column, degrees, error);
    if (code == FF_OK || !parse_sexagesimal(ff_table_text(table, column), degrees)) return code;
    *degrees *= sexagesimal_unit_deg;
    return FF_OK;
}

ff_code ff_position_read(ff_table *table, int ra_column, int dec_column, ff_position *position,
                         ff_error *error) {
    FF_TRY(read_angle(table, ra_column, 15, &position->ra_deg, error));
    FF_TRY(read_angle(table, dec_column, 1, &position->dec_deg, error));
    if (!(fabs(position->ra_deg) <= 360 && fabs(position->dec_deg) <= 90))
        *position = (ff_position){NAN, NAN};
    return FF_OK;
}

/* The haversine formula. */
double ff_position_separation_arcsec(ff_position a, ff_position b) {
    const double radian = M_PI / 180;
    double along = sin((a.ra_deg - b.ra_deg) * radian / 2);
    double across = sin((a.dec_deg - b.dec_deg) * radian / 2);
    double shrink = cos(a.dec_deg * radian) * cos(b.dec_deg * radian);
    return 2 * asin(sqrt(across * across + shrink * along * along)) / radian * 3600;
}
