/* The priors of the noise and of the outliers. */
#ifndef FF_CONFIGS_CALIBRATION_NOISE_H
#define FF_CONFIGS_CALIBRATION_NOISE_H

/* ---- Noise. */

/* The time scale of what a night's points share. The evidence of the real stars of
 * docs/accuracy.md prefers this to any longer one. But zero points last all night, so it is fitted,
 * up to the second, where the nights add up to the third. bench/calibration.py checks that. */
#define FF_NIGHT_DAYS 0.5F
#define FF_MOST_NIGHT_DAYS 20.0
#define FF_TELLING_NIGHT_DAYS 10.0
/* Stated errors may be too large, but not by more than this factor. Catalina's bright stars reach
 * 2.5. */
#define FF_MOST_ERROR_EXCESS 5.0
/* Between instruments, ln of that factor's square scatters by this much. By design. */
#define FF_ERROR_SCALE_SPREAD 1.0
/* In `scatter`, a point counts for at most so many times a typical one's variance. By design. */
#define FF_MOST_COUNTED_VARIANCE 9.0F
/* A shape misses a star by at most this share of its rms. By design. */
#define FF_MOST_MISFIT 0.25
/* ln of a band's share of the red noise scatters by this much. A quasar varies 1.7 times as much in
 * u as in z (MacLeod et al. 2012). */
#define FF_LOADING_SPREAD 0.5
/* Noise that rings more than this is no null model, but a period. The bump of a giant's
 * oscillations has a quality of about 2.5, and lies at periods under a day or two. */
#define FF_MOST_NULL_QUALITY 4.0
#define FF_LONGEST_OSCILLATION_DAYS 1.2

/* ---- Outliers. bench/calibration.py checks these. */

/* The prior on their share: as if so many points had been seen of each kind. */
#define FF_PRIOR_OUTLIERS 0.3
#define FF_PRIOR_INLIERS 60.0
#define FF_MOST_OUTLIER_SHARE 0.2 /* on each side */
/* ln(their width / the curve's scatter) is normal. */
#define FF_OUTLIER_LOG_WIDTH 1.5
#define FF_OUTLIER_LOG_WIDTH_SPREAD 1.5
/* A point is set aside beyond the first, and the search sees it at the second. By design. */
#define FF_OUTLIER_SIGMAS 5.0F
#define FF_WINSORISED_SIGMAS 3.0F

#endif
