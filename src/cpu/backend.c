/* The CPU back end's table of functions. */
#include <stdio.h>

#include "core/backend.h"
#include "core/direct.h"
#include "core/error.h"
#include "core/util.h"
#include "cpu/scan.h"

struct ff_device {
    int threads;
};

struct ff_device_bank {
    const ff_templates *templates;
};

static ff_code cpu_open(ff_device **device, const ff_device_options *options, ff_device_info *info,
                        ff_error *error) {
    *device = FF_NEW(ff_device, 1);
    if (!*device) return ff_no_memory(error);
    (*device)->threads = options->threads;
    *info = (ff_device_info){.name = "CPU", .n_lanes = 1, .lane_jobs = 16 * options->threads};
    return FF_OK;
}

static void cpu_close(ff_device *device) {
    free(device);
}

static ff_code cpu_load_bank(ff_device *device, const ff_templates *templates,
                             ff_device_bank **bank, ff_error *error) {
    (void)device;
    *bank = FF_NEW(ff_device_bank, 1);
    if (!*bank) return ff_no_memory(error);
    (*bank)->templates = templates;
    return FF_OK;
}

static void cpu_free_bank(ff_device *device, ff_device_bank *bank) {
    (void)device;
    free(bank);
}

static ff_hit fit_job(const ff_templates *templates, const ff_fit_request *request, int64_t curve,
                      int64_t job) {
    ff_hit best = {.job = job};
    double period = request->period[job];
    for (int k = 0; k < templates->n_templates; k++) {
        if (period < templates->period_min[k] || period > templates->period_max[k]) continue;
        double min_den =
            request->min_coverage * ff_expected_den(request->batch, curve, templates, k);
        for (int shift = 0; shift < templates->n_phases; shift++) {
            ff_direct_sums sums;
            ff_direct_sum(request->batch, curve, templates, period, k, shift, &sums);
            ff_hit hit = {job, ff_score(sums.num, sums.den, min_den), k, shift};
            if (hit.score > best.score) best = hit;
        }
    }
    return best;
}

static ff_code cpu_fit(ff_device *device, const ff_device_bank *bank, const ff_fit_request *request,
                       ff_hits *hits, ff_error *error) {
    int64_t n_jobs = request->job_begin[request->batch->n_curves];
    *hits = (ff_hits){.hits = FF_NEW(ff_hit, n_jobs)};
    if (!hits->hits) return ff_no_memory(error);
#pragma omp parallel num_threads(device->threads)
    for (int64_t curve = 0; curve < request->batch->n_curves; curve++) {
#pragma omp for schedule(dynamic) nowait
        for (int64_t job = request->job_begin[curve]; job < request->job_begin[curve + 1]; job++)
            hits->hits[job] = fit_job(bank->templates, request, curve, job);
    }
    for (int64_t job = 0; job < n_jobs; job++)
        if (hits->hits[job].score > 0) hits->hits[hits->n_hits++] = hits->hits[job];
    return FF_OK;
}

static ff_code cpu_scan(ff_device *device, const ff_scan_request *request, ff_scan_cell *cells,
                        ff_error *error) {
    (void)error;
#pragma omp parallel for schedule(dynamic, 64) num_threads(device->threads)
    for (int64_t cell = 0; cell < request->n_cells; cell++)
        cells[cell] = ff_cpu_scan_cell(request, cell);
    return FF_OK;
}

static void cpu_describe(ff_device *device, const ff_device_bank *bank, char *text, size_t size) {
    (void)bank;
    snprintf(text, size, "direct FP64 sums on %d threads\n", device->threads);
}

const ff_backend *ff_cpu_backend(void) {
    static const ff_backend backend = {.name = "cpu",
                                       .open = cpu_open,
                                       .close = cpu_close,
                                       .load_bank = cpu_load_bank,
                                       .free_bank = cpu_free_bank,
                                       .fit = cpu_fit,
                                       .scan = cpu_scan,
                                       .describe = cpu_describe};
    return &backend;
}
