/* The priors of a period, of its change, and of further ones. */
#ifndef FF_CONFIGS_CALIBRATION_PERIODS_H
#define FF_CONFIGS_CALIBRATION_PERIODS_H

/* ---- Priors of a period. */

/* Amplitudes spread evenly in their logarithm, over about 0.005 to 2 magnitudes. By design. */
#define FF_AMPLITUDE_FOLDS 6.0
/* What has been seen fewer times than the first is doubted, and the second is flagged. By design.
 */
#define FF_FEW_CYCLES 4.0
#define FF_FEWEST_CYCLES 2.2
/* Half or twice a period that the survey gave is this likely beside it. By design. */
#define FF_NOT_GIVEN_SHARE 0.005
/* So many of a class's stars keep none of its priors, and their colours stray by so much. */
#define FF_UNUSUAL_SHARE 0.05
#define FF_UNUSUAL_COLOUR 0.4
/* Amplitudes go as wavelength to minus this power in a class that states none: between the grey
 * eclipses and the pulsators' 1.3. */
#define FF_USUAL_FADING 0.7
/* E(B-V) where the survey gives none; and the error of one that it gives, which may be that of the
 * whole line of sight. By design. */
#define FF_FREE_EBV 0.3
#define FF_FREE_EBV_SPREAD 1.0
#define FF_EBV_ERROR 0.02
#define FF_EBV_ERROR_SHARE 0.2
/* ln(prior) rises with the fall in the variance that is left: by so much a point, up to a limit,
 * and as far as so many times the gain a point bears that out. bench/accuracy.py checks them. */
#define FF_CALM_A_POINT 0.12
#define FF_LEAST_LEFT 0.02 /* of the signal's variance, below which luck decides */
#define FF_MOST_CALM 25.0
#define FF_CALM_A_GAIN 6.0
#define FF_BRIEF_DAYS 60 /* a slow variation that lasts longer hardly counts as left */

/* dP/dt of an orbit of ten minutes with a chirp mass of 0.85 suns, by Peters 1964. */
#define FF_FASTEST_DECAY 9.6e-11
/* A bend is four times the cycles by which the ends of a curve lead a steady period. Any star with
 * enough cycles is searched up to the first, either way; an orbit that decays at all, up to the
 * second, since mass transfer may speed it by the third. By design. */
#define FF_USUAL_BEND 3.0
#define FF_COMPACT_BEND 10.0
#define FF_MASS_TRANSFER_SPEEDUP 30
#define FF_FEWEST_BENT_CYCLES 200.0

/* ---- Modes and modulation. bench/measurements.py checks these. */

/* The shorter period over the longer in double-mode stars, and the prior's share for each: RRd, any
 * fundamental with its first overtone, first and second overtone, an overtone with a non-radial
 * mode, and anything within an octave. */
#define FF_MODE_RATIOS                                                                             \
    {0.735, 0.750, 0.25}, {0.680, 0.785, 0.15}, {0.785, 0.815, 0.10}, {0.600, 0.645, 0.05}, {      \
        0.5, 1, 0.2                                                                                \
    }
/* The fastest Blazhko cycles last about five days, and a dozen pulsations. */
#define FF_SHORTEST_MODULATION_DAYS 5.0
#define FF_FEWEST_PULSATIONS 8.0
/* Below this period are the delta Scuti stars, whose close peaks are modes. */
#define FF_CLOSE_MODES_DAYS 0.2
/* Slow errors show about each whole number of cycles a day, with this width. */
#define FF_NIGHTLY_WIDTH 0.005

/* The seasons and the moon swell a star's shape by less than this share, and sway it by fewer
 * radians. */
#define FF_GREATEST_SYSTEMATIC_SWING 0.1
/* A double-mode RR Lyrae star's stronger period lies between the first two, and is its overtone
 * below the third. The other one is sought at these ratios. */
#define FF_SHORTEST_RRD_DAYS 0.26
#define FF_LONGEST_RRD_DAYS 0.63
#define FF_LONGEST_OVERTONE_DAYS 0.47
#define FF_LEAST_RRD_RATIO 0.739
#define FF_MOST_RRD_RATIO 0.749
/* No mode is so many times slower than the star's own. */
#define FF_SLOWEST_MODE_RATIO 50
/* The prior's shares for slow errors about one cycle a day, and for the harmonics' daily aliases.
 */
#define FF_NIGHTLY_SHARE 0.1
#define FF_DAILY_ALIAS_SHARE 0.5
/* What is no mode: harmonics that a cadence folds back, and those with side peaks, up to these
 * orders; and sums of so many modes, up to this order. */
#define FF_MOST_FOLDED_HARMONICS 80
#define FF_MOST_SIDED_HARMONICS 8
#define FF_MOST_PARENTS 4
#define FF_MOST_SUM_ORDER 5
/* A phase wanders at these cycles a span. */
#define FF_WANDER_CYCLES 1.5, 9

#endif
