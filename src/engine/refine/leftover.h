/* What a template leaves over: at the true period its residuals still repeat, as when a secondary
 * eclipse lies where no template has one. */
#ifndef FF_ENGINE_REFINE_LEFTOVER_H
#define FF_ENGINE_REFINE_LEFTOVER_H

#include "engine/refine/star.h"

/* The part of chi2 that other nights' residuals at the same phase predict, or 0 if chance could
 * give as much. The star holds the fit's terms, and its points in order of time. */
double ff_repeating_chi2(ff_star *star, const ff_fit *fit);

#endif
