/* The likelihood, in which any point may be an outlier.
 *
 *     p(value | the points before) = (1 - shares) Normal(innovation) + share Cauchy(innovation)
 *
 * The filter must stay linear, so it heeds each point by a weight that is fixed within a pass: the
 * chance that the point is no outlier, given all the others. */
#ifndef FF_CORE_MODEL_OUTLIERS_H
#define FF_CORE_MODEL_OUTLIERS_H

#include "core/model/fitter.h"

typedef struct {
    ff_floats normal, outlier; /* densities, times their shares */
    ff_floats reach;           /* the square of the Cauchy distribution's width */
} ff_mixture;

FF_INLINED ff_mixture ff_mixture_at(ff_outliers outliers, ff_floats miss, ff_floats variance) {
    ff_floats square = miss * miss, inverse = ff_inverse(variance);
    ff_floats share =
        ff_where(miss > 0, ff_floats_of(outliers.share[0]), ff_floats_of(outliers.share[1]));
    ff_mixture mixture;
    mixture.reach = outliers.width * outliers.width + 9 * variance;
    mixture.normal = (1 - outliers.share[0] - outliers.share[1]) *
                     (float)(M_2_SQRTPI * M_SQRT2 / 4) * ff_root(inverse) *
                     ff_exp(-0.5F * square * inverse);
    mixture.normal = ff_only(square * inverse < 80, mixture.normal);
    mixture.outlier =
        share * (float)M_2_PI * ff_root(mixture.reach) * ff_inverse(mixture.reach + square);
    return mixture;
}

/* Of the innovations. It leaves each point's DENSITY. */
FF_ROUTINE double ff_log_likelihood(const ff_fitter *self) {
    const ff_table table = self->table;
    const ff_outliers outliers = self->fit->outliers;
    const bool has_outliers = ff_uniform(self->fit->has_outliers);
    FF_EACH_LANE (lane, self->block.chunks) {
        ff_floats sum = FF_ZERO;
        FF_EACH_ROW(row, table, lane) {
            ff_floats miss = FF_IN(row, INNOVATION), density;
            ff_floats variance = FF_IN(row, FORETOLD) + FF_IN(row, WHITE);
            if (has_outliers) {
                ff_mixture mixture = ff_mixture_at(outliers, miss, variance);
                density = ff_ln(mixture.normal + mixture.outlier + 1e-30F);
            } else {
                density = -0.5F * (miss * miss * ff_inverse(variance) +
                                   ff_ln((float)(2 * M_PI) * variance));
            }
            sum += FF_OUT(row, DENSITY) = ff_only(FF_IS_HEEDED(row), density);
        }
        ff_deposit(&self->block, 0, lane, sum);
    }
    return ff_sum(&self->block, 1)[0];
}

/* Of the outliers' shares and width. */
FF_SHARED double ff_log_outlier_prior(ff_outliers outliers) {
    double stray = (ff_log_of(outliers.width) - FF_OUTLIER_LOG_WIDTH) / FF_OUTLIER_LOG_WIDTH_SPREAD;
    return FF_PRIOR_OUTLIERS / 2 * ff_log_of((double)outliers.share[0] * outliers.share[1]) +
           FF_PRIOR_INLIERS * ff_log_of(1.0 - outliers.share[0] - outliers.share[1]) -
           stray * stray / 2;
}

/* One step of expectation and maximisation. `sums` are the outliers on each side, and the gradient
 * and the information of ln(width). */
FF_SHARED void ff_update_outliers(ff_fit *fit, const double *sums, int n_points) {
    ff_outliers *outliers = &fit->outliers;
    for (int side = 0; side < 2; side++)
        outliers->share[side] =
            (float)ff_clamp((sums[side] + FF_PRIOR_OUTLIERS / 2) /
                                (n_points + FF_PRIOR_OUTLIERS + FF_PRIOR_INLIERS),
                            1e-9, FF_MOST_OUTLIER_SHARE);
    double prior = 1 / (FF_OUTLIER_LOG_WIDTH_SPREAD * FF_OUTLIER_LOG_WIDTH_SPREAD);
    double gradient = sums[2] - prior * (ff_log_of(outliers->width) - FF_OUTLIER_LOG_WIDTH);
    outliers->width *= (float)ff_exp_of(ff_clamp(gradient / (sums[3] + prior), -1.5, 1.5));
    fit->result.n_outliers = (float)(sums[0] + sums[1]);
}

FF_ROUTINE void ff_reweigh(ff_fitter *self) {
    const ff_table table = self->table;
    const ff_outliers outliers = self->fit->outliers;
    const float square_width = outliers.width * outliers.width;
    FF_EACH_LANE (lane, self->block.chunks) {
        ff_floats sums[4] = {FF_ZERO, FF_ZERO, FF_ZERO, FF_ZERO};
        FF_EACH_ROW(row, table, lane) {
            ff_floats miss = FF_IN(row, APART), square = miss * miss;
            ff_mixture mixture =
                ff_mixture_at(outliers, miss, FF_IN(row, UNCERTAINTY) + FF_IN(row, WHITE));
            ff_floats chance =
                ff_only(FF_IS_HEEDED(row),
                        mixture.outlier * ff_inverse(mixture.normal + mixture.outlier + 1e-30F));
            ff_floats pull = chance * ff_inverse(mixture.reach + square),
                      own = square_width * ff_inverse(mixture.reach);
            FF_OUT(row, INLIER) = 1 - chance;
            FF_OUT(row, TAIL) = 2 * pull;
            sums[0] += ff_only(miss > 0, chance);
            sums[1] += ff_only(miss <= 0, chance);
            sums[2] += pull * own * (square - mixture.reach);
            sums[3] += 0.5F * chance * own * own;
        }
        FF_UNROLL
        for (int k = 0; k < 4; k++)
            ff_deposit(&self->block, k, lane, sums[k]);
    }
    const double *sums = ff_sum(&self->block, 4);
    if (FF_THREAD == 0) ff_update_outliers(self->fit, sums, self->curve->n_points);
    FF_BARRIER();
}

#endif
