/* What a measurement needs, and its errors. */
#ifndef FF_CONFIGS_CALIBRATION_MEASUREMENTS_H
#define FF_CONFIGS_CALIBRATION_MEASUREMENTS_H

/* ---- What a measurement needs for a value. No script refits these. */

/* A width or a depth with a greater relative error has no value. */
#define FF_MOST_WIDTH_ERROR 0.3
#define FF_MOST_DEPTH_ERROR 0.5
/* What has no beginning or no end in the curve, and lasts over this share of it, is a step or a
 * drift. */
#define FF_MOST_OPEN_SHARE 0.15
/* From this many standard errors on, a rate moves the period to its value at the middle. */
#define FF_BENT_SIGMAS 4.0
/* The phase's scatter may pass white noise by its own error before it counts. */
#define FF_WANDER_ERROR 0.35
/* The most points of a visit that count as sharing one misfit. */
#define FF_MOST_SHARERS 6.0
/* In standard errors: a secondary where the shape has one, and a dip found anywhere. */
#define FF_SECONDARY_SIGMAS 3.0
#define FF_DIP_SIGMAS 5.0
/* Eclipses whose depths differ by less keep their order. */
#define FF_DEEPER_SIGMAS 1.5
/* From so many standard errors on, a dip in the residuals is an eclipse of its own. */
#define FF_OWN_DIP_SIGMAS 6.0
/* Nothing is compared with a first harmonic of fewer standard errors, as a contact binary's is. */
#define FF_FIRST_HARMONIC_SIGMAS 2.0
#define FF_MOST_FOURIER_PHASE_ERROR 1.0 /* radians */
/* Two frequencies are one within this many cycles a span, and a sum of two within that. */
#define FF_MODE_RESOLUTION 1.5
#define FF_SUM_RESOLUTION 0.6
/* The densities of what is no mode. They only rank a peak against its aliases. */
#define FF_EXPECTED_PEAK_DENSITY 1e-2
#define FF_LIKELY_PEAK_DENSITY 1e-4
/* A secondary's phase with a greater error has no value. */
#define FF_MOST_PHASE2_ERROR 0.05
/* An eclipse that is wider than this share of a cycle cannot be told from the tides. */
#define FF_WIDE_ECLIPSE 0.2
/* Peak-to-peak magnitudes of a fit to fluxes. Differences need the lower limit because they cannot
 * tell a small amplitude from a bright star. */
#define FF_LEAST_DIFFERENCE_MAG 0.01
#define FF_MOST_FLUX_MAG 20.0

/* ---- Errors. bench/measurements.py checks these. */

/* In simulations, an eclipse's profile moves its depth and its width by these shares; a template
 * misses a star's range by the third; and the choice of outliers moves the scatter by the last. */
#define FF_DEPTH_MISFIT 0.009
#define FF_WIDTH_MISFIT 0.02
#define FF_RANGE_MISFIT 0.03
#define FF_SCATTER_MISFIT 0.015
/* A star's own shape misses its range by this share. */
#define FF_OWN_RANGE_MISFIT 0.008
/* A mode's sums and differences with the period move its amplitude by this share. */
#define FF_MODE_MISFIT 0.025
/* A slow variation shows once it is this many standard errors above none. By design. */
#define FF_SLOW_SIGMAS 4.0

#endif
