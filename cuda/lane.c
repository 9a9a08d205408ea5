/* Lanes: borrowing one, and the copies and launches on its stream. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/util.h"
#include "cuda/device.h"

/* More than this buys no speed. Under the least, a failed allocation is an error. */
#define MOST_LANE_BYTES (INT64_C(3) << 30)
#define LEAST_LANE_BYTES (INT64_C(1) << 20)

bool ff_lane_check(ff_lane *lane, cudaError_t result, const char *what) {
    if (result != cudaSuccess && lane->failure.code == FF_OK)
        ff_error_set(&lane->failure, FF_FAILED, "CUDA failed in %s: %s", what,
                     cudaGetErrorString(result));
    return lane->failure.code == FF_OK;
}

/* Another process may have taken the memory that was free at the start: halve until it fits. */
static void reserve(ff_lane *lane, int64_t bytes) {
    cudaFree(lane->memory);
    lane->memory = NULL;
    cudaError_t result = cudaMalloc((void **)&lane->memory, bytes);
    while (result == cudaErrorMemoryAllocation && bytes >= 2 * LEAST_LANE_BYTES) {
        bytes /= 2;
        result = cudaMalloc((void **)&lane->memory, bytes);
    }
    lane->capacity = ff_lane_check(lane, result, "cudaMalloc") ? bytes : 0;
}

static ff_lane *free_lane(ff_device *device) {
    for (int i = 0; i < device->n_lanes; i++)
        if (!device->lanes[i].busy) return &device->lanes[i];
    return NULL;
}

ff_lane *ff_lane_acquire(ff_device *device) {
    ff_lane *lane;
    pthread_mutex_lock(&device->mutex);
    while (!(lane = free_lane(device)))
        pthread_cond_wait(&device->lane_freed, &device->mutex);
    lane->busy = true;
    int64_t share = (device->budget_bytes - device->bank_bytes) / device->n_lanes;
    pthread_mutex_unlock(&device->mutex);

    lane->failure.code = FF_OK;
    lane->report = NULL;
    if (ff_lane_check(lane, cudaSetDevice(device->ordinal), "cudaSetDevice") &&
        (!lane->memory || lane->capacity > share))
        reserve(lane, FF_MIN(share, MOST_LANE_BYTES));
    return lane;
}

void ff_lane_release(ff_lane *lane) {
    ff_device *device = lane->device;
    pthread_mutex_lock(&device->mutex);
    lane->busy = false;
    pthread_cond_signal(&device->lane_freed);
    pthread_mutex_unlock(&device->mutex);
}

static bool running(const ff_lane *lane) {
    return lane->failure.code == FF_OK && !lane->report;
}

static bool synchronize(ff_lane *lane) {
    lane->staged = 0;
    return ff_lane_check(lane, cudaEventRecord(lane->done, lane->stream), "cudaEventRecord") &&
           ff_lane_check(lane, cudaEventSynchronize(lane->done), "a kernel or a copy");
}

ff_code ff_lane_wait(ff_lane *lane, ff_error *error) {
    if (!synchronize(lane)) *error = lane->failure;
    return lane->failure.code;
}

/* Room in the staging buffer for up to `*bytes`, which it lowers to what fits. */
static char *stage(ff_lane *lane, int64_t *bytes) {
    if (lane->staged == FF_STAGING_BYTES) synchronize(lane);
    *bytes = FF_MIN(*bytes, FF_STAGING_BYTES - lane->staged);
    lane->staged += FF_CEIL_DIV(*bytes, 256) * 256;
    return lane->staging + lane->staged - FF_CEIL_DIV(*bytes, 256) * 256;
}

void ff_lane_upload(ff_lane *lane, void *to, const void *from, int64_t bytes) {
    for (int64_t done = 0, piece; done < bytes && running(lane); done += piece) {
        piece = bytes - done;
        char *staged = stage(lane, &piece);
        memcpy(staged, (const char *)from + done, piece);
        ff_lane_check(
            lane,
            cudaMemcpyAsync((char *)to + done, staged, piece, cudaMemcpyHostToDevice, lane->stream),
            "a copy to the GPU");
    }
}

void ff_lane_download(ff_lane *lane, void *to, const void *from, int64_t bytes) {
    for (int64_t done = 0, piece; done < bytes && running(lane); done += piece) {
        piece = bytes - done;
        char *staged = stage(lane, &piece);
        ff_lane_check(lane,
                      cudaMemcpyAsync(staged, (const char *)from + done, piece,
                                      cudaMemcpyDeviceToHost, lane->stream),
                      "a copy from the GPU");
        if (synchronize(lane)) memcpy((char *)to + done, staged, piece);
    }
}

void ff_lane_zero(ff_lane *lane, void *to, int64_t bytes) {
    if (running(lane))
        ff_lane_check(lane, cudaMemsetAsync(to, 0, bytes, lane->stream), "cudaMemsetAsync");
}

/* One line a kernel, however often it is launched. */
static void report(ff_lane *lane, const ff_work *work, const ff_kernel_attributes *kernel,
                   const ff_launch *launch) {
    char label[32];
    snprintf(label, sizeof label, "  %-10s", work->name);
    if (strstr(lane->report, label)) return;
    size_t used = strlen(lane->report);
    snprintf(lane->report + used, lane->report_size - used,
             "%s%7" PRId64 " blocks x %3d threads, %3d registers, %6" PRId64
             " bytes shared, %d blocks a multiprocessor\n",
             label, launch->n_blocks, launch->n_threads, kernel->registers,
             launch->shared_bytes + kernel->static_shared, launch->blocks_per_sm);
}

void ff_lane_launch(ff_lane *lane, const void *kernel, const ff_work *work, void **arguments) {
    struct cudaFuncAttributes compiled;
    if (!ff_lane_check(lane, cudaFuncGetAttributes(&compiled, kernel), work->name)) return;
    ff_kernel_attributes attributes = {.max_threads = compiled.maxThreadsPerBlock,
                                       .registers = compiled.numRegs,
                                       .static_shared = (int64_t)compiled.sharedSizeBytes};
    ff_launch launch;
    if (!ff_plan_launch(lane->limits, &attributes, work, &launch)) {
        ff_error_set(&lane->failure, FF_FAILED, "the %s kernel does not fit this GPU", work->name);
        return;
    }
    if (lane->report) {
        report(lane, work, &attributes, &launch);
        return;
    }
    /* Always the device's whole allowance, so that lanes never undo each other's setting. */
    int allowance = (int)(lane->device->real_shared_per_block - attributes.static_shared);
    if (launch.shared_bytes > compiled.maxDynamicSharedSizeBytes)
        ff_lane_check(
            lane,
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, allowance),
            work->name);
    dim3 grid = {(unsigned)launch.n_blocks, 1, 1}, block = {(unsigned)launch.n_threads, 1, 1};
    ff_lane_check(
        lane, cudaLaunchKernel(kernel, grid, block, arguments, launch.shared_bytes, lane->stream),
        work->name);
}
