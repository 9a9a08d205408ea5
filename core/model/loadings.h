/* A quasar varies more in the blue, as a pulsator does. Unless the null model may say so too, a
 * template gains by its colours alone. So each band has a factor on the red noise. */
#ifndef FF_CORE_MODEL_LOADINGS_H
#define FF_CORE_MODEL_LOADINGS_H

#include "core/model/ratios.h"

FF_ROUTINE void ff_apply_loadings(const ff_fitter *self) {
    const ff_fit *fit = self->fit;
    const ff_table table = self->table;
    FF_EACH_LANE (lane, table.chunks)
        FF_EACH_ROW(row, table, lane) {
            ff_ints band = FF_INTS_AT(self->slots.band, row.slot);
            ff_floats loading = ff_only(FF_IN(row, STATED) > 0, ff_gather(fit->loading, band));
            if (fit->only_main_band) loading = ff_only(band == fit->main_band, loading);
            FF_OUT(row, TINT) = ff_only(loading > 0, ff_gather(fit->tint, band));
            FF_OUT(row, LOADING) = loading;
        }
}

FF_INLINED void ff_update_loadings(ff_fitter *self, const double *sums, int n_bands) {
    ff_ratios ratios = ff_ratios_within(FF_LOADING_SPREAD);
    float *loading = self->fit->loading, mean = 0;
    for (int b = 0; b < n_bands; b++) {
        const double step = ff_ratio_step(&ratios, ff_log_of(loading[b]), &sums[2 * b]);
        loading[b] *= (float)ff_clamp(1 + 0.7 * step, 0.5, 2);
        mean += loading[b] * (float)self->curve->band_points[b] / (float)self->curve->n_points;
    }
    self->fit->loading_price = ff_price_of_ratios(&ratios);
    for (int b = 0; b < n_bands; b++)
        loading[b] = (float)ff_clamp(loading[b] / mean, 0.1, 10);
}

/* Each band is regressed on what the other points foretell. */
FF_ROUTINE void ff_refit_loadings(ff_fitter *self) {
    const ff_table table = self->table;
    const int n_bands = ff_uniform(self->bank.n_bands);
    FF_EACH_LANE (lane, self->block.chunks)
        for (int b = 0; b < n_bands; b++) {
            ff_floats along = FF_ZERO, power = FF_ZERO;
            FF_EACH_ROW(row, table, lane) {
                ff_floats miss = FF_IN(row, APART), red = FF_IN(row, RESIDUAL) - miss;
                ff_floats weight =
                    ff_only((FF_INTS_AT(self->slots.band, row.slot) == b) & FF_IS_HEEDED(row),
                            red * FF_IN(row, INLIER) *
                                ff_inverse(FF_IN(row, UNCERTAINTY) + FF_IN(row, WHITE)));
                along += weight * miss, power += weight * red;
            }
            ff_deposit(&self->block, 2 * b, lane, along);
            ff_deposit(&self->block, 2 * b + 1, lane, power);
        }
    const double *sums = ff_sum(&self->block, 2 * n_bands);
    if (FF_THREAD == 0) ff_update_loadings(self, sums, n_bands);
    FF_BARRIER();
    ff_apply_loadings(self);
}

#endif
