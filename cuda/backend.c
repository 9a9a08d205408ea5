/* The CUDA back end's table, and the order in which a pass goes through the stages. */
#include <stdio.h>

#include "core/util.h"
#include "cuda/audit.h"
#include "cuda/bank.h"
#include "cuda/passes.h"
#include "cuda/search_scan.h"

/* Scores the best guesses of each curve, which sets its threshold; then those of the other jobs
 * that might still matter, which sets theirs. */
static void raise_thresholds(ff_lane *lane, const ff_pass *pass, int *list) {
    ff_stage_list_seeds(lane, pass, *list);
    ff_stage_score(lane, pass, (*list)++);
    ff_stage_list_guesses(lane, pass, *list);
    ff_stage_score(lane, pass, (*list)++);
}

static void run_cascade(ff_lane *lane, const ff_pass *pass, bool prune) {
    ff_stage_prepare(lane, pass);
    ff_stage_fold(lane, pass);
    if (prune && pass->bank.bound_fragments) {
        int list = 0;
        ff_stage_bound(lane, pass);
        raise_thresholds(lane, pass, &list);
        if (ff_stage_screen(lane, pass)) raise_thresholds(lane, pass, &list);
        ff_stage_list_survivors(lane, pass, list);
        ff_stage_score(lane, pass, list);
    } else {
        ff_stage_score(lane, pass, FF_ALL_PAIRS);
    }
    ff_stage_gather(lane, pass);
}

static int by_job(const void *a, const void *b) {
    int64_t first = ((const ff_hit *)a)->job, second = ((const ff_hit *)b)->job;
    return (first > second) - (first < second);
}

static ff_code append_hits(ff_lane *lane, const ff_pass *pass, int64_t first_job, ff_hits *hits,
                           ff_error *error) {
    uint32_t n_hits = 0;
    ff_lane_download(lane, &n_hits, &pass->counts->n_hits, sizeof n_hits);
    if (n_hits == 0) return FF_OK;
    ff_hit *all = realloc(hits->hits, (size_t)(hits->n_hits + n_hits) * sizeof *all);
    if (!all) return ff_no_memory(error);
    ff_hit *added = all + hits->n_hits;
    hits->hits = all;
    hits->n_hits += n_hits;
    ff_lane_download(lane, added, pass->hits, n_hits * (int64_t)sizeof *added);
    if (lane->failure.code != FF_OK) return FF_OK;
    qsort(added, n_hits, sizeof *added, by_job);
    for (uint32_t i = 0; i < n_hits; i++)
        added[i].job += first_job;
    return FF_OK;
}

static ff_code fit_on(ff_lane *lane, const ff_gpu_bank *bank, const ff_fit_request *request,
                      ff_hits *hits, ff_error *error) {
    ff_extent extent = {0};
    float carried = 0;
    while (extent.job_end < request->job_begin[request->batch->n_curves] &&
           lane->failure.code == FF_OK) {
        ff_pass pass;
        FF_TRY(ff_pass_next(lane, bank, request, &extent, error));
        FF_TRY(ff_pass_upload(lane, bank, request, extent, carried, &pass, error));
        run_cascade(lane, &pass, request->prune);
        FF_TRY(append_hits(lane, &pass, extent.job_begin, hits, error));
        carried = 0;
        if (extent.job_end < request->job_begin[extent.curve_end])
            ff_lane_download(lane, &carried, &pass.curves->threshold, sizeof carried);
    }
    return ff_lane_wait(lane, error);
}

static ff_code fit(ff_device *device, const ff_device_bank *bank, const ff_fit_request *request,
                   ff_hits *hits, ff_error *error) {
    *hits = (ff_hits){0};
    ff_lane *lane = ff_lane_acquire(device);
    ff_code code = fit_on(lane, &bank->tables, request, hits, error);
    ff_lane_release(lane);
    if (code != FF_OK) {
        free(hits->hits);
        *hits = (ff_hits){0};
    }
    return code;
}

static void describe(ff_device *device, const ff_device_bank *bank, char *text, size_t size) {
    ff_lane *lane = ff_lane_acquire(device);
    int n_jobs = (int)FF_MAX(ff_pass_capacity(&bank->tables, lane->capacity), 1);
    snprintf(text, size,
             "  memory    %.1f MiB of bank, and %d lanes of %.0f MiB, each for up to %d jobs\n",
             (double)bank->bytes / (1 << 20), device->n_lanes, (double)lane->capacity / (1 << 20),
             n_jobs);
    ff_pass pass = {.bank = bank->tables, .n_curves = 1, .n_jobs = n_jobs, .job_stride = n_jobs};
    lane->report = text;
    lane->report_size = size;
    run_cascade(lane, &pass, true);
    ff_cuda_describe_scan(lane);
    ff_lane_release(lane);
}

/* A dry run makes CUDA load the bank's kernels now. Later, that would stall the other lanes. */
static ff_code load_bank(ff_device *device, const ff_templates *templates, ff_device_bank **bank,
                         ff_error *error) {
    FF_TRY(ff_cuda_load_bank(device, templates, bank, error));
    char unused[2048];
    describe(device, *bank, unused, sizeof unused);
    return FF_OK;
}

const ff_backend *ff_cuda_backend(void) {
    static const ff_backend backend = {.name = "cuda",
                                       .open = ff_cuda_open,
                                       .close = ff_cuda_close,
                                       .load_bank = load_bank,
                                       .free_bank = ff_cuda_free_bank,
                                       .fit = fit,
                                       .audit = ff_cuda_audit,
                                       .scan = ff_cuda_scan,
                                       .describe = describe};
    return &backend;
}
