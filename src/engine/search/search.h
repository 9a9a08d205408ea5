/* foldfit's own period search: from cleaned curves to a short list of trial periods for each.
 * docs/search.md describes the method. */
#ifndef FF_ENGINE_SEARCH_SEARCH_H
#define FF_ENGINE_SEARCH_SEARCH_H

#include "core/backend.h"

typedef struct ff_search ff_search;

typedef struct {
    double period_min, period_max; /* days; a period_max of infinity means half of each span */
} ff_search_options;

/* In cycles a day. */
typedef struct {
    double low, high;
} ff_frequency_range;

/* Curve i owns period[job_begin[i]] up to period[job_begin[i + 1]], longest first. */
typedef struct {
    int64_t *job_begin;
    double *period;
} ff_search_trials;

/* Cheap. The device and the templates must outlive the search. */
ff_code ff_search_create(ff_search **search, const ff_backend *backend, ff_device *device,
                         const ff_templates *templates, ff_search_options options, ff_error *error);
void ff_search_destroy(ff_search *search);

/* What is searched in a curve of this span: the options' periods, within the bank's. It is empty
 * unless low < high. */
ff_frequency_range ff_search_range(const ff_search *search, double span_days);

/* The frequencies scanned in a curve of this span, as a measure of its cost. */
double ff_search_size(const ff_search *search, double span_days);

/* Finds the trial periods of the batch's pending curves, or makes their status no_periods or
 * too_many_periods. Several threads may run one search at once. The caller frees both arrays. */
ff_code ff_search_run(ff_search *search, ff_batch *batch, ff_search_trials *trials,
                      ff_error *error);

#endif
