// The FP32 score: every shift of a pair by FFT, with a proven margin. Shifts that might reach the
// threshold are confirmed in FP64 on the spot, so there is no list of candidates to overflow.
#include <climits>

#include "cuda/fit/confirm.cuh"
#include "cuda/fit/score_product.cuh"

namespace {

constexpr int THREADS = 128;
// Without pruning, a block takes this many templates of a few jobs, whose spectra stay in L1.
constexpr int SLAB = 256;

struct __align__(16) Pair {
    int job, k, curve;
    float threshold; // infinite if the pair is not wanted
};

template <int M> struct Scorer {
    using Fft = TeamFft<M>;
    static constexpr int POINTS = Fft::POINTS, LANES = Fft::LANES, TEAMS = Fft::TEAMS;
    static constexpr int ROW = M / 4 + 8;
    // Where registers allow, all three products of a band share its loads.
    static constexpr bool ONE_SWEEP = POINTS <= 16;

    struct Shared { // a warp's
        RowsAhead<M> ahead;
        Pair pairs[FF_WARP]; // [round][team]
        PointBuffer points;
        float2 scratch[TEAMS][Fft::SCRATCH];
    };

    // Leaves an upper bound on num and a lower bound on den at every shift that counts. `ahead`
    // has the template's first band on its way, and at the end that of `next_k`, unless it is -1.
    static __device__ __forceinline__ void correlate(const ff_pass &pass, const Fft &fft,
                                                     RowsAhead<M> &ahead, const Pair &pair,
                                                     int next_k, float2 (&num)[POINTS],
                                                     float2 (&den)[POINTS]) {
        const int n_bands = pass.bank.n_bands, job = pair.job, k = pair.k, c = pair.curve;
        const ff_gpu_curve &curve = pass.curves[c];
        const float gamma = pass.margin_scale * ff_fp32_error(M, n_bands);
        const float4 *y = job_spectrum(pass, job, 0), *w = y + n_bands * ROW;
        auto load = [&](const float4 *row, int j) {
            return __ldg(Product<M>::element(row, fft.lane, j));
        };
        float num_error = pass.margin_scale * curve.y_error * pass.bank.templates[k].peak;
        float squares_error = 0, random_den = 0;
        Product<M> cross, squares, mean;
        if (ONE_SWEEP) cross.clear();
        squares.clear();
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            den[j] = {0, 0};
#pragma unroll 1
        for (int b = 0; b < n_bands; b++) {
            mean.clear();
            ahead.wait();
#pragma unroll
            for (int j = 0; j <= POINTS / 2; j++) {
                float4 weights = load(w + b * ROW, j), shape = ahead.rows[0][j][lane_index()];
                mean.add(j, weights, shape);
                squares.add(j, weights, ahead.rows[1][j][lane_index()]);
                if (ONE_SWEEP) cross.add(j, load(y + b * ROW, j), shape);
            }
            const bool last = b == n_bands - 1;
            if (!last || next_k >= 0)
                ahead.fetch(pass.bank, last ? next_k : k, last ? 0 : b + 1, fft.lane);
            const float *job_length = pass.job_bands[int64_t(job) * n_bands + b].length;
            const ff_gpu_template_band &band = pass.bank.bands[int64_t(k) * n_bands + b];
            num_error += gamma * job_length[0] * band.length[0];
            squares_error += gamma * job_length[1] * band.length[1];
            random_den += float(pass.bands[int64_t(c) * n_bands + b].freedom * band.variance);
            float scale = curve.weight[b] > 0 ? rsqrtf(curve.weight[b]) : 0;
            scale *= 1 + pass.margin_scale * 0x1p-19f;
            float margin = gamma * job_length[1] * band.length[0] * scale;
            mean.invert(fft, num);
#pragma unroll
            for (int j = 0; j < POINTS; j++) {
                float2 m = {fmaf(fabsf(num[j].x), scale, margin),
                            fmaf(fabsf(num[j].y), scale, margin)};
                den[j] = {fmaf(-m.x, m.x, den[j].x), fmaf(-m.y, m.y, den[j].y)};
            }
        }
        squares.invert(fft, num);
        float min_den = curve.min_coverage * random_den;
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            den[j] = {fmaxf(num[j].x + den[j].x - squares_error, min_den),
                      fmaxf(num[j].y + den[j].y - squares_error, min_den)};
        if (!ONE_SWEEP) {
            cross.clear();
#pragma unroll 1
            for (int b = 0; b < n_bands; b++)
#pragma unroll
                for (int j = 0; j <= POINTS / 2; j++)
                    cross.add(j, load(y + b * ROW, j),
                              load(template_spectrum<M>(pass.bank, k, b), j));
        }
        cross.invert(fft, num);
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            num[j] = {num[j].x + num_error, num[j].y + num_error};
    }

    // Each team scores its own pair, if that is wanted; then the warp confirms them in turn.
    static __device__ __forceinline__ void settle(const ff_pass &pass, const Fft &fft,
                                                  Shared &shared, const Pair &pair, int next_k) {
        const bool wanted = pair.threshold < INFINITY;
        const float slack = 1 + pass.margin_scale * 0x1p-20f; // for the roundings from here on
        float threshold = pair.threshold / slack, excess = -1;
        float2 num[POINTS], den[POINTS];
        correlate(pass, fft, shared.ahead, pair, next_k, num, den);
#pragma unroll
        for (int j = 0; j < POINTS; j++) {
            excess = fmaxf(excess, fmaf(num[j].x, fabsf(num[j].x), -threshold * den[j].x));
            excess = fmaxf(excess, fmaf(num[j].y, fabsf(num[j].y), -threshold * den[j].y));
        }
        unsigned hopeful = __ballot_sync(ALL_LANES, wanted && (excess >= 0 || pass.audit));
        if (!hopeful) return;

        auto ratio = [&](float n, float d) { return n > 0 ? slack * __fdividef(n * n, d) : 0; };
        float highest = 0;
        __syncwarp();
#pragma unroll
        for (int j = 0; j < POINTS; j++) {
            float2 upper = {ratio(num[j].x, den[j].x), ratio(num[j].y, den[j].y)};
            fft.scratch[fft.lane + LANES * j] = upper;
            highest = fmaxf(highest, fmaxf(upper.x, upper.y));
        }
        __syncwarp();
        if (pass.audit) {
            highest = lanes_max<LANES>(highest);
            if (wanted) audit_of(pass, pair.job, pair.k) = highest;
            return;
        }
#pragma unroll 1
        for (int first = 0; first < FF_WARP; first += LANES)
            if (hopeful >> first & ALL_LANES >> (FF_WARP - LANES))
                confirm(pass, __shfl_sync(ALL_LANES, pair.job, first),
                        __shfl_sync(ALL_LANES, pair.k, first),
                        (float *)shared.scratch[first / LANES], shared.points);
    }

    // Lane l brings the pair that team l % TEAMS takes in round l / TEAMS.
    static __device__ __forceinline__ void settle_rounds(const ff_pass &pass, const Fft &fft,
                                                         Shared &shared, const Pair &mine) {
        unsigned todo = __ballot_sync(ALL_LANES, mine.threshold < INFINITY);
        if (!todo) return;
        __syncwarp();
        shared.pairs[lane_index()] = mine;
        __syncwarp();
        auto round_begin = [&] { return (__ffs(todo) - 1) / TEAMS * TEAMS; };
        auto next = [&]() -> const Pair & {
            return shared.pairs[round_begin() + lane_index() / LANES];
        };
        shared.ahead.fetch(pass.bank, next().k, 0, fft.lane);
        while (todo) {
            const Pair &pair = next();
            todo &= ~(((1u << TEAMS) - 1) << round_begin());
            settle(pass, fft, shared, pair, todo ? next().k : -1);
        }
    }
};

__device__ Pair pair_of(const ff_pass &pass, int job, int k, bool wanted) {
    return {job, k, pass.jobs[job].curve, wanted ? threshold_of(pass, job) : INFINITY};
}

// Entry `at` of the list, which counts as settled from now on.
__device__ Pair take_listed(const ff_pass &pass, unsigned at, unsigned n_listed) {
    const unsigned entry = pass.list[min(at, n_listed - 1)], n_templates = pass.bank.n_templates;
    Pair pair = pair_of(pass, entry / n_templates, entry % n_templates, at < n_listed);
    __half &upper = upper_of(pass, pair.job, pair.k);
    if (at < n_listed && __half2float(upper) >= pair.threshold)
        upper = __float2half(0);
    else
        pair.threshold = INFINITY;
    return pair;
}

// A large prime scatters the blocks over the curves, so few run before theirs has a threshold.
__device__ unsigned scattered(unsigned item, unsigned n) {
    return unsigned(item % n * 2654435761ull % n);
}

// Slabs that need many confirmations take far longer than the rest. So where blocks are few, each
// `claims` another when it is done.
__device__ unsigned next_item(const ff_pass &pass, unsigned item, bool claims) {
    __shared__ unsigned claimed;
    if (!claims) return item + gridDim.x;
    __syncthreads();
    if (threadIdx.x == 0) claimed = atomicAdd(&pass.counts->n_score_items, 1);
    __syncthreads();
    return gridDim.x + claimed;
}

// A team for each pair. A block takes a stretch of the list, its warps in turn, so that they share
// jobs; a short list is spread over all blocks. For all pairs, it takes a slab of templates and a
// job for each team.
template <int M>
__global__ void __launch_bounds__(THREADS, M <= 128 ? 4 : 2) score(ff_pass pass, int list) {
    using S = Scorer<M>;
    extern __shared__ __align__(16) char memory[];
    const int warp = threadIdx.x / FF_WARP, n_warps = blockDim.x / FF_WARP;
    const int n_templates = pass.bank.n_templates;
    typename S::Shared &shared = ((typename S::Shared *)memory)[warp];
    const typename S::Fft fft(pass.bank.roots, shared.scratch[lane_index() / S::LANES]);

    const unsigned n_listed = list == FF_ALL_PAIRS ? UINT_MAX : pass.counts->n_listed[list];
    // Teams that share templates are quicker, which repays scoring a few pairs needlessly. Lists of
    // guesses, which have a pair a job at most, stay lists.
    const bool all = n_listed > unsigned(pass.n_jobs) * unsigned(n_templates - n_templates / 4);
    const unsigned n_groups = (pass.n_jobs + S::TEAMS - 1) / S::TEAMS;
    const int n_rounds =
        all ? S::LANES : min(1 + n_listed / (8 * gridDim.x * n_warps * S::TEAMS), S::LANES);
    const int n_steps = n_rounds * n_warps;
    const unsigned n_items = all ? n_groups * ((n_templates + SLAB - 1) / SLAB)
                                 : (n_listed + n_steps * S::TEAMS - 1) / (n_steps * S::TEAMS);
    for (unsigned item = blockIdx.x; item < n_items;
         item = next_item(pass, item, all && list != FF_ALL_PAIRS)) {
        const int first = all ? item / n_groups * SLAB : 0;
        const int end = all ? min(first + SLAB, n_templates) : n_steps;
        for (int begin = first; begin < end; begin += n_steps) {
            const int step = begin + lane_index() / S::TEAMS * n_warps + warp;
            const int team = lane_index() % S::TEAMS;
            Pair mine;
            if (all) {
                int place = int(scattered(item, n_groups)) * S::TEAMS + team;
                int job = min(place, pass.n_jobs - 1), k = min(step, end - 1);
                bool in_range = in_period_range(pass.bank.templates[k], pass.period[job]);
                mine = pair_of(pass, job, k, job == place && k == step && in_range);
            } else {
                unsigned at = (scattered(item, n_items) * n_steps + step) * S::TEAMS + team;
                mine = take_listed(pass, step < end ? at : n_listed, n_listed);
            }
            S::settle_rounds(pass, fft, shared, mine);
        }
    }
}

} // namespace

void ff_step_score(ff_stream *stream, const ff_pass *pass, int list) {
    with_phases(pass->bank.n_phases, [&](auto phases) {
        using S = Scorer<phases>;
        int64_t n_jobs = pass->n_jobs, n_templates = pass->bank.n_templates;
        ff_work work = work_of("score", n_jobs * n_templates, S::TEAMS);
        if (list == FF_ALL_PAIRS) {
            work.n_items = (n_jobs + S::TEAMS - 1) / S::TEAMS * ((n_templates + SLAB - 1) / SLAB);
            work.items_per_warp = 0;
        }
        work.resident = list != FF_ALL_PAIRS;
        work.shared_per_warp = sizeof(typename S::Shared);
        launch(stream, score<phases>, work, *pass, list);
    });
}
