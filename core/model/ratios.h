/* Ratios, one for each band or level, whose logarithms have a normal prior. They are fitted beside
 * the parameters, so they pay for their freedom apart, by Laplace's method. */
#ifndef FF_CORE_MODEL_RATIOS_H
#define FF_CORE_MODEL_RATIOS_H

#include "core/model/fitter.h"

typedef struct {
    double precision; /* of the prior */
    double price, dearest;
} ff_ratios;

FF_INLINED ff_ratios ff_ratios_within(double log_spread) {
    const ff_ratios ratios = {1 / (log_spread * log_spread), 0, 0};
    return ratios;
}

/* The scoring step in the logarithm of one ratio, which lies `stray` from the prior's centre.
 * `sums` has the likelihood's gradient and information. */
FF_INLINED double ff_ratio_step(ff_ratios *ratios, double stray, const double *sums) {
    const double narrowing = ff_log_of(1 + sums[1] / ratios->precision) / 2;
    ratios->price += narrowing + ratios->precision * stray * stray / 2;
    ratios->dearest = fmax(ratios->dearest, narrowing);
    return (sums[0] - ratios->precision * stray) / (sums[1] + ratios->precision);
}

/* In ln(evidence), once each has stepped. Their mean is no parameter, so one goes free. */
FF_INLINED float ff_price_of_ratios(const ff_ratios *ratios) {
    return (float)(ratios->price - ratios->dearest);
}

#endif
