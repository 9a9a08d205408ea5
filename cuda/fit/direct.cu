// The direct step, for sparse curves: sums over the points, instead of transforms over the phases.
//
// A few points in FP16 rule out nearly every shift, the curve's shortlist in FP32 nearly all the
// rest, and what is left is confirmed on the spot. direct_sums.cuh has the two tests.
#include "cuda/fit/confirm.cuh"
#include "cuda/fit/direct_sums.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int STRETCH = 512;    // jobs for one block
constexpr int MOST_CELLS = 512; // a cell is one template at one lag, as lag * FF_TILE + member
// Adding a ridge to den costs this share of the room; it settles the cells where t is 0.
constexpr float RIDGE = 0x1p-7f;
constexpr float UNDERFLOW16 = 0x1p-18f;

struct WarpShared {
    Term<float> listed[FF_SHORTLIST];
    union {
        Term<half2> subset[FF_MAX_SUBSET + 1];
        PointBuffer points;
    };
    uint16_t cells[MOST_CELLS];
};

// A job with some of a tile's templates.
struct Task {
    int job, curve, first_template;
    unsigned members;
};

struct __align__(16) BlockShared {
    Task todo[STRETCH];
    unsigned item, n_todo, n_taken;
};

// Floats that are not negative order as integers.
__device__ float lanes_min_positive(float x) {
#if __CUDA_ARCH__ >= 800
    return __uint_as_float(__reduce_min_sync(ALL_LANES, __float_as_uint(x)));
#else
    return -lanes_max(-x);
#endif
}

// Were the samples random, a share like this of the cells would pass the FP16 test.
__device__ float passing_share(const Subset &subset) {
    float miss = 1 - __fdividef(subset.room, subset.flat) * (1 - subset.error) * (1 - RIDGE);
    return __powf(miss, 0.5f * subset.n_free);
}

// The subset that should take least time, or -1 if the score would be quicker. Time is counted in
// points of the FP16 test. The constants were timed on an H100, and cannot change a result.
__device__ int choose_subset(const ff_pass &pass, const ff_shortlist &list, const Task &task,
                             float threshold, float caution) {
    const float TRANSFORM = 6, OVERHEAD = 3;
    const Subset subset(pass, list, lane_index(), threshold);
    float time = OVERHEAD + subset.n_points + caution * list.n_points * passing_share(subset);
    if (!subset.usable() || lane_index() == FF_WHOLE_LIST) time = INFINITY;
    const float least = lanes_min_positive(time);
    if (!(least < TRANSFORM * (pass.bank.n_bands + 2) * __popc(task.members))) return -1;
    return __ffs(__ballot_sync(ALL_LANES, time == least)) - 1;
}

// Moves a curve's caution towards what would have foretold the time for these cells. Warps may
// overwrite each other's moves, which only slows the learning.
__device__ void learn(const ff_pass &pass, int curve, float caution, const Subset &subset,
                      int n_cells) {
    const float LEAST = 0.5f, MOST = 32, RATE = 0.0625f, SECOND_TEST = 1.4f;
    float right =
        SECOND_TEST * __fdividef(n_cells, pass.bank.n_phases * passing_share(subset) + 0.01f);
    caution += RATE * (fminf(right, 16 * caution) - caution);
    if (lane_index() == 0) __stcg(&pass.curves[curve].caution, fminf(fmaxf(caution, LEAST), MOST));
}

// Folds the list into the terms of both tests. The subset's are scaled so that the test is
// num |num| <= den, margins included.
__device__ void make_terms(const ff_pass &pass, const ff_shortlist &list, int job, int index,
                           const Subset &subset, WarpShared &shared) {
    const double frequency = pass.jobs[job].frequency;
    const float level_scale = rsqrtf(1 - subset.error);
    const float value_scale = level_scale * rsqrtf(subset.room * (1 - pass.margin_scale * RIDGE));
    const float unit = rsqrtf(list.flat[FF_WHOLE_LIST]);
    int n_listed = 0, n_subset = 0;
    __syncwarp();
    for (int first = 0; first < list.n_points; first += FF_WARP) {
        const int i = min(first + lane_index(), list.n_points - 1), b = list.band[i];
        const ff_listed_point point = list.points[i];
        const int bin_bytes = ff_phase_bin(point.time, frequency, pass.bank.n_phases) * ROW_BYTES;
        auto term_in = [&](int s) {
            return Term<float>{bin_bytes, point.root, point.root * list.inverse_root[b][s],
                               point.root * (point.y - list.mean[b][s])};
        };
        Term<float> whole = term_in(FF_WHOLE_LIST), part = term_in(index);
        whole.value *= unit;
        const bool in_whole = i == first + lane_index() && whole.level > 0;
        const bool in_part = in_whole && part.level > 0 && list.rank[i] < ff_subset_limit(index);
        const unsigned wholes = __ballot_sync(ALL_LANES, in_whole);
        const unsigned parts = __ballot_sync(ALL_LANES, in_part);
        if (in_whole) shared.listed[n_listed + count_before_lane(wholes)] = whole;
        if (in_part)
            shared.subset[n_subset + count_before_lane(parts)] = {
                bin_bytes, __float2half2_rn(part.root), __float2half2_rn(part.level * level_scale),
                __float2half2_rn(part.value * value_scale)};
        n_listed += __popc(wholes), n_subset += __popc(parts);
    }
    __syncwarp();
}

// A fit that counts has amplitude^2 < 1 / min_den, so a ridge r lowers chi2 by under r / min_den.
__device__ half2 ridge_of(const ff_pass &pass, const ff_shortlist &list, const Subset &subset,
                          float least_variance) {
    float ridge = fminf(0.5f * RIDGE * subset.room * list.coverage * least_variance, 1);
    return __half2half2(__float2half_rd(pass.margin_scale * (ridge - UNDERFLOW16)));
}

// Lists the cells that pass the FP16 test. Returns their number, or -1 if there are too many.
__device__ int find_cells(const TileSamples &samples, const Subset &subset, half2 ridge,
                          unsigned members, WarpShared &shared) {
    const unsigned wanted = SubsetSums::bits_for(members);
    int n_cells = 0;
    for (int first = 0; first < samples.n_phases; first += FF_DIRECT_SHIFTS) {
        unsigned bits =
            SubsetSums(samples, shared.subset, subset.counts, first, ridge).hopeful() & wanted;
        if (!__any_sync(ALL_LANES, bits)) continue;
        const int through_mine = sum_through_lane(__popc(bits));
        int at = n_cells + through_mine - __popc(bits);
        n_cells += __shfl_sync(ALL_LANES, through_mine, FF_WARP - 1);
        if (n_cells > min(MOST_CELLS, samples.n_phases)) return -1;
        for (; bits; bits &= bits - 1) {
            const int bit = __ffs(bits) - 1;
            shared.cells[at++] =
                (first + SubsetSums::lag_of(bit)) * FF_TILE + SubsetSums::member_of(bit);
        }
    }
    __syncwarp();
    return n_cells;
}

// Each lane brings a fit of the job; the best of them is recorded if it reaches the threshold.
__device__ __noinline__ void confirm_cells(const ff_pass &pass, int job, int k, int shift,
                                           float threshold, PointBuffer &buffer) {
    const double score = exact_score(pass, job, k, shift, buffer), best = lanes_max(score);
    if (best < threshold) return;
    const int place = pass.bank.templates[k].bank_index * FF_MAX_PHASES + shift;
    const int first = -lanes_max(score == best ? -place : -INT32_MAX);
    record_hit(pass, {job, best, first / FF_MAX_PHASES, first % FF_MAX_PHASES});
}

__device__ void settle(const ff_pass &pass, const TileSamples &samples, const Task &task,
                       float least_variance, WarpShared &shared) {
    const ff_shortlist &list = pass.shortlists[task.curve];
    float threshold = __shfl_sync(ALL_LANES, threshold_of(pass, task.job), 0);
    float caution = __ldcg(&pass.curves[task.curve].caution);
    int n_cells = -1;
    for (int tried = -1; n_cells < 0; caution *= 8) { // once more, if too many cells pass
        const int index = choose_subset(pass, list, task, threshold, caution);
        if (index <= tried) return;
        const Subset subset(pass, list, index, threshold);
        make_terms(pass, list, task.job, index, subset, shared);
        n_cells = find_cells(samples, subset, ridge_of(pass, list, subset, least_variance),
                             task.members, shared);
        if (tried < 0)
            learn(pass, task.curve, caution, subset, n_cells < 0 ? 2 * MOST_CELLS : n_cells);
        if (n_cells < 0 && tried >= 0) return;
        tried = index;
    }
    for (int first = 0; first < n_cells; first += FF_WARP) {
        const int cell = shared.cells[min(first + lane_index(), n_cells - 1)];
        const int member = cell % FF_TILE, lag = cell / FF_TILE;
        float upper = listed_bound(pass, samples, list, shared.listed, member, lag);
        if (!__any_sync(ALL_LANES, upper >= threshold)) continue;
        confirm_cells(pass, task.job, task.first_template + member, -lag & (samples.n_phases - 1),
                      threshold, shared.points);
        threshold = lanes_max(threshold_of(pass, task.job));
    }
    if (task.members >> lane_index() & 1)
        upper_of(pass, task.job, task.first_template + lane_index()) = __float2half(0);
}

// Records what one test claims of each pair. Jobs take the subsets in turn, each with a threshold
// that leaves a quarter of F as room; the FP16 test claims nothing below that.
__device__ __noinline__ void audit(const ff_pass &pass, const TileSamples &samples,
                                   const Task &task, float least_variance, WarpShared &shared) {
    const ff_shortlist &list = pass.shortlists[task.curve];
    const int index = task.job * 7 % FF_WHOLE_LIST;
    const float threshold = list.whole_flat - 0.75f * list.flat[index];
    const Subset subset(pass, list, index, threshold);
    if (!subset.usable()) return;
    if (task.members >> lane_index() & 1)
        audit_of(pass, task.job, task.first_template + lane_index()) = 0;
    make_terms(pass, list, task.job, index, subset, shared);
    auto claim = [&](int member, float upper) {
        if (task.members >> member & 1)
            atomicMax((int *)&audit_of(pass, task.job, task.first_template + member),
                      __float_as_int(upper));
    };
    auto claim_sums = [&](int member, float num, float den) {
        float ratio = num * fabsf(num) < den ? 1 : den > 0 ? num * num / den : INFINITY;
        claim(member, threshold + (ratio - 1) * subset.room);
    };
    if (!pass.audit_subsets) {
        for (int cell = lane_index(); cell < samples.n_phases * FF_TILE; cell += FF_WARP)
            claim(cell % FF_TILE,
                  listed_bound(pass, samples, list, shared.listed, cell % FF_TILE, cell / FF_TILE));
        return;
    }
    for (int first = 0; first < samples.n_phases; first += FF_DIRECT_SHIFTS) {
        const SubsetSums sums(samples, shared.subset, subset.counts, first,
                              ridge_of(pass, list, subset, least_variance));
        SubsetSums::for_all([&](int g, int i) {
            claim_sums(2 * i, __low2float(sums.num[g][i]), __low2float(sums.den[g][i]));
            claim_sums(2 * i + 1, __high2float(sums.num[g][i]), __high2float(sums.den[g][i]));
        });
    }
}

// A thread for each job of the stretch.
__device__ void find_tasks(const ff_pass &pass, int tile, int first, int end, BlockShared &shared) {
    for (int at = first + threadIdx.x; at < end; at += blockDim.x) {
        const int job = pass.sparse_jobs[at];
        const float threshold = threshold_of(pass, job);
        unsigned members = 0;
#pragma unroll
        for (int i = 0; i < FF_TILE; i++) {
            const int k = min(tile * FF_TILE + i, pass.bank.n_templates - 1);
            members |= unsigned(__half2float(upper_of(pass, job, k)) >= threshold) << k % FF_TILE;
        }
        if (members)
            shared.todo[atomicAdd(&shared.n_todo, 1)] = {job, pass.jobs[job].curve, tile * FF_TILE,
                                                         members};
    }
}

__device__ void load_samples(const ff_gpu_bank &bank, int tile, uint4 *rows) {
    const int n_rows = TileSamples::band_bytes(bank.n_phases) / ROW_BYTES;
    for (int b = 0; b < bank.n_bands; b++) {
        const uint4 *from =
            bank.direct_samples + (int64_t(tile) * bank.n_bands + b) * bank.n_phases;
        for (int p = threadIdx.x; p < n_rows; p += blockDim.x)
            rows[b * n_rows + p] = __ldg(from + (p & (bank.n_phases - 1)));
    }
}

// A block takes a tile of templates with a stretch of jobs, and a warp one job at a time. All jobs
// meet a tile before any meets the next, so that thresholds have time to rise.
__global__ void __launch_bounds__(THREADS, 2) direct(const __grid_constant__ ff_pass pass) {
    extern __shared__ __align__(16) char memory[];
    BlockShared &shared = *(BlockShared *)memory;
    WarpShared *warps = (WarpShared *)(&shared + 1);
    uint4 *rows = (uint4 *)(warps + blockDim.x / FF_WARP);
    const TileSamples samples = {(const char *)rows, pass.bank.n_phases};
    const int n_jobs = pass.counts->n_sparse_jobs, n_templates = pass.bank.n_templates;
    const unsigned n_stretches = (n_jobs + STRETCH - 1) / STRETCH;
    const unsigned n_tiles = (n_templates + FF_TILE - 1) / FF_TILE;
    for (;;) {
        __syncthreads();
        if (threadIdx.x == 0) {
            shared.item = atomicAdd(&pass.counts->n_direct_items, 1);
            shared.n_todo = shared.n_taken = 0;
        }
        __syncthreads();
        if (shared.item >= n_stretches * n_tiles) return;
        const int tile = shared.item / n_stretches, first = shared.item % n_stretches * STRETCH;
        find_tasks(pass, tile, first, min(first + STRETCH, n_jobs), shared);
        __syncthreads();
        if (shared.n_todo == 0) continue;
        load_samples(pass.bank, tile, rows);
        const int k = min(tile * FF_TILE + lane_index() % FF_TILE, n_templates - 1);
        const float least_variance = -lanes_max<FF_TILE>(-pass.bank.templates[k].direct_variance);
        __syncthreads();
        for (;;) {
            unsigned taken = lane_index() == 0 ? atomicAdd(&shared.n_taken, 1) : 0;
            taken = __shfl_sync(ALL_LANES, taken, 0);
            if (taken >= shared.n_todo) break;
            WarpShared &own = warps[threadIdx.x / FF_WARP];
            if (pass.audit)
                audit(pass, samples, shared.todo[taken], least_variance, own);
            else
                settle(pass, samples, shared.todo[taken], least_variance, own);
        }
    }
}

} // namespace

bool ff_step_direct(ff_stream *stream, const ff_pass *pass) {
    const ff_gpu_bank &bank = pass->bank;
    int64_t n_stretches = (pass->n_jobs + STRETCH - 1) / STRETCH;
    ff_work work = work_of("direct", n_stretches * ((bank.n_templates + FF_TILE - 1) / FF_TILE), 0);
    work.resident = true;
    work.shared_per_block =
        sizeof(BlockShared) + bank.n_bands * TileSamples::band_bytes(bank.n_phases);
    work.shared_per_warp = sizeof(WarpShared);
    if (!bank.direct_samples ||
        work.shared_per_block + work.shared_per_warp > stream->limits->shared_per_block)
        return false;
    launch(stream, direct, work, *pass);
    return true;
}
