/* One pass over a curve: each lane's likelihood, with its gradient and Fisher's information. */
#ifndef FF_CORE_STAR_LIKELIHOOD_H
#define FF_CORE_STAR_LIKELIHOOD_H

#include "core/star/filter.h"

/* The terms that the mean is linear in, or nearly: the signal's, then the levels. */
enum { FF_MAX_TERMS = FF_N_SIGNALS + FF_MAX_LEVELS };

#define FF_TRIANGLE(row, column) ((row) * ((row) + 1) / 2 + (column))

/* Gradients are of ln(likelihood). */
typedef struct {
    ff_floats gradient[FF_MAX_TERMS], information[FF_TRIANGLE(FF_MAX_TERMS, 0)];
    ff_floats noise_gradient[FF_N_FILTERED], noise_information[FF_TRIANGLE(FF_N_FILTERED, 0)];
    ff_floats variance_gradient[FF_N_FILTERED]; /* of sum ln(variance) */
    ff_floats n_wild, width_gradient, width_information;
    ff_floats samples, sample_squares;
    double cost[FF_FLOAT_LANES], log_variance[FF_FLOAT_LANES]; /* the latter a mean */
} ff_likelihood;

/* The filter's derivatives by its noises move on to this point, from `last`, and take it in. */
FF_INLINED void ff_differentiate_noise(ff_walks by[FF_N_FILTERED], const ff_walks *last,
                                       const ff_accounts *accounts, const ff_series_point *point,
                                       ff_floats activity, const ff_filtered *step,
                                       ff_likelihood *sums) {
    ff_floats relative[FF_N_FILTERED], moved[FF_N_FILTERED];
    ff_floats decay = step->decay, weight = step->normal * step->inverse;
    float night = point->night_decay;
    FF_UNROLL
    for (int j = 0; j < FF_N_FILTERED; j++) {
        ff_walks *d = &by[j];
        d->slow *= decay;
        d->night *= night;
        d->slow_slow *= decay * decay;
        d->slow_night *= decay * night;
        d->night_night *= night * night;
        if (j == FF_NOISE_NIGHT) d->night_night += 1 - night * night;
        if (j == FF_NOISE_SLOW) d->slow_slow += step->renewal;
        if (j == FF_NOISE_DAYS) {
            d->slow += step->decay_slope * last->slow;
            d->slow_slow +=
                2 * decay * step->decay_slope * (last->slow_slow - accounts->noise[FF_NOISE_SLOW]);
            d->slow_night += step->decay_slope * night * last->slow_night;
        }
        ff_floats slow_share = d->slow_slow + d->slow_night;
        ff_floats night_share = d->night_night + d->slow_night, variance = slow_share + night_share;
        if (j == FF_NOISE_WHITE) variance += point->variance * step->unloading * step->unloading;
        if (j == FF_NOISE_MISFIT) variance += activity * step->unloading * step->unloading;
        relative[j] = variance * step->inverse;
        moved[j] = d->slow + d->night;
        sums->variance_gradient[j] += relative[j];
        sums->noise_gradient[j] += 0.5F * relative[j] * (step->heed * step->square - step->normal) +
                                   step->heed * step->inverse * step->surprise * moved[j];
        FF_UNROLL
        for (int k = 0; k <= j; k++)
            sums->noise_information[FF_TRIANGLE(j, k)] +=
                0.5F * step->normal * relative[j] * relative[k] + weight * moved[j] * moved[k];

        ff_floats slow_gain = weight * slow_share - step->slow_gain * relative[j];
        ff_floats night_gain = weight * night_share - step->night_gain * relative[j];
        d->slow += slow_gain * step->surprise - step->slow_gain * moved[j];
        d->night += night_gain * step->surprise - step->night_gain * moved[j];
        d->slow_slow -= slow_gain * step->slow_share + step->slow_gain * slow_share;
        d->slow_night -= slow_gain * step->night_share + step->slow_gain * night_share;
        d->night_night -= night_gain * step->night_share + step->night_gain * night_share;
    }
}

/* Each term goes through the same filter as the data, which leaves a weighted least squares. */
FF_INLINED void ff_regress(ff_floats followed[FF_MAX_TERMS][2], int first_term, int n_terms,
                           const ff_series_point *point, const ff_signal_terms *signal,
                           const ff_filtered *step, ff_floats weight, ff_likelihood *sums) {
    ff_floats news[FF_MAX_TERMS];
    FF_UNROLL_ON_GPU
    for (int j = first_term; j < n_terms; j++) {
        /* Not quite 0, or a level that has ended would decay into slow subnormal numbers. */
        ff_floats term = j < FF_N_SIGNALS
                             ? signal->slope[j % FF_N_SIGNALS]
                             : ff_floats_of(point->level == j - FF_N_SIGNALS ? 1 : 1e-6F);
        ff_floats slow = followed[j][0] * step->decay, night = followed[j][1] * point->night_decay;
        news[j] = step->unloading * term - slow - night;
        followed[j][0] = slow + step->slow_gain * news[j];
        followed[j][1] = night + step->night_gain * news[j];
        ff_floats weighted = weight * news[j];
        sums->gradient[j] += weighted * step->surprise;
        FF_UNROLL_ON_GPU
        for (int k = first_term; k <= j; k++)
            sums->information[FF_TRIANGLE(j, k)] += weighted * news[k];
    }
}

/* Logarithms are summed as products, whose exponents are taken out now and then. */
typedef struct {
    double factor[FF_FLOAT_LANES];
    int64_t exponent[FF_FLOAT_LANES];
} ff_product;

FF_INLINED void ff_multiply(ff_product *product, ff_floats factor, int32_t count) {
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++)
        product->factor[lane] *= FF_LANE(factor, lane);
    for (int lane = 0; count % 8 == 0 && lane < FF_FLOAT_LANES; lane++)
        product->exponent[lane] += ff_take_exponent(&product->factor[lane]);
}

FF_SHARED double ff_log_product(const ff_product *product, int lane) {
    return ff_log_of(product->factor[lane]) + (double)product->exponent[lane] * M_LN2;
}

/* `n_levels` is the curve's or more. With it constant, a GPU keeps the sums in registers. Without
 * `repeats`, no lane has a signal. */
FF_INLINED void ff_sum_likelihood(const ff_series *series, const ff_series_curve *curve,
                                  const ff_accounts *accounts, int n_levels, bool repeats,
                                  ff_likelihood *result) {
    const ff_floats zero = ff_floats_of(0);
    const ff_walks no_walks = {zero, zero, zero, zero, zero};
    const int n_terms = FF_N_SIGNALS + n_levels, n_phases = series->n_phases;
    const float per_span = (float)(1 / curve->span);
    const bool has_wild_points = series->has_wild_points;
    ff_likelihood sums;
    ff_filter filter = {no_walks, zero, zero};
    ff_walks derivatives[FF_N_FILTERED];
    ff_floats followed[FF_MAX_TERMS][2];
    ff_product density, variance;
    memset(&sums, 0, sizeof sums);
    memset(derivatives, 0, sizeof derivatives);
    memset(followed, 0, sizeof followed);
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++) {
        density.factor[lane] = variance.factor[lane] = 1;
        density.exponent[lane] = variance.exponent[lane] = 0;
    }
    ff_signal_terms signal = {zero, {zero, zero, zero, zero}, zero, zero, zero};
    const ff_series_point *points = series->points + curve->begin;
    for (int32_t i = 0, n_points = curve->n_points; i < n_points; i++) {
        const ff_series_point point = points[i];
        ff_fetch_point(series, curve->begin + i + FF_AHEAD);
        if (repeats) signal = ff_signal_at(accounts, n_phases, &point, per_span);
        ff_walks last = filter.walks;
        ff_filtered step = ff_filter_point(&filter, accounts, &point, &signal, has_wild_points);
        ff_differentiate_noise(derivatives, &last, accounts, &point, signal.activity, &step, &sums);

        ff_floats square = step.surprise * step.surprise, reach = 1 / (step.wild_variance + square);
        ff_floats weight = step.heed * step.inverse + 2 * step.wild * reach;
        if (repeats)
            ff_regress(followed, 0, n_terms, &point, &signal, &step, weight, &sums);
        else
            ff_regress(followed, FF_N_SIGNALS, n_terms, &point, &signal, &step, weight, &sums);
        ff_floats own = accounts->wild_variance / step.wild_variance;
        sums.n_wild += step.wild;
        sums.width_gradient += step.wild * own * (square - step.wild_variance) * reach;
        sums.width_information += 0.5F * step.wild * own * own;
        sums.samples += signal.sample;
        sums.sample_squares += signal.sample * signal.sample;
        ff_multiply(&density, step.density * step.unloading, i);
        ff_multiply(&variance, step.variance / (step.unloading * step.unloading), i);
        for (int lane = 0; !has_wild_points && lane < FF_FLOAT_LANES; lane++)
            sums.cost[lane] += FF_LANE(step.square, lane);
    }
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++) {
        sums.cost[lane] -= 2 * ff_log_product(&density, lane);
        sums.log_variance[lane] = ff_log_product(&variance, lane) / curve->n_points;
    }
    *result = sums;
}

#endif
