/* A radially pulsating star: a temperature cycle, whose effect falls with wavelength, plus a grey
 * radius cycle, which makes red bands rounder and later. */
#ifndef FF_MODELS_PULSATOR_H
#define FF_MODELS_PULSATOR_H

/* How strongly light answers to temperature at each wavelength. */
typedef enum { FF_STAR_AF, FF_STAR_FG, FF_STAR_M, FF_STAR_SPOTTED } ff_star_type;

/* The V curve is a sawtooth of unit height with a bump on it, smoothed. Lengths are in cycles. */
typedef struct {
    double rise;      /* from minimum to maximum light */
    double curvature; /* the decline is 1 - exp(-curvature x), x running from 0 to 1 */
    double smoothing; /* sigma of a Gaussian */
    double bump_height, bump_phase, bump_width; /* a Gaussian brightening */
} ff_pulsator;

/* A band's amplitude of temperature origin, relative to V. */
double ff_temperature_response(ff_star_type type, double wavelength_nm);

/* One cycle in magnitudes. `radius_share` is the radius cycle's amplitude over that in V, and
 * `n_phases` a power of two up to FF_MAX_PHASES. */
void ff_pulsator_cycle(const ff_pulsator *star, double radius_share, double response, int n_phases,
                       double *cycle);

#endif
