/* Fitting a portrait: Gauss-Newton steps in turn with the noise, and then the errors. C and CUDA.
 */
#ifndef FF_CORE_PORTRAIT_FIT_H
#define FF_CORE_PORTRAIT_FIT_H

#include "core/portrait/equations.h"

/* A step that promises a smaller fall in chi2 is not taken. */
#define FF_SETTLED_CHI2 0.02

/* Takes the trial as the portrait, and finds the step from there. */
FF_SHARED void ff_accept_trial(ff_portrait *portrait, ff_easel *easel) {
    ff_factor(easel);
    if (!FF_TEAM_LEADS) return;
    const double *gradient = easel->matrix + easel->n_free * easel->stride;
    portrait->chi2 = gradient[easel->n_free];
    easel->promise = ff_squared_length(gradient, easel->n_free);
    for (int j = 0; j < easel->n_free; j++) {
        portrait->at[easel->parameter[j]] = easel->trial[easel->parameter[j]];
        easel->step[j] = gradient[j];
    }
    ff_substitute_back(easel, easel->step);
}

/* From the trial, which is the portrait itself before and after. Says whether it moved. */
FF_SHARED bool ff_descend(const ff_series *series, ff_portrait *portrait, ff_easel *easel) {
    enum { MAX_EVALUATIONS = 8 };
    double stride = 1, least = INFINITY, start = 0;
    for (int evaluation = 1;; evaluation++) {
        ff_sum_equations(series, portrait, easel, false);
        if (FF_TEAM_LEADS) ff_add_priors(portrait, easel, true);
        FF_TEAM_MEET();
        double chi2 = easel->matrix[easel->n_free * easel->stride + easel->n_free];
        bool is_better = chi2 < least || evaluation == 1;
        if (evaluation == 1) start = chi2;
        if (is_better) ff_accept_trial(portrait, easel);
        FF_TEAM_MEET();
        least = is_better ? chi2 : least;
        stride = is_better ? fmin(1.0, 2 * stride) : stride / 4;
        bool is_done =
            evaluation == MAX_EVALUATIONS || !(stride * easel->promise > FF_SETTLED_CHI2);
        FF_TEAM_FOR (j, easel->n_free) {
            int p = easel->parameter[j];
            easel->trial[p] = portrait->at[p];
            if (!is_done)
                easel->trial[p] = ff_allowed(p, portrait->at[p] + stride * easel->step[j]);
        }
        FF_TEAM_MEET();
        if (is_done) return start - least > 1;
    }
}

FF_SHARED void ff_find_residuals(const ff_series *series, const ff_portrait *portrait) {
    const ff_series_curve *curve = &series->curves[portrait->curve];
    ff_point_fit *fits = ff_point_fits(series, portrait->curve);
    ff_slopes none = {NULL, NULL};
    FF_TEAM_FOR (i, curve->n_points) {
        const ff_series_point *point = &series->points[curve->begin + i];
        ff_portrayed found = ff_portray_point(series, portrait, portrait->at, point, none);
        fits[i].residual = (float)(point->value - found.value);
        fits[i].phase = (float)found.phase;
        fits[i].gain = (float)found.gain;
        fits[i].shape = (float)found.shape;
        fits[i].slope = (float)found.slope;
        fits[i].joins_visit =
            i > 0 && ff_joins_visit(point, portrait->at[FF_P_CYCLES] / curve->span);
    }
    FF_TEAM_MEET();
}

/* How far an eclipse lies below maximum light. Its slopes go in `row`. */
FF_SHARED void ff_find_depth(const ff_series *series, ff_portrait *portrait, const ff_easel *easel,
                             int eclipse, double *row) {
    enum { N_PHASES = 64 };
    const double *at = portrait->at;
    ff_slopes none = {NULL, NULL}, slopes = {row, easel->column};
    int band = portrait->main_band;
    double brightest = INFINITY, phase = 0;
    for (int i = 0; i < N_PHASES; i++) {
        double value = ff_shape_at(series, portrait, at, band, (double)i / N_PHASES, 0, none).value;
        if (value < brightest) brightest = value, phase = (double)i / N_PHASES;
    }
    ff_shape_at(series, portrait, at, band, phase, -1, slopes);
    phase = eclipse ? at[FF_P_PHASE2] : 0;
    portrait->depth[eclipse] =
        ff_shape_at(series, portrait, at, band, phase, 1, slopes).value - brightest;
    if (eclipse == 0) portrait->brightest = brightest;
}

/* The variance of a quantity whose response to the gradient is `response`, if the gradient scatters
 * as the easel's matrix says. */
FF_SHARED double ff_scattered_variance(const ff_easel *easel, const double *response) {
    double sum = 0;
    for (int j = 0; j < easel->n_free; j++) {
        const double *row = easel->matrix + j * easel->stride;
        double part = row[j] * response[j] / 2;
        for (int k = 0; k < j; k++)
            part += row[k] * response[k];
        sum += 2 * part * response[j];
    }
    return sum;
}

/* An error is the greater of two: from the fitted noise, and with each visit's own residuals for
 * its noise, since a misfit gathers where the curve is steep. */
FF_SHARED void ff_find_errors(const ff_series *series, ff_portrait *portrait, ff_easel *easel) {
    int n_free = easel->n_free, n_wanted = n_free + (portrait->template_index < 0 ? 2 : 0);
    ff_sum_equations(series, portrait, easel, false);
    if (FF_TEAM_LEADS) ff_add_priors(portrait, easel, false);
    FF_TEAM_MEET();
    ff_factor(easel);
    FF_TEAM_FOR (j, n_wanted) {
        double *response = easel->inverse + j * easel->stride;
        for (int k = 0; k < easel->stride; k++)
            response[k] = k == j && j < n_free;
        if (j >= n_free) ff_find_depth(series, portrait, easel, j - n_free, response);
        ff_substitute_forward(easel, response);
        double variance = ff_squared_length(response, n_free);
        ff_substitute_back(easel, response);
        response[n_free] = variance;
    }
    FF_TEAM_MEET();
    if (FF_TEAM_LEADS) {
        portrait->chi2 = easel->matrix[n_free * easel->stride + n_free];
        portrait->n_fitted = n_free;
        for (int j = 0; j < n_free; j++) {
            double spread = portrait->spread[easel->parameter[j]];
            portrait->n_fitted -= easel->inverse[j * easel->stride + n_free] / (spread * spread);
        }
    }
    FF_TEAM_MEET();
    ff_sum_equations(series, portrait, easel, true);
    /* The fit has shrunk the residuals, the more so where few of them are independent. */
    double unfitted = fmax(portrait->n_kept / fmax(1.0, portrait->n_kept - portrait->n_fitted),
                           1 / fmax(0.4, 1 - portrait->n_fitted / portrait->n_independent));
    FF_TEAM_FOR (j, n_wanted) {
        const double *response = easel->inverse + j * easel->stride;
        double error =
            sqrt(fmax(response[n_free], unfitted * ff_scattered_variance(easel, response)));
        if (j < n_free) portrait->error[easel->parameter[j]] = (float)error;
        if (j >= n_free) portrait->depth_error[j - n_free] = error;
    }
}

/* The series' corrections become the residuals, with the wild ones tamed. A brief walk may be a
 * mode and stays in them, while a slow one is taken out by the filter's pass back. */
FF_SHARED void ff_leave_residuals(const ff_series *series, ff_portrait *portrait) {
    const ff_series_curve *curve = &series->curves[portrait->curve];
    const ff_point_fit *fits = ff_point_fits(series, portrait->curve);
    bool is_slow = portrait->walk_days > FF_BRIEF_WALK_DAYS;
    double later = 0, shared = is_slow ? 0 : portrait->walk_ratio / (1 + portrait->walk_ratio);
    portrait->n_independent = 0;
    for (int32_t i = curve->n_points - 1; i >= 0; i--) {
        const ff_series_point *point = &series->points[curve->begin + i];
        ff_fetch_fit(series, curve, i - FF_AHEAD);
        double own = (double)fits[i].surprise * fits[i].precision - fits[i].pull * later;
        later = fits[i].decay * (later + own);
        series->corrections[curve->begin + point->index] =
            is_slow ? (float)(own * point->variance * portrait->variance)
                    : fits[i].weight * fits[i].residual;
        portrait->n_independent += fits[i].weight * (1 - shared * fits[i].decay * fits[i].decay);
    }
}

FF_SHARED void ff_portray(const ff_series *series, ff_portrait *portrait, ff_easel *easel) {
    if (FF_TEAM_LEADS) ff_set_easel(easel, portrait);
    FF_TEAM_MEET();
    if (portrait->n_rounds == 0) {
        ff_descend(series, portrait, easel);
        return;
    }
    bool has_moved = true;
    for (int round = 0;; round++) {
        ff_find_residuals(series, portrait);
        /* Trying the walks costs as much as a descent, so it is done in every other round. */
        ff_fit_noise(series, portrait, round % 2 ? easel->costs : NULL);
        if (round == portrait->n_rounds || (round > 1 && !has_moved)) break;
        has_moved = ff_descend(series, portrait, easel);
    }
    if (FF_TEAM_LEADS) ff_leave_residuals(series, portrait);
    FF_TEAM_MEET();
    ff_find_errors(series, portrait, easel);
    FF_TEAM_MEET();
}

#endif
