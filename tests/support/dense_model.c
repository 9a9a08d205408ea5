#include "support/dense_model.h"

#include "core/base/util.h"
#include "support/check.h"

#define TAU (2 * M_PI)
#define AT(KIND, k) at[fit->first[FF_TERM_##KIND] + (k)]
#define COUNT(KIND) ff_count(fit, FF_TERM_##KIND)

typedef struct {
    double time, value, stated;
    int band, level, night;
    double residual, white, precision;
} point;

static double pair(const double *both, double cycles) {
    return both[0] * cos(TAU * cycles) + both[1] * sin(TAU * cycles);
}

static double sample(const ff_series *series, const ff_fit *fit, int band, double phase) {
    const int n = series->bank.n_phases;
    const double *row =
        series->bank.samples + ((int64_t)fit->template_index * series->bank.n_bands + band) * n;
    double position = (phase - floor(phase)) * n, share = position - floor(position);
    return fit->template_unit[band] *
           ((1 - share) * row[(int)position % n] + share * row[((int)position + 1) % n]);
}

static double template_shape(const ff_series *series, const ff_fit *fit, const double *at, int band,
                             double phase) {
    double own = sample(series, fit, band, phase), since = phase - fit->faint_phase, shape = own;
    if (COUNT(TEMPLATE) > FF_ALTERNATION)
        shape += AT(TEMPLATE, FF_ALTERNATION) * ff_clamp(3 * cos(M_PI * since), -1, 1) *
                 (own - fit->floor);
    if (COUNT(TEMPLATE) > FF_SECONDARY)
        shape += AT(TEMPLATE, FF_SECONDARY) * ff_clamp(8 * fabs(remainder(since, 1)) - 2, 0, 1) *
                 (sample(series, fit, band, phase + 0.5) - fit->floor);
    return AT(TEMPLATE, FF_AMPLITUDE) * (shape - fit->origin);
}

static double eclipses_shape(const ff_series *series, const ff_fit *fit, const double *at, int band,
                             double phase) {
    double unit = FF_LOG_MAGNITUDE * series->curves[fit->curve].scale, shape = 0;
    for (int e = 0; e < 2; e++) {
        const double *own = &AT(ECLIPSES, e * FF_ECLIPSE_SIZE);
        double out = fabs(remainder(phase - own[FF_CENTRE], 1)) / (own[FF_WIDTH] / 2);
        double z = ff_clamp((1 - out) / (1 - AT(ECLIPSES, FF_FLOOR)), 0, 1);
        double profile = 3 * z * z - 2 * z * z * z + AT(ECLIPSES, FF_RIM) * z * (1 - z) * (1 - z) -
                         AT(ECLIPSES, FF_FOOT) * z * z * (1 - z);
        double depth =
            own[FF_DEPTH] * (1 + AT(ECLIPSES, FF_TINTS + e * series->bank.n_bands + band));
        shape -= log1p(expm1(-unit * depth) * profile) / unit;
    }
    return shape;
}

/* `turn` moves the phase, for the slope. */
static double instant_signal(const ff_series *series, const ff_fit *fit, const double *at, int band,
                             double t, double turn) {
    double phase = turn, scale = COUNT(GAINS) ? AT(GAINS, band) : 1, shape = 0;
    if (COUNT(EPHEMERIS))
        phase +=
            AT(EPHEMERIS, FF_PHASE) + (AT(EPHEMERIS, FF_CYCLES) + AT(EPHEMERIS, FF_BEND) * t) * t;
    for (int k = 0; k < COUNT(MODULATION); k += FF_MODULATION_SIZE) {
        scale *= exp(pair(&AT(MODULATION, k + FF_AMPLITUDE_PAIR), AT(MODULATION, k) * t));
        phase += pair(&AT(MODULATION, k + FF_PHASE_PAIR), AT(MODULATION, k) * t);
    }
    if (COUNT(TEMPLATE)) shape += template_shape(series, fit, at, band, phase);
    if (COUNT(ECLIPSES)) shape += eclipses_shape(series, fit, at, band, phase);
    for (int k = 0; k < COUNT(HARMONICS); k += 2)
        shape += pair(&AT(HARMONICS, k), (k / 2.0 + 1) * phase);
    for (int k = 0; k < COUNT(ODD_HARMONICS); k += 2)
        shape += pair(&AT(ODD_HARMONICS, k), (k / 2.0 + 0.5) * phase);
    for (int k = 0; k < COUNT(MODES); k += FF_MODE_SIZE)
        shape += pair(&AT(MODES, k + FF_MODE_PAIR), AT(MODES, k) * t);
    if (COUNT(EVENT)) {
        double since = t - AT(EVENT, FF_PEAK),
               u = fabs(since) / exp(AT(EVENT, since > 0 ? FF_FALL : FF_RISE));
        shape += AT(EVENT, FF_SIZE) / (1 + pow(u, AT(EVENT, FF_STEEPNESS)));
    }
    return scale * shape;
}

static double signal(const ff_series *series, const ff_fit *fit, const double *at, const point *own,
                     double turn) {
    double sum = 0;
    for (int m = 0; m < fit->n_moments; m++)
        sum += instant_signal(series, fit, at, own->band,
                              own->time + series->curves[fit->curve].exposure *
                                              ((m + 0.5) / fit->n_moments - 0.5),
                              turn);
    return sum / fit->n_moments;
}

static double ringing(double variance, double days, double quality, double lag) {
    double damping = 0.5 / quality, rate = sqrt(1 - damping * damping), x = TAU * lag / days;
    return variance * exp(-damping * x) * (cos(rate * x) + damping / rate * sin(rate * x));
}

static double red_covariance(const ff_fit *fit, const double *at, const point *a, const point *b,
                             double span) {
    double lag = fabs(a->time - b->time) * span, sum = 0;
    if (COUNT(OSCILLATOR))
        sum += ringing(AT(OSCILLATOR, FF_VARIANCE), AT(OSCILLATOR, FF_DAYS),
                       AT(OSCILLATOR, FF_QUALITY), lag);
    if (COUNT(ROTATION))
        sum += ringing(AT(ROTATION, FF_VARIANCE), AT(ROTATION, FF_DAYS), AT(ROTATION, FF_QUALITY),
                       lag) +
               ringing(AT(ROTATION, FF_OVERTONE_VARIANCE), AT(ROTATION, FF_DAYS) / 2,
                       AT(ROTATION, FF_QUALITY), lag);
    if (COUNT(WALK)) sum += AT(WALK, FF_VARIANCE) * exp(-lag / AT(WALK, FF_DAYS));
    if (COUNT(NIGHT) && a->night == b->night)
        sum += AT(NIGHT, FF_VARIANCE) * exp(-lag / AT(NIGHT, FF_DAYS));
    sum *= (double)fit->loading[a->band] * fit->loading[b->band];
    if (COUNT(COLOUR))
        sum += AT(COLOUR, FF_VARIANCE) * exp(-lag / AT(COLOUR, FF_DAYS)) * fit->tint[a->band] *
               fit->tint[b->band];
    return sum;
}

/* A positive matrix becomes the inverse of its lower Cholesky factor. */
static void invert_factor(int n, double *matrix) {
    double *unused = FF_NEW(double, n);
    assert_true(unused && ff_solve_symmetric(n, matrix, unused));
    free(unused);
    for (int i = 0; i < n; i++) {
        double *row = matrix + i * n;
        for (int j = 0; j < i; j++) {
            double sum = 0;
            for (int k = j; k < i; k++)
                sum -= row[k] * matrix[k * n + j];
            row[j] = sum / row[i];
        }
        row[i] = 1 / row[i];
        memset(row + i + 1, 0, (size_t)(n - 1 - i) * sizeof *row);
    }
}

static double dot(int n, const double *a, int64_t a_step, const double *b, int64_t b_step) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i * a_step] * b[i * b_step];
    return sum;
}

typedef struct {
    double normal, outlier, reach;
} mixture;

static mixture mixture_at(const double outliers[3], double miss, double variance) {
    double reach = outliers[2] * outliers[2] + 9 * variance;
    return (mixture){(1 - outliers[0] - outliers[1]) * exp(-miss * miss / (2 * variance)) /
                         sqrt(TAU * variance),
                     outliers[miss <= 0] * 2 / M_PI * sqrt(reach) / (reach + miss * miss), reach};
}

/* By each point's distance from what all the others foretell. `whitened` is `inverse` times the
 * residuals. */
static double reweigh(point *points, int n, const double *inverse, const double *whitened,
                      double outliers[3]) {
    double counts[2] = {0}, gradient = 0, information = 0,
           prior = pow(FF_OUTLIER_LOG_WIDTH_SPREAD, -2);
    for (int i = 0; i < n; i++) {
        double diagonal = dot(n, inverse + i, n, inverse + i, n),
               miss = dot(n, inverse + i, n, whitened, 1) / diagonal;
        mixture own =
            mixture_at(outliers, miss, 1 / diagonal - 1 / points[i].precision + points[i].white);
        double chance = own.outlier / (own.normal + own.outlier),
               share = outliers[2] * outliers[2] / own.reach;
        points[i].precision =
            (1 - chance) / points[i].white + 2 * chance / (own.reach + miss * miss);
        counts[miss <= 0] += chance;
        gradient += chance * share * (miss * miss - own.reach) / (miss * miss + own.reach);
        information += chance * share * share / 2;
    }
    for (int side = 0; side < 2; side++)
        outliers[side] = fmin((counts[side] + FF_PRIOR_OUTLIERS / 2) /
                                  (n + FF_PRIOR_OUTLIERS + FF_PRIOR_INLIERS),
                              FF_MOST_OUTLIER_SHARE);
    gradient -= prior * (log(outliers[2]) - FF_OUTLIER_LOG_WIDTH);
    outliers[2] *= exp(ff_clamp(gradient / (information + prior), -1.5, 1.5));
    return counts[0] + counts[1];
}

static point *gather_points(const ff_series *series, const ff_fit *fit, const double *at) {
    const ff_series_curve *curve = &series->curves[fit->curve];
    const ff_slots slots = ff_slots_of(series, curve);
    point *points = FF_NEW(point, curve->n_points);
    assert_non_null(points);
    for (int i = 0; i < curve->n_points; i++) {
        int slot = ff_slot_of(curve->chunks, ff_lane_of(curve->chunks, i / curve->chunks.n_steps),
                              i % curve->chunks.n_steps);
        point *own = &points[i];
        *own = (point){slots.time[slot], slots.value[slot], slots.variance[slot], slots.band[slot],
                       .level = slots.level[slot]};
        if (i > 0)
            own->night =
                own[-1].night + ((own->time - own[-1].time) * curve->span > FF_DAYTIME_GAP_DAYS);
        double mean = signal(series, fit, at, own, 0);
        double slope = (signal(series, fit, at, own, 1e-8) - mean) / 1e-8 / fit->sharpness;
        own->residual = own->value - AT(OFFSETS, own->level) - mean;
        own->white = AT(WHITE, 0) * own->stated * fit->error_scale[own->level] +
                     (COUNT(MISFIT) ? AT(MISFIT, 0) * (mean * mean + 2 * slope * slope) : 0);
        own->precision = 1 / own->white;
    }
    return points;
}

/* With slopes by finite differences. */
static void find_errors(const ff_series *series, const ff_fit *fit, double *at, const point *points,
                        const double *inverse, dense_result *result) {
    const int n = series->curves[fit->curve].n_points, n_means = fit->first[FF_FIRST_NOISE_TERM];
    double *columns = FF_NEW(double, (n_means * n)), *slopes = FF_NEW(double, n),
           *gram = FF_NEW(double, (n_means * n_means));
    assert_true(columns && slopes && gram);
    for (int p = 0; p < n_means; p++) {
        const double value = at[p], step = 1e-7;
        for (int i = 0; i < n; i++) {
            double sides[2];
            for (int side = 0; side < 2; side++) {
                at[p] = value + (side ? step : -step);
                sides[side] = AT(OFFSETS, points[i].level) + signal(series, fit, at, &points[i], 0);
            }
            slopes[i] = (sides[1] - sides[0]) / (2 * step) * fit->parameters[p].spread;
        }
        at[p] = value;
        for (int i = 0; i < n; i++)
            columns[p * n + i] = dot(n, inverse + i * n, 1, slopes, 1);
        for (int q = 0; q <= p; q++)
            gram[p * n_means + q] = (p == q) + dot(n, columns + p * n, 1, columns + q * n, 1);
    }
    invert_factor(n_means, gram);
    for (int p = 0; p < n_means; p++) {
        result->log_determinant -= 2 * log(gram[p * n_means + p]);
        result->errors[p] =
            fit->parameters[p].spread * sqrt(dot(n_means, gram + p, n_means, gram + p, n_means));
    }
    free(columns), free(slopes), free(gram);
}

dense_result dense_fit(const ff_series *series, const ff_fit *fit) {
    const int n = series->curves[fit->curve].n_points;
    double at[FF_MAX_PARAMETERS] = {0},
           outliers[] = {fit->outliers.share[0], fit->outliers.share[1], fit->outliers.width};
    for (int p = 0; p < fit->first[FF_N_TERMS]; p++)
        at[p] = fit->parameters[p].value;
    point *points = gather_points(series, fit, at);
    double *inverse = FF_NEW(double, (n * n)), *whitened = FF_NEW(double, n);
    assert_true(inverse && whitened);
    dense_result result = {0};
    for (int round = fit->has_outliers ? 2 : 0;; round--) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j <= i; j++)
                inverse[i * n + j] = red_covariance(fit, at, &points[i], &points[j],
                                                    series->curves[fit->curve].span) +
                                     (i == j) / points[i].precision;
        invert_factor(n, inverse);
        for (int i = 0; i < n; i++)
            whitened[i] =
                dot(n, inverse + i * n, 1, &points->residual, sizeof *points / sizeof(double));
        if (round == 0) break;
        result.n_outliers = reweigh(points, n, inverse, whitened, outliers);
    }
    if (!fit->has_outliers) outliers[0] = outliers[1] = 0;
    for (int i = 0; i < n; i++) {
        double root = 1 / inverse[i * n + i],
               variance = root * root - 1 / points[i].precision + points[i].white;
        mixture own = mixture_at(outliers, whitened[i] * root, variance);
        result.log_likelihood += log(own.normal + own.outlier);
    }
    find_errors(series, fit, at, points, inverse, &result);
    free(points), free(inverse), free(whitened);
    return result;
}
