/* What the host knows of a curve from preparing its series, before any model is fitted. */
#ifndef FF_CORE_MODEL_TRAITS_H
#define FF_CORE_MODEL_TRAITS_H

#include "core/model/series.h"

/* The points about the most extreme three in a row, of one sign. */
typedef struct {
    float size;             /* signed, in the curve's scale; 0 if there is none */
    float time, rise, fall; /* in spans: of the peak, and from there to half its size */
    int32_t n_like;         /* such runs that reach half that size */
    float like_share;       /* of the points, in those runs */
} ff_excursion;

typedef struct {
    /* Of the sampling: */
    double frequency_max;  /* in cycles a day: what the search covers */
    double mirror_max;     /* and what the aliases of an even cadence may reach */
    double cadence_days;   /* the step of which every gap is a multiple, or 0 */
    double cadence_jitter; /* the mean square of the times' distance from those steps, in radians */
    float daily_window;    /* |mean exp(2 pi i t / a day)|^2 */
    float yearly_window;   /* the same of a year; 0 for a span of under two */
    float visit_points;    /* the mean number within an hour of a point, itself included */
    float night_days;      /* from the first point of a night to its last, summed */
    bool on_whole_days;
    bool is_continuous; /* watched without pause, as from space */
    bool is_nightly;    /* the times crowd into one part of the day */
    /* Of the values, in the curve's scale: */
    bool has_groups;     /* several, and levels for them */
    int main_band;       /* the first of those with most points */
    float least_white;   /* the variance that the errors and the rounding of the values allow */
    float mean_stated;   /* of the slots' `variance` */
    float step_variance; /* half the square of the usual step from one point to the next */
    float variance, skewness, kurtosis;
    ff_excursion excursions[2]; /* faint, and bright */
    /* A total flux F, over its band's mean, has the magnitude -asinh(F / softening) / 0.4 ln 10. */
    double softening[FF_MAX_BANDS];
} ff_traits;

/* A curve's points in order of time. */
typedef struct {
    double days, value, variance;
    int32_t band, level, place;
} ff_timed_point;

/* These take room for n doubles. */
void ff_describe_sampling(ff_traits *traits, const ff_timed_point *points, int n, double *room);
void ff_describe_values(ff_traits *traits, const ff_timed_point *points, int n, double *room);

#endif
