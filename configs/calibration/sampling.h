/* What counts as a visit, a night and a continuous curve, and what the search covers. */
#ifndef FF_CONFIGS_CALIBRATION_SAMPLING_H
#define FF_CONFIGS_CALIBRATION_SAMPLING_H

/* ---- Kinds of sampling. By design. */

/* The gaps that end a visit, and a night. */
#define FF_VISIT_GAP_DAYS 0.25F
#define FF_DAYTIME_GAP_DAYS 0.35F
/* No more than Catalina's four points count as one visit, since a period may be shorter than that.
 */
#define FF_MOST_VISIT_POINTS 4
/* Times are nightly from this power in their daily window on. */
#define FF_NIGHTLY_WINDOW 0.1
/* A curve is watched for up to this long after each point. It is continuous if it is not nightly,
 * has so many points, and is watched for so many days and this share of its span, at a mean step
 * under the last. */
#define FF_PAUSE_DAYS 0.1
#define FF_CONTINUOUS_POINTS 200
#define FF_CONTINUOUS_DAYS 2
#define FF_CONTINUOUS_SHARE 0.03
#define FF_CONTINUOUS_STEP_DAYS 0.07
/* A smaller set without a level of its own would be flattened by its median, and is left out. */
#define FF_FEWEST_LEVELLED_POINTS 4

/* ---- Frequencies. By design. */

/* The most cycles in a span that the search follows by itself. */
#define FF_MOST_SEARCHED_CYCLES 5e6
/* Aliases are tried about so many multiples of an even cadence's frequency, and at least up to so
 * many cycles a day, to reach the delta Scuti stars. */
#define FF_MOST_MIRRORS 2
#define FF_LEAST_MIRRORED_FREQUENCY 10.0
/* A curve of so many points is binned for the search. */
#define FF_FEWEST_BINNED_POINTS 4096
/* A peak is found from a given period within about this many cycles a span, counting both sides. */
#define FF_TRIAL_REACH_CYCLES 0.8

#endif
