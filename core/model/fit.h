/* One model of one curve, as the optimiser takes and returns it. docs/refinement.md states it:
 *
 *     value = offset + scale * shape(phase) + red noise + white noise, or an outlier
 *
 * A model is whichever terms have parameters. */
#ifndef FF_CORE_MODEL_FIT_H
#define FF_CORE_MODEL_FIT_H

#include "core/model/series.h"
#include "core/model/term_list.h"

#define FF_TERM_KIND(NAME, name) FF_TERM_##NAME,
typedef enum {
    FF_FRAME_TERMS(FF_TERM_KIND) FF_MEAN_TERMS(FF_TERM_KIND) FF_WHITE_TERMS(FF_TERM_KIND)
        FF_RED_TERMS(FF_TERM_KIND) FF_N_TERMS
} ff_term_kind;

enum {
    FF_FIRST_NOISE_TERM = FF_TERM_WHITE,
    FF_N_WHITE_TERMS = FF_TERM_OSCILLATOR - FF_TERM_WHITE,
    FF_MAX_PARAMETERS = 512,
    FF_MAX_NOISE_PARAMETERS = 12
};

/* The priors of a family of parameters share a factor, which is fitted too. */
typedef enum { FF_NO_FAMILY, FF_EVEN_FAMILY, FF_ODD_FAMILY, FF_N_FAMILIES } ff_family;

/* A parameter of the mean has a normal prior. One of the noise is positive, has only its limits,
 * and has a relative error. */
typedef struct {
    double value, centre;
    double low, high;
    float spread; /* of the prior; 0 holds the parameter */
    float reach;  /* the longest step over which the model is nearly linear */
    float error;
    int32_t family;
} ff_parameter;

/* A point is an outlier, fainter or brighter, with these chances. It then has a Cauchy
 * distribution of this width. */
typedef struct {
    float share[2], width;
} ff_outliers;

/* What a kept fit leaves for the search and the match to see, as bits. The groups are always
 * levelled, and the few wildest outliers winsorised. */
enum {
    FF_VIEW = 1,
    FF_LESS_SLOW = 2,
    FF_LESS_SIGNAL = 4,
    FF_LESS_OUTLIERS = 8, /* all of them */
    FF_LESS_FLARES = 16,  /* all the bright ones */
    FF_FOR_THE_BATCH = 32 /* the sampled fit sees it too */
};

/* Of the scan points that a view gave, and of their dips. */
typedef struct {
    uint64_t greatest_square[2], sum_squares[2]; /* of wy */
    int32_t n_dips;
    float variance;        /* of the values, before they were scaled */
    double batch_variance; /* the same of the batch's; 0 if that is as it was */
} ff_view_sums;

/* The strongest run of faint residuals in phase. */
typedef struct {
    float sigmas, phase, width, depth;
} ff_dip;

typedef struct {
    double log_likelihood;
    double log_evidence; /* that, integrated over the mean's parameters by Laplace's method */
    float n_absorbed;    /* the parameters of the mean in effect */
    float n_outliers;
    int32_t n_iterations;
    /* Of a periodic model: the rise in ln(likelihood) from the null model's, with a limit on what
     * any one visit, or any one cycle, may add. */
    float visits_gain, cycles_gain;
    float seen;      /* the variance of the signal at the points */
    float sigmas;    /* its size over its standard error, were its shape known */
    float window[2]; /* |mean exp(2 pi i h phase)|^2, for h = 1 and 2 */
    /* Of a kept fit: */
    ff_dip dip;
    float phase_gap;    /* the longest stretch without a point */
    float phase_excess; /* how far the residuals follow the phase, in sigmas */
    float phase_misfit; /* and what share of their variance that is */
    ff_view_sums view;
} ff_fit_result;

typedef struct {
    int32_t curve;
    int32_t label; /* the host's own */
    int32_t template_index;
    int16_t first[FF_N_TERMS + 1]; /* a term's parameters end where the next one's begin */
    int16_t most_iterations;
    int16_t n_moments; /* within an exposure, over which the mean is averaged */
    int16_t main_band;
    bool only_main_band, has_outliers, fits_loadings, fits_error_scales;
    bool is_kept; /* it leaves its residuals in the series; a request keeps a curve once at most */
    bool sets_null; /* and its densities too */
    int16_t view;
    float trust;       /* a factor on what a visit or a cycle may gain */
    float sharpness;   /* the shape's rms slope per cycle, over its rms */
    float faint_phase; /* of its minimum */
    float quiet_phase; /* at which one cycle ends and the next begins */
    float floor;       /* the template's value at maximum light */
    float origin;      /* and where it counts as no signal: that, if it has eclipses, or else 0 */
    float template_unit[FF_MAX_BANDS], loading[FF_MAX_BANDS]; /* factors on it, and on red noise */
    float tint[FF_MAX_BANDS];                                 /* that on a change of colour */
    float error_scale[FF_MAX_LEVELS];       /* a factor on each level's stated variances */
    float mean_stated;                      /* of the variances, with those factors */
    float loading_price, error_scale_price; /* in ln(evidence), by Laplace's method */
    float family_scale[FF_N_FAMILIES];
    ff_outliers outliers;
    ff_fit_result result;
    ff_parameter parameters[];
} ff_fit;

FF_INLINED int ff_count(const ff_fit *fit, ff_term_kind kind) {
    return fit->first[kind + 1] - fit->first[kind];
}

FF_INLINED int64_t ff_fit_bytes(const ff_fit *fit) {
    return (int64_t)(sizeof(ff_fit) + fit->first[FF_N_TERMS] * sizeof(ff_parameter));
}

/* A term's k-th parameter. */
#define FF_OF(fit, KIND, k) ((fit)->parameters[(fit)->first[FF_TERM_##KIND] + (k)])

#endif
