/* The priors of a star's shape. */
#ifndef FF_CONFIGS_CALIBRATION_SHAPES_H
#define FF_CONFIGS_CALIBRATION_SHAPES_H

/* ---- Shapes. bench/accuracy.py checks these. */

/* A template has twin minima from this correlation with itself half a cycle on, and eclipses from
 * this skewness on. By design. */
#define FF_TWIN_LIKENESS 0.7
#define FF_ECLIPSE_SKEWNESS 0.9
/* The prior's spread of a low harmonic about the template's, over the template's rms; and how many
 * harmonics' worth of belief that has against the star's own. */
#define FF_SHAPE_SPREAD 0.04
#define FF_FAMILY_FREEDOM 1.0
/* The same of a band's amplitude, and of the secondary's depth, which the bank has in quarters. */
#define FF_GAIN_SPREAD 0.1
#define FF_SECONDARY_SPREAD 0.08
/* The same of the share by which every other minimum is deeper. */
#define FF_ALTERNATION_SPREAD 0.15
/* A star has left its template once its harmonics spread so many times as far as their prior. */
#define FF_LEFT_TEMPLATE_SCALE 2
/* A harmonic takes so many points. */
#define FF_POINTS_A_HARMONIC 12.0
/* An exposure that smears a shape is averaged at so many moments. */
#define FF_EXPOSURE_MOMENTS 5

/* ---- Other terms' normal priors: a spread, or a centre and a spread. They are wide by design, and
 * bench/measurements.py checks the errors that follow. */

/* A band's amplitude, for differences of flux and for an event. */
#define FF_DIFFERENCE_GAIN_SPREAD 0.5
#define FF_EVENT_GAIN_SPREAD 0.25
/* Eclipses: the secondary's phase, in cycles; each width, and each band's depth, as shares; and the
 * wave between them, as a share of the depth. */
#define FF_SECONDARY_PHASE_SPREAD 0.1
#define FF_WIDTH_SPREAD 0.8
#define FF_SECOND_WIDTH_SPREAD 0.4
#define FF_ECLIPSE_TINT_SPREAD 0.3
#define FF_WAVE_SPREAD 0.07
/* Their profile, about that of two discs. */
#define FF_FLOOR_PRIOR 0.2, 0.3
#define FF_RIM_PRIOR 0.2, 0.25
#define FF_FOOT_PRIOR 0.4, 0.6
/* An event's steepness, near a lens's. */
#define FF_STEEPNESS_PRIOR 2.5, 2
/* A modulation of ln(amplitude), or of the phase over the shape's sharpness. */
#define FF_MODULATION_SPREAD 0.5
/* A bend that the search did not find. One that it found has a density of one over the second. */
#define FF_FREE_BEND_SPREAD 5
#define FF_BEND_PRIOR_WIDTH 4.0

#endif
