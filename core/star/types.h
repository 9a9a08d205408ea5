/* What the primitives of the full model take and give. docs/refinement.md states that model:
 *
 *     y = offset[band, group] + amplitude S(phase) + slow + nightly + white noise, or a wild value
 */
#ifndef FF_CORE_STAR_TYPES_H
#define FF_CORE_STAR_TYPES_H

#include <stdalign.h>

#include "foldfit.h"

/* The natural logarithm of the flux ratio of one magnitude, 0.4 ln 10. */
#define FF_LOG_MAGNITUDE 0.9210340371976184
/* The time scale of the noise that a night's points share. */
#define FF_NIGHT_DAYS 0.5

/* ---- A batch as series in time. */

/* A set is the points of one band and group. The largest sets have a level each, which weighing
 * fits; any others share their band's, about their own medians. */
enum { FF_MAX_LEVELS = 16 };

typedef struct {
    alignas(16) double time; /* days from the curve's middle */
    float value, variance;  /* less the set's median, in the curve's scale; of a typical point, 1 */
    float gap, night_decay; /* days since the point before, and what that leaves of its night */
    uint8_t band, level;
    int32_t index; /* among the curve's points in the batch */
    double y, w;   /* the batch's, in true units */
} ff_series_point;

typedef struct {
    int32_t begin, end; /* in the curve's part of `by_set` */
    int32_t band, level;
    int32_t main_set;    /* the band's largest, counted within the curve */
    bool free_level;     /* false for total fluxes, whose zero is known */
    double median, mean; /* of y; what centring took off the band */
} ff_series_set;

typedef struct {
    int64_t begin, set_begin;
    int32_t n_points, n_sets, n_levels; /* no points if the curve is not fitted */
    bool is_flux, are_differences, on_whole_days;
    double middle, span;  /* days */
    double scale;         /* a robust scatter of y */
    double mean_variance; /* of the points' `variance` */
    float least_white;    /* what the errors and the rounding of the values allow */
    int32_t band_points[FF_MAX_BANDS];
    float band_scatter[FF_MAX_BANDS]; /* of `value` */
} ff_series_curve;

/* What smoothing finds of a point, in the curve's scale. */
typedef struct {
    float slow, night, bent;  /* the walks, and what the signal's bend adds */
    float noise_variance;     /* white and nightly */
    float residual, deviates; /* from the whole model; the same in standard deviations */
    float weight, decay, slow_variance, slow_share, night_share; /* the filter's own */
} ff_point_state;

/* A curve of so few points has many close rivals for its period, and a lone extreme point is more
 * often its maximum than a fault. */
enum { FF_MOST_SPARSE_POINTS = 60 };

/* The prior on the share of wild points: as if so many had been seen of each kind. */
#define FF_PRIOR_WILD_POINTS 0.3
#define FF_PRIOR_NORMAL_POINTS 60.0

/* A point that strays this many standard deviations is wild, and is set aside. */
#define FF_WILD_DEVIATES 5.0F

/* The arrays are the host's or a device's. */
typedef struct {
    int64_t n_curves, n_points, n_sets;
    const ff_series_curve *curves;
    const ff_series_set *sets;
    const ff_series_point *points; /* each curve's in order of time */
    const int32_t *by_set;         /* [point]: the curve's points, set after set */
    bool has_wild_points, has_slow_variation;
    /* The back end's own: */
    ff_point_state *states; /* [point] */
    float *corrections;     /* [point], in the batch's order */
    const double *samples;  /* of ff_templates */
    int n_bands, n_phases;
} ff_series;

/* ---- Weighing: the most likely parameters of one account of a curve, and its likelihood. */

typedef enum {
    /* Variances, in the curve's scale. The misfit's is times S^2 + 2 (slope of S / its rms)^2. */
    FF_NOISE_WHITE,
    FF_NOISE_MISFIT,
    FF_NOISE_NIGHT,
    FF_NOISE_SLOW,
    /* Logarithms: of the slow variation's days, and of the wild points' share and width. */
    FF_NOISE_DAYS,
    FF_NOISE_WILD_SHARE,
    FF_NOISE_WILD_WIDTH,
    FF_N_NOISES
} ff_noise;

enum { FF_N_FILTERED = FF_NOISE_DAYS + 1 }; /* those that the filter's state depends on */

/* The bend adds the template half a cycle on, times a triangle wave. That frees the depth of a
 * secondary eclipse, which a bank has in steps. */
typedef enum { FF_AMPLITUDE, FF_BEND, FF_PHASE, FF_FREQUENCY, FF_N_SIGNALS } ff_signal;

typedef struct {
    /* The amplitude is in the curve's scale, the phase is that of the middle, and the frequency
     * counts cycles a span. */
    double signal[FF_N_SIGNALS];
    float noise[FF_N_NOISES], level[FF_MAX_LEVELS];
} ff_parameters;

typedef struct {
    int32_t curve, template_index; /* the latter -1 where nothing repeats */
    ff_parameters at;
    double least_cycles, most_cycles; /* if they are equal, the phase is held too */
    float gain[FF_MAX_BANDS];         /* on the template in each band */
    float loading[FF_MAX_BANDS];      /* on the walks */
    bool bends;
    float sharpness;  /* the template's rms slope, per cycle */
    float least_seen; /* variance of it that the points must see */
    int32_t faintest; /* its sample of minimum light */
    /* Results: */
    double cost; /* -2 ln(likelihood), less what the levels absorb; infinite if it does not count */
    double volume; /* ln of the volume that the signal's amplitude, phase and frequency may take */
    double error[FF_N_SIGNALS];
} ff_hypothesis;

/* ---- Smoothing: each point's slow variation and residual under a hypothesis. */

/* What is wanted besides the points' states. */
typedef enum {
    FF_SMOOTH_FOR_CORRECTIONS,
    FF_SMOOTH_FOR_LOADINGS,
    FF_SMOOTH_FOR_STATES
} ff_smoothing_aim;

typedef struct {
    ff_hypothesis hypothesis;
    ff_smoothing_aim aim;
    /* A point's correction is what to take off y for a search or a probe. It always levels the
     * groups, and pulls wild points in: as far as the next wildest, or `strictly` all the way. */
    bool less_slow, strictly;
    /* The result: the loadings with which the walks would follow each band best. */
    float loading[FF_MAX_BANDS];
} ff_smoothing;

/* ---- Contrasting, under the hypothesis that the curve was last smoothed with. */

typedef struct {
    int32_t curve, template_index;
    double signal[FF_N_SIGNALS];
    double faintest, width; /* cycles: the template's minimum, and its time below half of that */
    double
        brief_variance; /* of a slow variation so brief that it may be the eclipse that is sought */
    /* Results: chi2 of three degrees of freedom for odd against even cycles; and in standard
     * errors, a dip half a cycle from the minimum, and one anywhere else. */
    double alternation, secondary, other_dip;
} ff_contrasting;

/* ---- Polishing and measuring: the reported model, by least squares over the points that the
 * last smoothing kept. Magnitudes are offset + amplitude S. Fluxes, which the batch holds with
 * their sign reversed, are level - gain 10^(-0.4 amplitude S). */

enum { FF_POLISHED_PHASE, FF_POLISHED_FREQUENCY, FF_POLISHED_AMPLITUDE, FF_N_POLISHED };

typedef struct {
    int32_t curve, template_index;
    int32_t band; /* the only one to fit, or -1 */
    bool less_slow;
    /* Cycles at the middle, cycles a day, and magnitudes; and their limits. */
    double at[FF_N_POLISHED], low[FF_N_POLISHED], high[FF_N_POLISHED];
    double least_seen;
    double chi2; /* the result; infinite if the fit does not count */
} ff_polishing;

enum { FF_MAX_FOURIER_ORDER = 8 };

/* Sums over a band's points of w x^2, and of that times w and the noise's variance, for two x. */
typedef struct {
    /* The model's slope by the level, over the largest set; and the mean there of its slope by the
     * amplitude, in magnitudes. */
    double level_weight, level_noise, mean_sample;
    double amplitude_weight,
        amplitude_noise; /* its slope by the amplitude, less what levels absorb */
} ff_band_sums;

typedef struct {
    ff_polishing fit;
    /* Results: */
    double chi2_flat;
    int32_t n_outliers;
    double level[FF_MAX_BANDS], gain[FF_MAX_BANDS]; /* of each band's largest set */
    /* Lower triangles of sum(w slope slope), and of that times w and each point's variance: as the
     * noise has it, and as its residual has it. */
    double curvature[FF_N_POLISHED][FF_N_POLISHED], expected[FF_N_POLISHED][FF_N_POLISHED],
        seen[FF_N_POLISHED][FF_N_POLISHED];
    ff_band_sums bands[FF_MAX_BANDS];
    double phase_gap;
    double daily_window; /* |mean exp(2 pi i t / 1 d)|^2 */
    /* Of the band with most points kept: sums of w exp(i h angle), and of that times magnitude. */
    int32_t n_fourier_points;
    double fourier_gap, fourier_squares, window[2 * FF_MAX_FOURIER_ORDER + 1][2],
        moments[FF_MAX_FOURIER_ORDER + 1][2];
} ff_measuring;

#endif
