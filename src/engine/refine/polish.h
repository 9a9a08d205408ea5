/* Least squares for the continuous model of star.h. */
#ifndef FF_ENGINE_REFINE_POLISH_H
#define FF_ENGINE_REFINE_POLISH_H

#include "engine/refine/star.h"

/* chi2 after a step x is about chi2 - 2 gradient.x + x.curvature.x. */
typedef struct {
    double gradient[FF_N_PARAMETERS];
    double curvature[FF_N_PARAMETERS][FF_N_PARAMETERS]; /* the lower triangle */
} ff_quadratic;

typedef enum {
    FF_POLISH_ROUGH,    /* to a fiftieth of a standard error, for comparing fits */
    FF_POLISH_FINE,     /* for the fit that is reported */
    FF_POLISH_AMPLITUDE /* at a fixed period and phase */
} ff_polish_mode;

static inline const double *ff_prepared_row(const ff_templates *templates, int index, int band) {
    return templates->samples + ((int64_t)index * templates->n_bands + band) * templates->n_phases;
}

/* Peak to peak, of the prepared template. */
double ff_prepared_range(const ff_templates *templates, int index, int band);

/* Sets the fit's chi2, and the star's terms, levels and gains. `quadratic` may be NULL. */
void ff_evaluate(ff_star *star, ff_fit *fit, ff_quadratic *quadratic);

/* Gives a first amplitude to a fit that has a template, phase and frequency. */
void ff_guess_amplitude(ff_star *star, ff_fit *fit);

/* Descends to a minimum of chi2, within the star's and the template's range of periods. The star's
 * terms are then those of some nearby fit. */
void ff_polish(ff_star *star, ff_fit *fit, ff_polish_mode mode);

#endif
