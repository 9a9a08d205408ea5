/* The noise that a portrait leaves: its size, its random walk, and its wild points. The star's
 * second mode or eccentric eclipse was noise to the contest, so this fits them anew. C and CUDA. */
#ifndef FF_CORE_PORTRAIT_NOISE_H
#define FF_CORE_PORTRAIT_NOISE_H

#include <assert.h>

#include "core/portrait/model.h"
#include "core/portrait/team.h"

/* A point's weight falls as the cube of its deviation, from this square of it on. */
#define FF_TAME_SQUARE 12.0
/* A walk must lower -2 ln(likelihood) by this much. */
#define FF_WALK_COST 6.0

/* The walks that are tried: none, each size at each time scale, and the portrait's own. */
enum { FF_WALK_SIZES = 6, FF_WALK_SCALES = 5, FF_N_WALKS = 2 + FF_WALK_SIZES * FF_WALK_SCALES };

typedef struct {
    double ratio, days;
} ff_walk;

FF_SHARED ff_walk ff_walk_at(const ff_portrait *portrait, int index) {
    const double ratios[FF_WALK_SIZES] = {0.15, 0.5, 2, 8, 40, 400};
    const double days[FF_WALK_SCALES] = {0.03, 0.3, 3, 30, 300};
    ff_walk walk = {0, 1}, own = {portrait->walk_ratio, portrait->walk_days};
    if (index == 0) return walk;
    if (index == FF_N_WALKS - 1) return own;
    walk.ratio = ratios[(index - 1) % FF_WALK_SIZES];
    walk.days = days[(index - 1) / FF_WALK_SIZES];
    return walk;
}

static_assert(sizeof(ff_point_fit) <= sizeof(ff_point_state), "it takes a state's place");

FF_SHARED ff_point_fit *ff_point_fits(const ff_series *series, int32_t curve) {
    return (ff_point_fit *)(series->states + series->curves[curve].begin);
}

FF_INLINED void ff_fetch_fit(const ff_series *series, const ff_series_curve *curve, int32_t i) {
    ff_fetch(series->points + curve->begin, curve->n_points, i, sizeof(ff_series_point));
    ff_fetch(series->states + curve->begin, curve->n_points, i, sizeof(ff_point_fit));
}

/* A Kalman filter's knowledge of the walk, in units of the white variance. It starts as zeros. */
typedef struct {
    double mean, doubt;
} ff_walker;

/* Moves on by a gap, and returns the decay. A rational function stands for exp(-x). */
FF_SHARED double ff_walk_on(ff_walker *walker, ff_walk walk, double gap) {
    double x = fmin(gap / walk.days, 1e3), growth = x * (1 + x * (0.5 + x * (1.0 / 6)));
    double decay = 1 / (1 + growth);
    walker->mean *= decay;
    walker->doubt = decay * (decay * walker->doubt + growth * (1 + decay) * walk.ratio);
    return decay;
}

FF_SHARED void ff_heed(ff_walker *walker, double pull, double surprise) {
    walker->mean += pull * surprise;
    walker->doubt *= 1 - pull;
}

/* -2 ln(likelihood) of the residuals with their present weights, at the best white variance. */
FF_SHARED double ff_walk_cost(const ff_series *series, int32_t curve, ff_walk walk) {
    const ff_series_point *points = series->points + series->curves[curve].begin;
    const ff_point_fit *fits = ff_point_fits(series, curve);
    int32_t n = series->curves[curve].n_points;
    ff_walker walker = {0, 0};
    double squares = 1e-30, product = 1, exponent = 0;
    for (int32_t i = 0; i < n; i++) {
        ff_fetch_fit(series, &series->curves[curve], i + FF_AHEAD);
        ff_walk_on(&walker, walk, points[i].gap);
        double variance = walker.doubt + points[i].variance / (double)fits[i].weight;
        double surprise = fits[i].residual - walker.mean, inverse = 1 / variance;
        squares += surprise * surprise * inverse;
        product *= variance;
        exponent += ff_take_exponent(&product);
        ff_heed(&walker, walker.doubt * inverse, surprise);
    }
    return exponent * M_LN2 + ff_log_of(product) + n * ff_log_of(squares);
}

/* Gives each point its weight and its filter, and returns the white variance that they show. */
FF_SHARED double ff_filter_residuals(const ff_series *series, ff_portrait *portrait) {
    const ff_series_curve *curve = &series->curves[portrait->curve];
    const ff_series_point *points = series->points + curve->begin;
    ff_point_fit *fits = ff_point_fits(series, portrait->curve);
    ff_walk walk = {portrait->walk_ratio, portrait->walk_days};
    ff_walker walker = {0, 0};
    double squares = 0, n_kept = 0, white = portrait->variance;
    for (int32_t i = 0; i < curve->n_points; i++) {
        ff_fetch_fit(series, curve, i + FF_AHEAD);
        double decay = ff_walk_on(&walker, walk, points[i].gap);
        double inverse = 1 / (walker.doubt + points[i].variance);
        double surprise = fits[i].residual - walker.mean, weight = 1;
        double square = surprise * surprise * inverse + 1e-30;
        if (series->has_wild_points && square > FF_TAME_SQUARE * white) {
            double tameness = FF_TAME_SQUARE * white / square;
            weight = tameness * sqrt(tameness) + 1e-20;
        }
        inverse *= weight;
        double pull = walker.doubt * inverse, precision = sqrt(inverse / white);
        fits[i].weight = (float)weight;
        fits[i].decay = (float)decay;
        fits[i].pull = (float)pull;
        fits[i].precision = (float)precision;
        fits[i].surprise = (float)(surprise * precision);
        squares += surprise * surprise * inverse;
        n_kept += weight;
        ff_heed(&walker, pull, surprise);
    }
    portrait->n_kept = n_kept;
    /* Rounded values and stated errors set a floor, as they do in the contest. */
    return fmax(squares / fmax(1.0, n_kept - portrait->n_fitted), (double)curve->least_white);
}

FF_SHARED void ff_settle_variance(const ff_series *series, ff_portrait *portrait) {
    enum { MAX_PASSES = 8 };
    for (int pass = 1;; pass++) {
        double variance = ff_filter_residuals(series, portrait);
        if (pass == MAX_PASSES || fabs(variance - portrait->variance) < 0.005 * variance) return;
        portrait->variance = variance;
    }
}

/* From the residuals. `costs` is the team's room for FF_N_WALKS, or NULL to keep the walk. */
FF_SHARED void ff_fit_noise(const ff_series *series, ff_portrait *portrait, double *costs) {
    if (FF_TEAM_LEADS) ff_settle_variance(series, portrait);
    FF_TEAM_MEET();
    if (!series->has_slow_variation || !costs) return;
    FF_TEAM_FOR (w, FF_N_WALKS) {
        ff_walk walk = ff_walk_at(portrait, w);
        bool is_tried =
            w == 0 || w == FF_N_WALKS - 1 || walk.days < series->curves[portrait->curve].span;
        costs[w] = is_tried ? ff_walk_cost(series, portrait->curve, walk) : INFINITY;
        if (w > 0) costs[w] += FF_WALK_COST;
    }
    FF_TEAM_MEET();
    if (FF_TEAM_LEADS) {
        int best = 0;
        for (int w = 1; w < FF_N_WALKS; w++)
            if (costs[w] < costs[best]) best = w;
        ff_walk walk = ff_walk_at(portrait, best);
        if (walk.ratio != portrait->walk_ratio || walk.days != portrait->walk_days) {
            portrait->walk_ratio = walk.ratio;
            portrait->walk_days = walk.days;
            ff_settle_variance(series, portrait);
        }
    }
    FF_TEAM_MEET();
}

#endif
