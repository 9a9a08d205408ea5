/* The likelihood of a series, a point at a time, for C and CUDA. Each lane holds one hypothesis.
 *
 * The slow and the nightly variation are damped random walks, which a Kalman filter follows. A
 * point's surprise is normal with the filter's variance; or wild, from a Cauchy distribution; or,
 * soon after a wild point, much like that one. The filter heeds a point as far as it is normal. */
#ifndef FF_CORE_STAR_FILTER_H
#define FF_CORE_STAR_FILTER_H

#include "core/star/ahead.h"

/* The chance that a point straight after a wild one is like it, as on a bad night or in a flare. */
#define FF_ECHO_CHANCE 0.7F
/* The same on a later night, which means that the slow variation has made a step. */
#define FF_STEP_CHANCE 0.05F

typedef struct {
    ff_floats noise[FF_NOISE_DAYS], per_day, wild_share, wild_variance;
    ff_floats amplitude, bend, slope_scale, level[FF_MAX_LEVELS], gain[FF_MAX_BANDS];
    ff_floats unloading[FF_MAX_BANDS];     /* the filter sees each band over its loading */
    const double *samples[FF_FLOAT_LANES]; /* NULL where nothing repeats */
    double origin[FF_FLOAT_LANES], rate[FF_FLOAT_LANES]; /* samples; samples a day */
    int faintest[FF_FLOAT_LANES];
    float step_chance;
    float curvature; /* of total fluxes: 0.4 ln 10 magnitudes for each unit of the curve's scale */
} ff_accounts;

FF_SHARED void ff_set_account(ff_accounts *accounts, int lane, const ff_series *series,
                              const ff_hypothesis *hypothesis, const ff_parameters *at) {
    const ff_series_curve *curve = &series->curves[hypothesis->curve];
    for (int j = 0; j < FF_NOISE_DAYS; j++)
        FF_LANE(accounts->noise[j], lane) = at->noise[j];
    FF_LANE(accounts->per_day, lane) = (float)ff_exp_of(-at->noise[FF_NOISE_DAYS]);
    FF_LANE(accounts->wild_share, lane) = (float)ff_exp_of(at->noise[FF_NOISE_WILD_SHARE]);
    FF_LANE(accounts->wild_variance, lane) = (float)ff_exp_of(2 * at->noise[FF_NOISE_WILD_WIDTH]);
    FF_LANE(accounts->amplitude, lane) = (float)at->signal[FF_AMPLITUDE];
    FF_LANE(accounts->bend, lane) = (float)at->signal[FF_BEND];
    for (int j = 0; j < curve->n_levels; j++)
        FF_LANE(accounts->level[j], lane) = at->level[j];
    for (int b = 0; b < series->n_bands; b++) {
        FF_LANE(accounts->gain[b], lane) = hypothesis->gain[b];
        FF_LANE(accounts->unloading[b], lane) = 1 / hypothesis->loading[b];
    }
    accounts->step_chance = series->has_slow_variation ? FF_STEP_CHANCE : 0;
    int64_t k = hypothesis->template_index;
    double phase = at->signal[FF_PHASE], cycles = at->signal[FF_FREQUENCY];
    FF_LANE(accounts->slope_scale, lane) = k < 0 ? 0 : 1 / hypothesis->sharpness;
    accounts->samples[lane] =
        k < 0 ? NULL : series->samples + k * series->n_bands * series->n_phases;
    /* Whole cycles that make every position positive, so that truncation rounds down. */
    accounts->origin[lane] = (phase + ceil(cycles / 2 - phase) + 1) * series->n_phases;
    accounts->rate[lane] = k < 0 ? 0 : cycles / curve->span * series->n_phases;
    accounts->faintest[lane] = hypothesis->faintest;
    bool is_total = curve->is_flux && !curve->are_differences;
    accounts->curvature = is_total ? (float)(FF_LOG_MAGNITUDE * curve->scale) : 0;
}

/* The periodic part of the model at one point. */
typedef struct {
    ff_floats value, slope[FF_N_SIGNALS];
    ff_floats bent;
    ff_floats sample, activity; /* the template, and the factor on the misfit's variance */
} ff_signal_terms;

FF_INLINED ff_signal_terms ff_signal_at(const ff_accounts *accounts, int n_phases,
                                        const ff_series_point *point, float per_span) {
    ff_floats left = ff_floats_of(0), right = left, far_left = left, far_right = left;
    ff_floats part = left, distance = left;
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++) {
        if (!accounts->samples[lane]) continue;
        const double *row = accounts->samples[lane] + point->band * n_phases;
        double position = accounts->origin[lane] + accounts->rate[lane] * point->time;
        int64_t whole = (int64_t)position;
        int mask = n_phases - 1, below = (int)(whole & mask), opposite = below ^ (n_phases / 2);
        FF_LANE(part, lane) = (float)(position - (double)whole);
        FF_LANE(left, lane) = (float)row[below];
        FF_LANE(right, lane) = (float)row[(below + 1) & mask];
        FF_LANE(far_left, lane) = (float)row[opposite];
        FF_LANE(far_right, lane) = (float)row[(opposite + 1) & mask];
        FF_LANE(distance, lane) = (float)((opposite - accounts->faintest[lane]) & mask);
    }
    ff_signal_terms terms;
    ff_floats gain = accounts->gain[point->band];
    distance = (distance + part) * (1 / (float)n_phases) - 0.5F;
    ff_floats triangle = 1 - 4 * ff_floats_max(distance, -distance);
    ff_floats bent = gain * triangle * (far_left + part * (far_right - far_left));
    ff_floats slope = gain * (right - left) * (float)n_phases;
    terms.sample = left + part * (right - left);
    ff_floats shape = gain * terms.sample + accounts->bend * bent, factor = ff_floats_of(1);
    terms.value = accounts->amplitude * shape;
    if (accounts->curvature > 0) {
        /* The flux is exp(-x), near enough (1 - x / 16)^16; `quotient` is (1 - that) / x. */
        ff_floats x = accounts->curvature * terms.value, quotient = ff_floats_of(1.0F / 16);
        factor = ff_floats_min(ff_floats_max(1 - x * (1.0F / 16), ff_floats_of(0.2F)),
                               ff_floats_of(1.5F));
        FF_UNROLL
        for (int i = 0; i < 4; i++) {
            quotient *= 1 + factor;
            factor *= factor;
        }
        terms.value *= quotient;
    }
    terms.slope[FF_AMPLITUDE] = factor * shape;
    terms.bent = accounts->amplitude * accounts->bend * bent;
    terms.slope[FF_BEND] = factor * accounts->amplitude * bent;
    terms.slope[FF_PHASE] = factor * accounts->amplitude * slope;
    terms.slope[FF_FREQUENCY] = terms.slope[FF_PHASE] * ((float)point->time * per_span);
    slope *= accounts->slope_scale;
    terms.activity = factor * factor * (shape * shape + 2 * slope * slope);
    return terms;
}

/* What is known of the two walks, or a derivative of that: their means and their covariances. */
typedef struct {
    ff_floats slow, night, slow_slow, slow_night, night_night;
} ff_walks;

/* Starts as zeros. */
typedef struct {
    ff_walks walks;
    ff_floats last_surprise, last_wildness;
} ff_filter;

/* One point's way through the filter. */
typedef struct {
    ff_floats decay, decay_slope, renewal; /* of the slow walk; the slope is by ln(days) */
    ff_walks before;                       /* the prediction for this point */
    ff_floats slow_share, night_share;     /* of the surprise's variance */
    ff_floats white, variance, inverse, surprise, square; /* the last in variances */
    ff_floats density;
    ff_floats normal, wild, stepped; /* the chances that the point is so; an echo is none of them */
    ff_floats unloading;
    ff_floats heed; /* minus twice the normal part's slope by `square` */
    ff_floats wild_variance, slow_gain, night_gain;
} ff_filtered;

/* The density at the surprise, and who may claim it. (1 + z^2 / 128)^-64 stands for the normal. */
FF_INLINED void ff_judge_surprise(const ff_filter *filter, const ff_accounts *accounts,
                                  float night_decay, bool has_wild_points, ff_filtered *step) {
    ff_floats square = step->surprise * step->surprise;
    step->square = square * step->inverse;
    step->density = (float)(0.25 * M_2_SQRTPI * M_SQRT2) * ff_floats_sqrt(step->inverse);
    step->wild_variance = accounts->wild_variance + 9 * step->variance;
    step->normal = step->heed = ff_floats_of(1);
    step->wild = step->stepped = ff_floats_of(0);
    if (!has_wild_points) return; /* the caller adds `square` to the cost */

    step->square = ff_floats_min(step->square, ff_floats_of(128));
    ff_floats root = 1 / (1 + step->square * (1.0F / 128)), bell = root;
    FF_UNROLL
    for (int i = 0; i < 6; i++)
        bell *= bell;
    bool is_later_night = night_decay < 0.3F;
    float step_chance = is_later_night ? accounts->step_chance : 0;
    ff_floats echo_chance =
        (is_later_night ? step_chance : FF_ECHO_CHANCE * night_decay) * filter->last_wildness;
    ff_floats normal = (1 - echo_chance) * (1 - accounts->wild_share) * step->density * bell;
    ff_floats wild = (1 - echo_chance) * accounts->wild_share * (float)M_1_PI *
                     ff_floats_sqrt(step->wild_variance) / (step->wild_variance + square);
    ff_floats last = filter->last_surprise, change = step->surprise - last;
    ff_floats spread = step->variance;
    if (!is_later_night) spread = 4 * spread + 0.04F * last * last;
    ff_floats echo =
        echo_chance * (float)M_1_PI * ff_floats_sqrt(spread) / (spread + change * change);
    step->density = normal + wild + echo;
    ff_floats inverse = 1 / step->density;
    if (is_later_night) step->stepped = echo * inverse;
    /* The small term keeps products of these chances clear of underflow. */
    step->normal = normal * inverse + 1e-9F;
    step->wild = wild * inverse;
    step->heed = step->normal * root;
}

FF_INLINED ff_filtered ff_filter_point(ff_filter *filter, const ff_accounts *accounts,
                                       const ff_series_point *point, const ff_signal_terms *signal,
                                       bool has_wild_points) {
    ff_filtered step;
    /* A rational function stands for the decay exp(-x). */
    ff_floats x = ff_floats_min(point->gap * accounts->per_day, ff_floats_of(100));
    ff_floats growth = x * (1 + x * (0.5F + x * (1.0F / 6)));
    step.decay = 1 / (1 + growth);
    step.decay_slope = step.decay * step.decay * x * (1 + x * (1 + 0.5F * x));
    step.renewal = growth * step.decay * (1 + step.decay);
    float night = point->night_decay;
    ff_walks *walks = &filter->walks;
    walks->slow *= step.decay;
    walks->night *= night;
    walks->slow_slow =
        step.decay * step.decay * walks->slow_slow + step.renewal * accounts->noise[FF_NOISE_SLOW];
    walks->slow_night *= step.decay * night;
    walks->night_night =
        night * night * walks->night_night + (1 - night * night) * accounts->noise[FF_NOISE_NIGHT];
    step.before = *walks;

    step.slow_share = walks->slow_slow + walks->slow_night;
    step.night_share = walks->night_night + walks->slow_night;
    step.unloading = accounts->unloading[point->band];
    step.white = step.unloading * step.unloading *
                 (point->variance * accounts->noise[FF_NOISE_WHITE] +
                  signal->activity * accounts->noise[FF_NOISE_MISFIT]);
    step.variance = step.white + ff_floats_max(step.slow_share + step.night_share, ff_floats_of(0));
    step.inverse = 1 / step.variance;
    step.surprise =
        step.unloading * (point->value - accounts->level[point->level] - signal->value) -
        walks->slow - walks->night;
    ff_judge_surprise(filter, accounts, night, has_wild_points, &step);

    step.slow_gain = step.normal * step.inverse * step.slow_share;
    step.night_gain = step.normal * step.inverse * step.night_share;
    walks->slow += (step.slow_gain + step.stepped * step.stepped) * step.surprise;
    walks->night += step.night_gain * step.surprise;
    walks->slow_slow -= step.slow_gain * step.slow_share;
    walks->slow_night -= step.slow_gain * step.night_share;
    walks->night_night -= step.night_gain * step.night_share;
    filter->last_surprise = step.surprise;
    filter->last_wildness =
        ff_floats_max(1 - step.normal - step.stepped * step.stepped, ff_floats_of(0));
    return step;
}

#endif
