#include "io/import/sample.h"

#include <math.h>
#include <string.h>

#include "core/base/numeric.h"

enum { SIGN_SAMPLE_ROWS = 1024 };

static double number(ff_table *table, int column) {
    double value;
    ff_error left_to_the_rows;
    if (column < 0 || ff_table_number(table, column, &value, &left_to_the_rows) != FF_OK)
        return NAN;
    return value;
}

int ff_sample_numbers(ff_table *table, int column, double values[FF_SAMPLE_ROWS]) {
    int n = 0;
    while (ff_table_sample(table))
        values[n++] = number(table, column);
    ff_table_rewind(table);
    return n;
}

double ff_sample_median(ff_table *table, int column) {
    double values[FF_SAMPLE_ROWS];
    int n_rows = ff_sample_numbers(table, column, values), n = 0;
    for (int i = 0; i < n_rows; i++)
        if (isfinite(values[i])) values[n++] = values[i];
    return n > 0 ? ff_median(values, n) : NAN;
}

typedef struct {
    int n;
    double flux[SIGN_SAMPLE_ROWS], error[SIGN_SAMPLE_ROWS];
} flux_sample;

/* A row whose error is not positive holds sentinels. */
static void sample_fluxes(flux_sample *sample, ff_table *table, int flux_column, int error_column) {
    *sample = (flux_sample){0};
    while (sample->n < SIGN_SAMPLE_ROWS && ff_table_sample(table)) {
        double flux = sample->flux[sample->n] = number(table, flux_column);
        double error = sample->error[sample->n] = number(table, error_column);
        sample->n += !isnan(flux) && error > 0;
    }
    ff_table_rewind(table);
}

/* A total flux is negative only through noise: in a sixth of the points of a star at ATLAS's
 * limit, and beyond three errors in 0.3% of that star's or of a bright one's. */
bool ff_sample_has_differences(ff_table *table, int flux_column, int error_column) {
    flux_sample sample;
    sample_fluxes(&sample, table, flux_column, error_column);
    int n = sample.n, n_negative = 0, n_surely = 0;
    for (int i = 0; i < n; i++) {
        n_negative += sample.flux[i] < 0;
        n_surely += sample.flux[i] < -3 * sample.error[i];
    }
    return (n_negative >= 2 && 4 * n_negative > n) || (n_surely >= 2 && 30 * n_surely > n);
}

bool ff_sample_is_faint(ff_table *table, int flux_column, int error_column) {
    flux_sample sample;
    sample_fluxes(&sample, table, flux_column, error_column);
    int n_negative = 0;
    for (int i = 0; i < sample.n; i++)
        n_negative += ff_is_negative_by_noise(sample.flux[i], sample.error[i]);
    return n_negative >= 2;
}

/* A reference image has the star at some brightness that it does reach, so differences come to zero
 * even if they never pass it. Only points that would have shown the median flux clearly count. */
bool ff_sample_vanishes(ff_table *table, int flux_column, int error_column) {
    flux_sample sample;
    sample_fluxes(&sample, table, flux_column, error_column);
    if (sample.n == 0) return false;
    double shuffled[SIGN_SAMPLE_ROWS];
    double median = ff_median(memcpy(shuffled, sample.flux, sample.n * sizeof *shuffled), sample.n);
    int n_vanished = 0;
    for (int i = 0; i < sample.n; i++)
        n_vanished += sample.flux[i] < 3 * sample.error[i] && median > 10 * sample.error[i];
    return n_vanished >= 2 && 30 * n_vanished > sample.n;
}
