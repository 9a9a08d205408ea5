/* Which models are fitted, and which of two is taken. */
#ifndef FF_CONFIGS_CALIBRATION_RIVALS_H
#define FF_CONFIGS_CALIBRATION_RIVALS_H

/* The optimiser stops at a step that gains less. By design. */
#define FF_SETTLED_LOG_EVIDENCE 0.1

/* ---- Null models. bench/calibration.py checks these. */

/* A curve is white if its slow variation is under so many standard errors, and its nights' own
 * under this share of the white noise. */
#define FF_WHITE_SIGMAS 1.0
#define FF_WHITE_NIGHT_SHARE 0.5
/* More outliers than this may all be of a band whose errors are too small. */
#define FF_WHITE_OUTLIERS 3.0
/* From these ratios of the red noise to the white on, a fit is tried with an oscillator, with a
 * change of colour, and with a rotation. */
#define FF_SMOOTH_SHARE 0.05
#define FF_LEAST_COLOUR_RATIO 0.1
#define FF_LEAST_ROTATION_RATIO 0.3
/* No other noise makes up a gain in ln(likelihood) of this much a point, and this much besides. */
#define FF_SAFE_GAIN_A_POINT 0.1
#define FF_SAFE_GAIN 30.0
/* A slow variation of so many times the noise, that the span holds fewer times, could be a period
 * of under two cycles. So many of those are tried. */
#define FF_SLOWER_THAN_RUN_RATIO 4
#define FF_SLOWER_THAN_RUN_TIMES 10
#define FF_LONG_PERIODS 4

/* ---- Periodic models. bench/accuracy.py checks these. */

/* The best few candidates are also tried at half and twice their period. */
#define FF_DOUBLED_CANDIDATES 2
/* The fits of a dense curve and of a sparse one, and the classes that are fitted at one period. */
#define FF_DENSE_FITS 6
#define FF_SPARSE_FITS 16
#define FF_CLASSES_A_PERIOD 2
/* A match is not fitted if it trails the best by this share of that one's gain, and this much. */
#define FF_TRAILING_SHARE 0.5
#define FF_TRAILING_LOG_ODDS 9.0
/* So many faint outliers may be an eclipse that the search saw winsorised. */
#define FF_FEWEST_DEEP_POINTS 3
/* The most harmonics of a candidate, of the shape that the decision sees, and of the full model. */
#define FF_FIRST_HARMONICS 5
#define FF_SHAPE_HARMONICS 10
#define FF_FULL_HARMONICS 32
/* Twice the hump fits any star a little better, so the full model takes it only at this price. */
#define FF_TWICE_LOG_PRICE 3
/* Eclipses are fitted if a template with eclipses or twin minima explains this share of what the
 * best does, and there are so many points beyond the levels. */
#define FF_ECLIPSES_FITTED_SHARE 0.8
#define FF_FEWEST_BINARY_POINTS 10
/* One that is narrower and so many times the noise may be total. */
#define FF_MOST_TOTAL_WIDTH 0.1
#define FF_LEAST_TOTAL_SIGMAS 10
/* A template's minimum lies on an eclipse within this share of its width, or so many cycles. */
#define FF_ON_ECLIPSE_SHARE 0.3
#define FF_ON_ECLIPSE_CYCLES 0.016

/* ---- Prewhitening. bench/measurements.py checks these. */

/* It needs so many points beyond the model's parameters. */
#define FF_FEWEST_SPARE_POINTS 24
/* Peaks that are no modes and may be taken out, besides one for each mode sought. */
#define FF_SPARE_PEAKS 2
/* Earlier modes than these are held, so that a step's cost does not grow. */
#define FF_FREE_MODES 12
/* Cycles a span on each side of a peak, for the noise about it. */
#define FF_WINDOW_CYCLES 16
/* So many peaks are fitted, if they promise these log odds and this share of the best one's. */
#define FF_MOST_RIVAL_PEAKS 3
#define FF_PROMISING_PEAK_LOG_ODDS 2.0
#define FF_RIVAL_PEAK_SHARE 0.35

/* ---- Events, rotation, transits, aliases and bends. No script refits these. */

/* What a further term of the noise must gain in ln(evidence). */
#define FF_TERM_LOG_PRICE 1.0
/* And a scale for each level's errors, which can also stand for a star's own variation. */
#define FF_ERROR_SCALES_LOG_PRICE 3.0
/* An excursion is fitted if it is so many times the noise from one point to the next. */
#define FF_LEAST_EXCURSION_SIGMAS 3.0
#define FF_LESSER_EXCURSION_SHARE 0.4 /* of the greater one, of the other sign */
/* A period that leaves less than this share of an event's size has explained it. */
#define FF_LEAST_EVENT_LEFT 0.5
/* What a rotation's prior and two further parameters cost, beside its period's precision. */
#define FF_ROTATION_LOG_PRICE 1.0
/* It takes so many points a turn. Its harmonics lie below this order, and within this share. */
#define FF_POINTS_A_ROTATION 12.0
#define FF_MOST_ROTATION_ORDER 8.5
#define FF_ROTATION_SHEAR 0.05
/* A transit's template is narrower than this share of a cycle, and at least so deep beside the
 * star's own rms. The sampled fit must promise it this gain, and it must end with fewer false
 * alarms. */
#define FF_MOST_TRANSIT_WIDTH 0.1
#define FF_LEAST_TRANSIT_DEPTH 0.6
#define FF_PROMISING_TRANSIT_GAIN 15.0
#define FF_MOST_TRANSIT_FALSE_ALARMS 1e-5
/* A star's misfit gathers within this share of the ratios of small numbers to its own period. */
#define FF_NEAR_HOST_SHARE 0.02
#define FF_MOST_HOST_RATIO 3.5
/* Aliases are tried up to this order, and so many of each kind. */
#define FF_MOST_ALIAS_ORDER 12
#define FF_ALIASES_A_KIND 3
/* A shorter period is fitted if its match explains this share of what the best model's own does. */
#define FF_SHORTER_FITTED_SHARE 0.7
/* A mirror is, if its promise trails by less than this. */
#define FF_MIRROR_LAG 4.5
/* A spacecraft's exposures fill its cadence. A mirror of which they leave less than this is none.
 */
#define FF_LEAST_MIRROR_SHARE 0.1
/* The times tell mirrors apart if that changes ln(likelihood) by this much. Otherwise their folds
 * are the same, and only their classes differ, which so many points' worth of shape may tell apart.
 */
#define FF_MIRROR_TELLING_GAIN 5.0
#define FF_MIRROR_SHAPE_POINTS 12.0
/* A bend is tried at so many peaks. It must add this much power, and this share. */
#define FF_MOST_BENT_PEAKS 2
#define FF_LEAST_BEND_GAIN 4.0
#define FF_LEAST_BEND_SHARE 0.25

#endif
