/* The back end's sampled fit as refinement's way to try a whole bank at a few periods. */
#ifndef FF_ENGINE_REFINE_SCAN_H
#define FF_ENGINE_REFINE_SCAN_H

#include "engine/refine/refine.h"
#include "engine/refine/star.h"

/* Templates that are scanned together: the plan's bank, or the part of it in one class. */
typedef struct {
    const ff_device_bank *device_bank;
    int32_t *members; /* indices in the plan's bank; NULL, with the rest, if this is that bank */
    ff_templates templates;
    ff_device_bank *loaded;
} ff_group;

ff_code ff_group_load(ff_group *group, const ff_refine_plan *plan, int class_index,
                      ff_error *error);
void ff_group_free(ff_group *group, const ff_refine_plan *plan);

/* With fewer peaks than the `keep` that it asks for, a scan gets back every job's best fit. */
enum { FF_MAX_SCAN_PEAKS = FF_MAX_KEEP / 2 };

/* Frequencies to try, in peaks no wider than 1/span: each gives its best fit. */
typedef struct {
    ff_batch batch;      /* with times from each curve's middle, so that no origin matters */
    int64_t *job_begin;  /* [curve + 1] */
    double *period;      /* [job] */
    int64_t *peak;       /* [job]: numbered through the whole batch */
    int64_t *peak_begin; /* [curve + 1] */
    ff_fit *best;        /* [peak], without amplitudes; a template of -1 where nothing fits */
    int64_t n_jobs, n_peaks;
} ff_scan;

/* For at most `max_peaks` peaks a curve, each of at most 2 * max_steps + 1 jobs. */
ff_code ff_scan_create(ff_scan *scan, const ff_batch *batch, int max_peaks, int max_steps,
                       ff_error *error);
void ff_scan_free(ff_scan *scan);

/* Every curve's list must be started, in order; curve 0 starts the scan afresh. */
void ff_scan_start_curve(ff_scan *scan, int64_t curve);
/* Adds frequency + k * step for |k| <= n_steps, as far as the star's range allows. */
void ff_scan_add_peak(ff_scan *scan, int64_t curve, const ff_star *star, double frequency,
                      double step, int n_steps);
ff_code ff_scan_run(ff_scan *scan, const ff_refine_plan *plan, const ff_group *group,
                    ff_error *error);

#endif
