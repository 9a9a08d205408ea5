/* Polishing: least squares for the reported model, over the points kept. For C and CUDA. Each
 * set's level and gain are linear, and are solved for at every evaluation. */
#ifndef FF_CORE_STAR_POLISH_H
#define FF_CORE_STAR_POLISH_H

#include "core/star/smooth.h"

/* Not zero, so that a set keeps a level even if all its points are set aside. */
#define FF_ASIDE_WEIGHT 0x1p-100
/* In units of the band's mean flux; a gain above zero keeps the band's magnitude finite. */
#define FF_LEAST_GAIN 1e-12

/* A point's numbers: the model's slopes, then these. */
enum { FF_TERM_Y = FF_N_POLISHED, FF_TERM_SHAPE, FF_N_TERMS };

typedef struct {
    double term[FF_N_TERMS];
    double w, sample, cycles;
} ff_point_terms;

FF_SHARED ff_point_terms ff_terms_of(const ff_series *series, const ff_polishing *fit,
                                     const ff_series_set *set, int32_t place) {
    const ff_series_curve *curve = &series->curves[fit->curve];
    ff_fetch_in_set(series, curve, set, place);
    int64_t i = curve->begin + series->by_set[curve->begin + place];
    const ff_series_point *point = &series->points[i];
    int n_phases = series->n_phases;
    const double *row =
        series->samples + ((int64_t)fit->template_index * series->n_bands + set->band) * n_phases;
    ff_point_terms terms;
    double amplitude = fit->at[FF_POLISHED_AMPLITUDE], rise;
    terms.cycles = fit->at[FF_POLISHED_PHASE] + fit->at[FF_POLISHED_FREQUENCY] * point->time;
    terms.cycles -= floor(terms.cycles);
    terms.sample = ff_interpolate(row, n_phases, terms.cycles * n_phases, &rise);
    terms.w = ff_is_wild(&series->states[i]) ? point->w * FF_ASIDE_WEIGHT : point->w;
    double shape = amplitude * terms.sample, factor = 1;
    if (curve->is_flux) {
        shape = -ff_exp_of(-FF_LOG_MAGNITUDE * shape);
        factor = -FF_LOG_MAGNITUDE * shape;
    }
    terms.term[FF_POLISHED_PHASE] = factor * amplitude * n_phases * rise;
    terms.term[FF_POLISHED_FREQUENCY] = terms.term[FF_POLISHED_PHASE] * point->time;
    terms.term[FF_POLISHED_AMPLITUDE] = factor * terms.sample;
    terms.term[FF_TERM_Y] =
        fit->less_slow ? point->y - curve->scale * series->states[i].slow : point->y;
    terms.term[FF_TERM_SHAPE] = shape;
    return terms;
}

/* One set's model is level + gain * shape. What is left of a term once those two have absorbed
 * what they can is term - origin - along * (shape - its origin). */
typedef struct {
    double origin[FF_N_TERMS], along[FF_N_TERMS], level, gain;
    double products[FF_N_TERMS][FF_N_TERMS]; /* of the terms less their origins: a lower triangle */
    double weight, chi2_flat, sample_spread;
} ff_set_fit;

FF_SHARED ff_set_fit ff_fit_set(const ff_series *series, const ff_polishing *fit,
                                const ff_series_set *set) {
    ff_set_fit sums;
    memset(&sums, 0, sizeof sums);
    /* Sums about the means, updated a point at a time, so that nothing cancels. */
    double mean_sample = 0;
    for (int32_t place = set->begin; place < set->end; place++) {
        ff_point_terms point = ff_terms_of(series, fit, set, place);
        double share = point.w / (sums.weight + point.w), weight = share * sums.weight;
        sums.weight += point.w;
        FF_UNROLL
        for (int j = 0; j < FF_N_TERMS; j++) {
            point.term[j] -= sums.origin[j];
            sums.origin[j] += share * point.term[j];
            FF_UNROLL
            for (int k = 0; k <= j; k++)
                sums.products[j][k] += weight * point.term[j] * point.term[k];
        }
        sums.sample_spread += weight * (point.sample - mean_sample) * (point.sample - mean_sample);
        mean_sample += share * (point.sample - mean_sample);
    }
    sums.chi2_flat = sums.products[FF_TERM_Y][FF_TERM_Y];
    if (!set->free_level) { /* about zero flux instead */
        sums.origin[FF_TERM_Y] += set->mean;
        for (int j = 0; j < FF_N_TERMS; j++)
            for (int k = 0; k <= j; k++)
                sums.products[j][k] += sums.weight * sums.origin[j] * sums.origin[k];
        memset(sums.origin, 0, sizeof sums.origin);
        sums.origin[FF_TERM_Y] = -set->mean;
    }
    const double *with_shape = sums.products[FF_TERM_SHAPE];
    bool is_flux = series->curves[fit->curve].is_flux;
    for (int j = 0; is_flux && with_shape[FF_TERM_SHAPE] > 0 && j < FF_N_TERMS; j++)
        sums.along[j] = with_shape[j] / with_shape[FF_TERM_SHAPE];
    sums.gain = sums.along[FF_TERM_Y] = is_flux ? fmax(sums.along[FF_TERM_Y], FF_LEAST_GAIN) : 1;
    sums.level = sums.origin[FF_TERM_Y] - sums.gain * sums.origin[FF_TERM_SHAPE];
    return sums;
}

/* The weighted product of what is left of terms j >= k. What is left of y is the residual. */
FF_SHARED double ff_left_product(const ff_set_fit *sums, int j, int k) {
    const double *with_shape = sums->products[FF_TERM_SHAPE], *along = sums->along;
    return sums->products[j][k] - along[j] * with_shape[k] - along[k] * with_shape[j] +
           along[j] * along[k] * with_shape[FF_TERM_SHAPE];
}

/* chi2 after a step x is about chi2 - 2 gradient.x + x.curvature.x. */
typedef struct {
    double gradient[FF_N_POLISHED], curvature[FF_N_POLISHED][FF_N_POLISHED];
} ff_quadratic;

FF_SHARED void ff_evaluate(const ff_series *series, ff_polishing *fit, ff_quadratic *quadratic) {
    const ff_series_curve *curve = &series->curves[fit->curve];
    double chi2 = 0, weight = 0, seen = 0;
    memset(quadratic, 0, sizeof *quadratic);
    for (int s = 0; s < curve->n_sets; s++) {
        const ff_series_set *set = &series->sets[curve->set_begin + s];
        if (fit->band >= 0 && set->band != fit->band) continue;
        ff_set_fit sums = ff_fit_set(series, fit, set);
        chi2 += fmax(0.0, ff_left_product(&sums, FF_TERM_Y, FF_TERM_Y));
        weight += sums.weight;
        seen += sums.sample_spread;
        for (int j = 0; j < FF_N_POLISHED; j++) {
            quadratic->gradient[j] += sums.gain * ff_left_product(&sums, FF_TERM_Y, j);
            for (int k = 0; k <= j; k++)
                quadratic->curvature[j][k] += sums.gain * sums.gain * ff_left_product(&sums, j, k);
        }
    }
    fit->chi2 = seen > fit->least_seen * weight ? chi2 : INFINITY;
}

/* The Gauss-Newton step of the parameters that no limit holds. Returns the fall in chi2 that it
 * promises. */
FF_SHARED double ff_newton_step(const ff_polishing *fit, ff_quadratic quadratic,
                                double step[FF_N_POLISHED]) {
    for (int j = 0; j < FF_N_POLISHED; j++) {
        step[j] = quadratic.gradient[j];
        quadratic.curvature[j][j] *= 1 + 1e-9; /* lets a degenerate fit move */
        bool held = step[j] > 0 ? fit->at[j] >= fit->high[j] : fit->at[j] <= fit->low[j];
        if (!held && quadratic.curvature[j][j] > 0) continue;
        for (int k = 0; k < FF_N_POLISHED; k++)
            quadratic.curvature[j][k] = quadratic.curvature[k][j] = j == k;
        step[j] = 0;
    }
    if (!ff_solve_symmetric(FF_N_POLISHED, &quadratic.curvature[0][0], step)) return 0;
    double fall = 0;
    for (int j = 0; j < FF_N_POLISHED; j++)
        fall += step[j] * quadratic.gradient[j];
    return fall;
}

/* Descends to a minimum of chi2, to a thousandth of a standard error. */
FF_SHARED void ff_polish(const ff_series *series, ff_polishing *fit) {
    enum { MAX_EVALUATIONS = 24 };
    double tolerance = 1e-6 / series->curves[fit->curve].n_points;
    double stride = 1, step[FF_N_POLISHED];
    ff_quadratic here, there;
    ff_evaluate(series, fit, &here);
    for (int i = 1; i < MAX_EVALUATIONS; i++) {
        if (!(stride * ff_newton_step(fit, here, step) > tolerance * fit->chi2)) break;
        ff_polishing next = *fit;
        for (int j = 0; j < FF_N_POLISHED; j++)
            next.at[j] = ff_clamp(fit->at[j] + stride * step[j], fit->low[j], fit->high[j]);
        ff_evaluate(series, &next, &there);
        bool better = next.chi2 < fit->chi2;
        stride = better ? fmin(1.0, 2 * stride) : stride / 4;
        if (!better) continue;
        *fit = next;
        here = there;
    }
}

#endif
