#include "engine/refine/scan.h"

#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "engine/refine/outliers.h"

/* The rows `members` of a table with `width` values a row, or NULL without memory. */
static double *gather_rows(const double *table, int64_t width, const int32_t *members, int n) {
    double *rows = FF_NEW(double, (n * width));
    for (int i = 0; rows && i < n; i++)
        memcpy(rows + i * width, table + members[i] * width, width * sizeof(double));
    return rows;
}

ff_code ff_group_load(ff_group *group, const ff_refine_plan *plan, int class_index,
                      ff_error *error) {
    const ff_templates *all = plan->templates;
    int n = 0, n_bands = all->n_bands;
    for (int k = 0; k < all->n_templates; k++)
        n += plan->class_of[k] == class_index;
    *group = (ff_group){.device_bank = n == all->n_templates ? plan->device_bank : NULL};
    if (n == all->n_templates) return FF_OK;

    int32_t *members = group->members = FF_NEW(int32_t, n);
    if (!members) return ff_no_memory(error);
    for (int k = 0, i = 0; k < all->n_templates; k++)
        if (plan->class_of[k] == class_index) members[i++] = k;
    ff_templates *part = &group->templates;
    *part =
        (ff_templates){.n_templates = n,
                       .n_bands = n_bands,
                       .n_phases = all->n_phases,
                       .samples = gather_rows(all->samples, n_bands * all->n_phases, members, n),
                       .mean = gather_rows(all->mean, n_bands, members, n),
                       .variance = gather_rows(all->variance, n_bands, members, n),
                       .scale = gather_rows(all->scale, 1, members, n),
                       .period_min = gather_rows(all->period_min, 1, members, n),
                       .period_max = gather_rows(all->period_max, 1, members, n)};
    if (!part->samples || !part->mean || !part->variance || !part->scale || !part->period_min ||
        !part->period_max)
        return ff_no_memory(error);
    FF_TRY(plan->backend->load_bank(plan->device, part, &group->loaded, error));
    group->device_bank = group->loaded;
    return FF_OK;
}

void ff_group_free(ff_group *group, const ff_refine_plan *plan) {
    if (group->device_bank && group->loaded) plan->backend->free_bank(plan->device, group->loaded);
    ff_templates_free(&group->templates);
    free(group->members);
}

ff_code ff_scan_create(ff_scan *scan, const ff_batch *batch, int max_peaks, int max_steps,
                       ff_error *error) {
    int64_t n_peaks = batch->n_curves * max_peaks, n_jobs = n_peaks * (2 * max_steps + 1);
    *scan = (ff_scan){.job_begin = FF_NEW(int64_t, batch->n_curves + 1),
                      .period = FF_NEW(double, n_jobs),
                      .peak = FF_NEW(int64_t, n_jobs),
                      .peak_begin = FF_NEW(int64_t, batch->n_curves + 1),
                      .best = FF_NEW(ff_fit, n_peaks)};
    bool copied = ff_batch_copy_values(batch, &scan->batch);
    scan->batch.time = FF_NEW(double, batch->n_points);
    if (!copied || !scan->batch.time || !scan->job_begin || !scan->period || !scan->peak ||
        !scan->peak_begin || !scan->best)
        return ff_no_memory(error);
    for (int64_t index = 0; index < batch->n_curves; index++) {
        ff_batch_curve *curve = &scan->batch.curves[index];
        double middle = curve->first_time + curve->span / 2;
        for (int64_t i = curve->begin; i < curve->end; i++)
            scan->batch.time[i] = batch->time[i] - middle;
        curve->first_time -= middle;
    }
    return FF_OK;
}

void ff_scan_free(ff_scan *scan) {
    free(scan->batch.time);
    ff_tempered_free(&scan->batch);
    free(scan->job_begin);
    free(scan->period);
    free(scan->peak);
    free(scan->peak_begin);
    free(scan->best);
}

void ff_scan_start_curve(ff_scan *scan, int64_t curve) {
    if (curve == 0) scan->n_jobs = scan->n_peaks = 0;
    scan->job_begin[curve + 1] = scan->n_jobs;
    scan->peak_begin[curve + 1] = scan->n_peaks;
}

void ff_scan_add_peak(ff_scan *scan, int64_t curve, const ff_star *star, double frequency,
                      double step, int n_steps) {
    for (int k = -n_steps; k <= n_steps; k++) {
        double trial = frequency + k * step;
        if (!ff_star_allows(star, trial) || trial < frequency / 2) continue;
        scan->period[scan->n_jobs] = 1 / trial;
        scan->peak[scan->n_jobs++] = scan->n_peaks;
    }
    scan->job_begin[curve + 1] = scan->n_jobs;
    scan->peak_begin[curve + 1] = ++scan->n_peaks;
}

ff_code ff_scan_run(ff_scan *scan, const ff_refine_plan *plan, const ff_group *group,
                    ff_error *error) {
    ff_fit_request request = {.batch = &scan->batch,
                              .job_begin = scan->job_begin,
                              .period = scan->period,
                              .keep = FF_MAX_KEEP,
                              .min_coverage = plan->settings->min_coverage,
                              .prune = plan->settings->prune};
    ff_hits hits = {0};
    if (scan->n_jobs > 0)
        FF_TRY(plan->backend->fit(plan->device, group->device_bank, &request, &hits, error));
    for (int64_t peak = 0; peak < scan->n_peaks; peak++)
        scan->best[peak] = (ff_fit){.template_index = -1, .chi2 = INFINITY};
    for (const ff_hit *hit = hits.hits; hit != NULL && hit < hits.hits + hits.n_hits; hit++) {
        ff_fit *best = &scan->best[scan->peak[hit->job]];
        if (!(1 - hit->score < best->chi2)) continue;
        /* A bin's points lie half a sample past its start, on average. */
        *best = (ff_fit){.template_index = group->members ? group->members[hit->template_index]
                                                          : hit->template_index,
                         .phase = -(hit->shift + 0.5) / plan->templates->n_phases,
                         .frequency = 1 / scan->period[hit->job],
                         .chi2 = 1 - hit->score};
    }
    free(hits.hits);
    return FF_OK;
}
