/* Instruments misjudge their errors by different factors. With one factor for all, red noise would
 * take up one instrument's excess scatter, and a period could gain by easing that. So each level
 * may have its own. */
#ifndef FF_CORE_MODEL_ERROR_SCALES_H
#define FF_CORE_MODEL_ERROR_SCALES_H

#include "core/model/ratios.h"

FF_ROUTINE void ff_apply_error_scales(const ff_fitter *self) {
    const ff_table table = self->table;
    FF_EACH_LANE (lane, table.chunks) {
        ff_floats sum = FF_ZERO;
        FF_EACH_ROW(row, table, lane) {
            const ff_floats stated =
                FF_AT(self->slots.variance, row.slot) *
                ff_gather(self->fit->error_scale, FF_INTS_AT(self->slots.level, row.slot));
            FF_OUT(row, STATED) = stated;
            sum += ff_floats_min(stated, ff_floats_of(FF_MOST_COUNTED_VARIANCE));
        }
        ff_deposit(&self->block, 0, lane, sum);
    }
    const double sum = ff_sum(&self->block, 1)[0];
    if (FF_THREAD == 0) self->fit->mean_stated = (float)(sum / self->curve->n_points);
    FF_BARRIER();
}

/* A scoring step in each. `sums` has the gradient and the information of each one's logarithm. What
 * they have in common goes to the white noise, which so remains a typical point's. */
FF_SHARED void ff_update_error_scales(ff_fitter *self, const double *sums) {
    ff_fit *fit = self->fit;
    ff_parameter *white = &FF_OF(fit, WHITE, 0);
    const int n = self->curve->n_levels;
    ff_ratios ratios = ff_ratios_within(FF_ERROR_SCALE_SPREAD);
    double centre = 0, weight = 0;
    FF_NEVER_UNROLL
    for (int l = 0; l < n; l++)
        centre += ff_log_of(fit->error_scale[l]) / n;
    FF_NEVER_UNROLL
    for (int l = 0; l < n; l++) {
        const double step =
            ff_ratio_step(&ratios, ff_log_of(fit->error_scale[l]) - centre, &sums[2 * l]);
        fit->error_scale[l] =
            (float)fmax(fit->error_scale[l] * ff_clamp(1 + self->stride * step, 0.2, 5),
                        self->curve->levels[l].least_white / white->value);
        weight += self->curve->levels[l].weight / fit->error_scale[l];
    }
    fit->error_scale_price = ff_price_of_ratios(&ratios);
    FF_NEVER_UNROLL
    for (int l = 0; l < n; l++)
        fit->error_scale[l] *= (float)weight;
    if (white->spread > 0) ff_set_value(self, fit->first[FF_TERM_WHITE], white->value / weight);
}

/* By how far each point lies from what all the others foretell. */
FF_ROUTINE void ff_refit_error_scales(ff_fitter *self) {
    const ff_table table = self->table;
    const float white = self->terms.at[self->fit->first[FF_TERM_WHITE]], left = ff_noise_left(self);
    FF_EACH_LANE (lane, table.chunks) {
        ff_floats sums[2 * FF_MAX_LEVELS];
        FF_UNROLL
        for (int k = 0; k < 2 * FF_MAX_LEVELS; k++)
            sums[k] = FF_ZERO;
        FF_EACH_ROW(row, table, lane) {
            const ff_ints level = FF_INTS_AT(self->slots.level, row.slot);
            const ff_floats miss = FF_IN(row, APART),
                            inverse = ff_inverse(FF_IN(row, UNCERTAINTY) + FF_IN(row, WHITE));
            const ff_floats share = white * FF_IN(row, STATED) * inverse,
                            weight = 0.5F * FF_IN(row, INLIER) * share;
            FF_UNROLL
            for (int l = 0; l < FF_MAX_LEVELS; l++) {
                const ff_ints is_own = (level == l) & FF_IS_HEEDED(row);
                sums[2 * l] += ff_only(is_own, weight * (miss * miss * inverse - left));
                sums[2 * l + 1] += ff_only(is_own, weight * share);
            }
        }
        FF_UNROLL
        for (int k = 0; k < 2 * FF_MAX_LEVELS; k++)
            ff_deposit(&self->block, k, lane, sums[k]);
    }
    const double *sums = ff_sum(&self->block, 2 * FF_MAX_LEVELS);
    if (FF_THREAD == 0) ff_update_error_scales(self, sums);
    FF_BARRIER();
    ff_apply_error_scales(self);
}

#endif
