/* A portrait at one point, and its slopes by the free parameters. For C and CUDA. */
#ifndef FF_CORE_PORTRAIT_MODEL_H
#define FF_CORE_PORTRAIT_MODEL_H

#include "core/portrait/types.h"
#include "core/star/ahead.h"

#define FF_YEAR_DAYS 365.25636

/* Where slopes go: each parameter has a column, and the held ones share one that nothing reads. */
typedef struct {
    double *row; /* starts as zeros; NULL if no slopes are wanted */
    const int16_t *column;
} ff_slopes;

FF_SHARED void ff_add_slope(ff_slopes slopes, int parameter, double slope) {
    if (slopes.row) slopes.row[slopes.column[parameter]] += slope;
}

FF_SHARED double ff_pair_at(const double *pair, const double turn[2]) {
    return pair[0] * turn[0] + pair[1] * turn[1];
}

/* Per cycle. */
FF_SHARED double ff_pair_slope(const double *pair, const double turn[2]) {
    return 2 * M_PI * (pair[1] * turn[0] - pair[0] * turn[1]);
}

FF_SHARED void ff_add_pair_slopes(ff_slopes slopes, int parameter, double factor,
                                  const double turn[2]) {
    ff_add_slope(slopes, parameter, factor * turn[0]);
    ff_add_slope(slopes, parameter + 1, factor * turn[1]);
}

typedef struct {
    double value, slope; /* per cycle */
} ff_shape;

/* Eclipse 0 lies at phase 0, and eclipse 1 at PHASE2. The profile is of the light that is hidden,
 * so magnitudes need its logarithm: `curvature` is 0.4 ln 10 times their scale, or 0 for fluxes. */
FF_SHARED void ff_add_eclipse(ff_shape *shape, const double *at, int eclipse, int band,
                              double phase, double curvature, double factor, ff_slopes slopes) {
    double distance = phase - (eclipse ? at[FF_P_PHASE2] : 0);
    distance -= floor(distance + 0.5);
    double per_half_width = 2 / at[FF_P_WIDTH + eclipse];
    double out = fabs(distance) * per_half_width, per_side = 1 / (1 - at[FF_P_FLOOR]);
    if (out >= 1) return;
    /* Hermite's cubic in z, from 0 at the rim to 1 at the foot. */
    double z = fmin(1.0, (1 - out) * per_side), rest = 1 - z, rim = at[FF_P_RIM],
           foot = at[FF_P_FOOT];
    double profile = z * (z * (3 - 2 * z) + rest * (rim * rest - foot * z));
    double tint = eclipse ? 1 + at[FF_P_TINT + band] : 1, depth = at[FF_P_DEPTH + eclipse] * tint;
    double value = depth * profile, by_depth = profile, by_profile = depth;
    if (curvature > 0) {
        double least_light = ff_exp_of(-curvature * depth), light = 1 - (1 - least_light) * profile;
        value = -ff_log_of(fmax(light, 1e-30)) / curvature;
        by_depth = profile * least_light / light;
        by_profile = (1 - least_light) / (curvature * light);
    }
    shape->value += value;
    ff_add_slope(slopes, FF_P_DEPTH + eclipse, factor * tint * by_depth);
    if (eclipse) ff_add_slope(slopes, FF_P_TINT + band, factor * at[FF_P_DEPTH + 1] * by_depth);
    if (z >= 1) return;
    double inward =
        by_profile * per_side * (6 * z * rest + rim * rest * (1 - 3 * z) + foot * z * (3 * z - 2));
    double slope = (distance > 0 ? -inward : inward) * per_half_width;
    shape->slope += slope;
    if (eclipse) ff_add_slope(slopes, FF_P_PHASE2, -factor * slope);
    ff_add_slope(slopes, FF_P_WIDTH + eclipse, factor * inward * out * per_half_width / 2);
    ff_add_slope(slopes, FF_P_FLOOR, factor * inward * z);
    ff_add_slope(slopes, FF_P_RIM, factor * by_profile * z * rest * rest);
    ff_add_slope(slopes, FF_P_FOOT, -factor * by_profile * z * z * rest);
}

/* The slopes that it adds are times `factor`. */
FF_SHARED ff_shape ff_shape_at(const ff_series *series, const ff_portrait *portrait,
                               const double *at, int band, double phase, double factor,
                               ff_slopes slopes) {
    ff_shape shape = {0, 0};
    if (portrait->template_index >= 0) {
        int64_t row = (int64_t)portrait->template_index * series->n_bands + band;
        double rise, unit = portrait->template_unit[band];
        double sample = unit * ff_interpolate(series->samples + row * series->n_phases,
                                              series->n_phases, phase * series->n_phases, &rise);
        shape.value = at[FF_P_TEMPLATE] * sample;
        shape.slope = at[FF_P_TEMPLATE] * unit * rise * series->n_phases;
        ff_add_slope(slopes, FF_P_TEMPLATE, factor * sample);
    } else {
        const ff_series_curve *curve = &series->curves[portrait->curve];
        double curvature = curve->is_flux ? 0 : FF_LOG_MAGNITUDE * ff_clamp(curve->scale, 1e-6, 1);
        for (int eclipse = 0; eclipse < 2; eclipse++)
            ff_add_eclipse(&shape, at, eclipse, band, phase, curvature, factor, slopes);
    }
    double first[2], turn[2] = {1, 0};
    ff_turn(phase, first);
    for (int h = 0; h < portrait->n_harmonics; h++) {
        double cosine = turn[0] * first[0] - turn[1] * first[1];
        turn[1] = turn[0] * first[1] + turn[1] * first[0];
        turn[0] = cosine;
        shape.value += ff_pair_at(at + FF_P_HARMONIC + 2 * h, turn);
        shape.slope += (h + 1) * ff_pair_slope(at + FF_P_HARMONIC + 2 * h, turn);
        ff_add_pair_slopes(slopes, FF_P_HARMONIC + 2 * h, factor, turn);
    }
    return shape;
}

typedef struct {
    double value, phase, gain, shape, slope; /* as in ff_point_fit */
} ff_portrayed;

FF_SHARED ff_portrayed ff_portray_point(const ff_series *series, const ff_portrait *portrait,
                                        const double *at, const ff_series_point *point,
                                        ff_slopes slopes) {
    double x = point->time / series->curves[portrait->curve].span, lever = x - portrait->pivot;
    double year[2], turns[FF_N_COUPLED][2] = {{0, 0}, {0, 0}}, swell = 1;
    bool lags = portrait->template_index >= 0;
    ff_turn(point->time * (1 / FF_YEAR_DAYS), year);
    double phase = at[FF_P_PHASE] + x * (at[FF_P_CYCLES] + x * at[FF_P_BEND]) +
                   ff_pair_at(at + FF_P_LIGHT_TIME, year) +
                   (lags ? at[FF_P_TINT + point->band] : 0);
    for (int c = 0; c < FF_N_COUPLED; c++) {
        if (portrait->coupled[c] < 0) continue;
        const double *coupling = at + FF_P_COUPLING + c * FF_COUPLING_SIZE;
        ff_turn(at[FF_P_WAVE + portrait->coupled[c] * FF_WAVE_SIZE] * lever, turns[c]);
        swell += ff_pair_at(coupling + FF_SWELL, turns[c]);
        phase += ff_pair_at(coupling + FF_SWAY, turns[c]);
    }
    phase = ff_clamp(phase - floor(phase), 0, 1);
    double gain = at[FF_P_GAIN + point->band];
    ff_shape shape = ff_shape_at(series, portrait, at, point->band, phase, gain * swell, slopes);
    ff_portrayed found = {0, phase, gain, gain * shape.value, gain * swell * shape.slope};

    double varying = swell * shape.value;
    for (int w = 0; w < portrait->n_waves; w++) {
        int wave = FF_P_WAVE + w * FF_WAVE_SIZE;
        double turn[2];
        ff_turn(at[wave + FF_WAVE_CYCLES] * lever, turn);
        varying += ff_pair_at(at + wave + FF_WAVE_PAIR, turn);
        ff_add_pair_slopes(slopes, wave + FF_WAVE_PAIR, gain, turn);
        ff_add_slope(slopes, wave, lever * gain * ff_pair_slope(at + wave + FF_WAVE_PAIR, turn));
    }
    for (int c = 0; c < FF_N_COUPLED; c++) {
        if (portrait->coupled[c] < 0) continue;
        int coupling = FF_P_COUPLING + c * FF_COUPLING_SIZE;
        const double *turn = turns[c],
                     twice[2] = {1 - 2 * turn[1] * turn[1], 2 * turn[0] * turn[1]};
        varying += ff_pair_at(at + coupling + FF_OVERTONE, twice);
        ff_add_pair_slopes(slopes, coupling + FF_SWELL, found.shape, turn);
        ff_add_pair_slopes(slopes, coupling + FF_SWAY, found.slope, turn);
        ff_add_pair_slopes(slopes, coupling + FF_OVERTONE, gain, twice);
        ff_add_slope(slopes, FF_P_WAVE + portrait->coupled[c] * FF_WAVE_SIZE,
                     lever * (found.shape * ff_pair_slope(at + coupling + FF_SWELL, turn) +
                              found.slope * ff_pair_slope(at + coupling + FF_SWAY, turn) +
                              2 * gain * ff_pair_slope(at + coupling + FF_OVERTONE, twice)));
    }
    found.value = at[FF_P_LEVEL + point->level] + gain * varying;
    ff_add_slope(slopes, FF_P_LEVEL + point->level, 1);
    ff_add_slope(slopes, FF_P_GAIN + point->band, varying);
    ff_add_slope(slopes, FF_P_PHASE, found.slope);
    ff_add_slope(slopes, FF_P_CYCLES, found.slope * x);
    ff_add_slope(slopes, FF_P_BEND, found.slope * x * x);
    ff_add_pair_slopes(slopes, FF_P_LIGHT_TIME, found.slope, year);
    if (lags) ff_add_slope(slopes, FF_P_TINT + point->band, found.slope);
    return found;
}

/* The nearest value that a parameter may take. */
FF_SHARED double ff_allowed(int parameter, double value) {
    if (parameter == FF_P_WIDTH || parameter == FF_P_WIDTH + 1) return ff_clamp(value, 1e-4, 0.5);
    if (parameter == FF_P_RIM || parameter == FF_P_FOOT) return ff_clamp(value, 0, 3);
    if (parameter == FF_P_DEPTH || parameter == FF_P_DEPTH + 1) return fmax(value, 0.0);
    return parameter == FF_P_FLOOR ? ff_clamp(value, 0, 0.9) : value;
}

/* Bands that follow each other within a fiftieth of a cycle see one state of the star. */
FF_SHARED bool ff_joins_visit(const ff_series_point *point, double frequency) {
    return point->band != point[-1].band && point->gap * frequency < 0.02;
}

#endif
