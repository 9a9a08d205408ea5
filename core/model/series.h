/* A batch as time series: what stays on the device while models are fitted to it. */
#ifndef FF_CORE_MODEL_SERIES_H
#define FF_CORE_MODEL_SERIES_H

#include "core/bank/coarse.h"
#include "core/curves/batch.h"
#include "core/model/block.h"
#include "core/scan/scan.h"

/* The natural logarithm of the flux ratio of one magnitude, 0.4 ln 10. */
#define FF_LOG_MAGNITUDE 0.9210340371976184

/* A set is the points of one band and group. The largest sets have a level each, which is fitted;
 * any others share their band's, about their own medians. */
enum { FF_MAX_LEVELS = 16, FF_MAX_DIPS = 32 };

typedef struct {
    int32_t begin, end; /* among the curve's observed points */
    int32_t band, level;
    int32_t main_set;    /* the band's largest, counted within the curve */
    bool free_level;     /* false for total fluxes, whose zero is known */
    double median, mean; /* of the set's magnitudes; what centring took off the band's y */
} ff_series_set;

typedef struct {
    float weight;      /* its share of the curve's sum of 1 / variance */
    float least_white; /* the factor on its variances that its errors and its rounding allow */
} ff_series_level;

/* A point as the batch has it, in true units. They lie set after set. */
typedef struct {
    double days, y, w; /* the first from the curve's middle */
    int32_t slot;      /* -1 if its set is too small to tell anything */
    int32_t place;     /* among the curve's points in the batch */
} ff_observed_point;

typedef struct {
    int64_t slot_begin, set_begin, scan_begin;
    int64_t point_begin; /* in the batch, and among the observed points */
    ff_chunks chunks;
    int32_t n_points; /* in the slots; 0 if the curve is not fitted */
    int32_t n_observed, n_scanned, n_sets, n_levels;
    bool is_flux, are_differences;
    double middle, span;    /* days */
    double scale;           /* a robust scatter of the magnitudes, and the unit of `value` */
    float typical_variance; /* as stated, in that unit; 0 without errors */
    float exposure;         /* in spans, or 0 */
    int32_t band_points[FF_MAX_BANDS];
    ff_series_level levels[FF_MAX_LEVELS]; /* if there are several */
} ff_series_curve;

/* The arrays with a value a slot. Padding has zeros. */
typedef struct {
    /* From the host: */
    double *time;    /* in spans from the middle */
    float *value;    /* a magnitude less its set's median; differences of flux stay linear */
    float *variance; /* as stated, over a typical point's */
    float *gap;      /* days since the point before */
    float *crowding; /* the points of its visit over twice a usual visit's */
    int32_t *band, *level;
    int32_t *place, *bin; /* among the curve's points in the batch, and among its scan points */
    /* From the last fit that was kept: */
    float *null_density; /* ln p(value | the points before), under the last null model */
    float *residual;     /* value less the model's mean */
    float *signal;       /* the part of that mean which varies */
    float *slope;        /* the signal's, per cycle */
    float *slow;         /* the red noise as all points show it, without the nights' own */
    float *sigmas;       /* how far the point lies from what the others foretell */
    float *pull;         /* the residual times the inverse of the noise's covariance */
    float *weighted;     /* w y of the search's values */
} ff_slots;

enum { FF_HOST_SLOT_BYTES = 40, FF_DEVICE_SLOT_BYTES = 32 };

typedef struct {
    int n_templates, n_bands, n_phases;
    const double *samples; /* of ff_templates */
    ff_coarse_bank coarse;
} ff_model_bank;

/* The arrays are the host's or a device's. */
typedef struct {
    int64_t n_curves, n_slots, n_points, n_sets, n_scan_points;
    const ff_series_curve *curves;
    const ff_series_set *sets;
    const ff_observed_point *observed;
    ff_slots slots;
    /* The host gives their times and bands. A curve's are followed by room for its dips. */
    ff_scan_point *scan_points;
    const ff_batch_band *batch_bands;
    const double *batch_w;
    double *batch_y;
    ff_model_bank bank;
} ff_series;

/* Cuts the slots' arrays from one block, the host's first. */
FF_SHARED ff_slots ff_lay_out_slots(char *block, int64_t n) {
    float *floats = (float *)(block + n * sizeof(double));
    int32_t *ints = (int32_t *)floats;
    ff_slots slots = {(double *)block, floats,          floats + n,      floats + 2 * n,
                      floats + 3 * n,  ints + 4 * n,    ints + 5 * n,    ints + 6 * n,
                      ints + 7 * n,    floats + 8 * n,  floats + 9 * n,  floats + 10 * n,
                      floats + 11 * n, floats + 12 * n, floats + 13 * n, floats + 14 * n,
                      floats + 15 * n};
    return slots;
}

FF_SHARED ff_slots ff_slots_of(const ff_series *series, const ff_series_curve *curve) {
    ff_slots own = ff_lay_out_slots((char *)series->slots.time, series->n_slots);
    int64_t begin = curve->slot_begin;
    ff_slots moved = {own.time + begin,         own.value + begin,    own.variance + begin,
                      own.gap + begin,          own.crowding + begin, own.band + begin,
                      own.level + begin,        own.place + begin,    own.bin + begin,
                      own.null_density + begin, own.residual + begin, own.signal + begin,
                      own.slope + begin,        own.slow + begin,     own.sigmas + begin,
                      own.pull + begin,         own.weighted + begin};
    return moved;
}

#define FF_INTS_AT(array, index) (*(const ff_ints *)((array) + (index)))

#endif
