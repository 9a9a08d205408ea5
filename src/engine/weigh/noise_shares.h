/* How a fit's noise divides into quick and slow. */
#ifndef FF_ENGINE_WEIGH_NOISE_SHARES_H
#define FF_ENGINE_WEIGH_NOISE_SHARES_H

#include "engine/tasks.h"

/* The variance of the white and the nightly noise at a typical point. */
double ff_quick_variance(const ff_fit *fit);
/* The mean of the misfit's, which a sinusoid's points cannot tell from white noise. */
double ff_misfit_variance(const ff_fit *fit);
/* The share of the noise's variance that is slow or nightly. */
double ff_red_share(const ff_fit *fit);
/* The slow variation's variance over the quick. */
double ff_slow_ratio(const ff_fit *fit);
/* How many standard errors it stands above none. */
double ff_slow_sigmas(const ff_batch_work *work, const ff_fit *fit);
/* Whether it outweighs the noise, and lasts so long that under two cycles could look like it. */
bool ff_is_slower_than_run(const ff_batch_work *work, const ff_star *star);

#endif
