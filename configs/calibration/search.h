/* The search, and the stars that leave after it. */
#ifndef FF_CONFIGS_CALIBRATION_SEARCH_H
#define FF_CONFIGS_CALIBRATION_SEARCH_H

/* ---- The search. bench/sieve.py checks these. */

/* What `period_min = auto` means for the search and for a grid. By design. */
#define FF_SHORTEST_PERIOD_DAYS 0.003
#define FF_SHORTEST_GRID_DAYS 0.05
/* The first search winsorises two points on each side, and one more for each so many. */
#define FF_POINTS_AN_OUTLIER 300
/* A curve of so few points has many close rivals for its period, and keeps any extreme within so
 * many magnitudes. */
#define FF_SPARSE_POINTS 60
#define FF_SPARSE_REACH_MAG 1.2
/* The share of a star's variance that a fold or a coarse template misses. */
#define FF_MISSED_VARIANCE 0.05
#define FF_MATCH_MISFIT 0.02
/* Dips are measured from this depth. They get a spectrum if three pass sqrt(2 ln(n / 8)) sigmas,
 * where noise puts one of n points; and in any case 2.5, which is that of the fewest points here.
 */
#define FF_LEAST_DIP_SIGMAS 1.5F
#define FF_POINTS_A_DIP 8.0
#define FF_DEEP_DIP_POINTS 180.0
/* A template is not matched if fewer points than this would lie in its minimum. */
#define FF_FEWEST_ECLIPSE_POINTS 1.0F

/* A peak's excess is its gain in ln(likelihood), less ln(its cycles), and less these for a
 * sinusoid, three harmonics, a box and a shape. */
#define FF_LEAST_EXCESSES 5.5, 10.0, 9.0, 10.0
/* A star is quiet if its peaks' excess is under the first, or its matched templates' under the
 * second. One whose visits differ gets up to the third added, since a signal may be why.
 * bench/early_exits.py checks these. */
#define FF_QUIET_EXCESS 2.5
#define FF_QUIET_MATCH_EXCESS 6.0
#define FF_RESTLESS_EXCESS 20.0
#define FF_WITHIN_ERRORS_SIGMAS 1.5
/* A star with less evidence than this in its spectrum is first folded at the best few of the
 * sieve's cells, by the first share, which may show it to be quiet. Any other cell needs the second
 * share of the star's best evidence. bench/early_exits.py and bench/accuracy.py check these. */
#define FF_QUIET_EVIDENCE 35.0F
#define FF_GLANCED_SHARE 0.2
#define FF_RIVAL_EVIDENCE_SHARE 0.15F
/* What adds less than this share to the noise's variance hides no period. */
#define FF_HIDING_SHARE 0.3

#endif
