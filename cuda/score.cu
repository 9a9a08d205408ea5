// The FP32 score: every shift of a pair by FFT, with a proven margin. Shifts that might reach the
// threshold are confirmed in FP64 on the spot, so there is no list of candidates to overflow.
#include "cuda/confirm.cuh"
#include "cuda/fft.cuh"

namespace {

constexpr int THREADS = 128;
// Without pruning, a block takes this many templates of a few jobs, whose spectra stay in L1.
constexpr int SLAB = 256;

// The product of a job's spectrum and a template's, on one team.
template <int M> struct Product {
    using Fft = TeamFft<M>;
    static constexpr int HALF = Fft::POINTS / 2;
    float2 low[HALF + 1], high[HALF]; // harmonics h = lane + LANES j and M/2 - h; low[HALF] is M/4

    static __device__ __forceinline__ float4 load(const float4 *row, int lane, int j) {
        return __ldg(row + Fft::LANES * j + (j < HALF ? lane : 0));
    }

    __device__ __forceinline__ void clear() {
#pragma unroll
        for (int j = 0; j < HALF; j++)
            low[j] = high[j] = {-0.f, -0.f};
        low[HALF] = {-0.f, -0.f};
    }

    __device__ __forceinline__ void add(int j, float4 x, float4 f) {
        low[j] = {fmaf(-x.y, f.y, fmaf(x.x, f.x, low[j].x)),
                  fmaf(x.y, f.x, fmaf(x.x, f.y, low[j].y))};
        if (j < HALF)
            high[j] = {fmaf(-x.w, f.w, fmaf(x.z, f.z, high[j].x)),
                       fmaf(x.w, f.z, fmaf(x.z, f.w, high[j].y))};
    }

    // The correlation at shifts 2 (lane + LANES j) and the next, as v[j]. The template's spectrum
    // comes turned by theta = pi/4 + pi h / M, which makes packing it for the FFT four products.
    __device__ __forceinline__ void invert(const Fft &fft, float2 (&v)[Fft::POINTS]) const {
        float2 mirrored[HALF + 1];
        mirrored[HALF] = {low[HALF].y, low[HALF].x};
#pragma unroll
        for (int j = 0; j < HALF; j++) {
            float2 theta = fft.root(M / 4 + fft.lane + Fft::LANES * j, 2 * M);
            float c = theta.x, s = theta.y;
            v[j] = {c * low[j].x + s * high[j].y, c * low[j].y + s * high[j].x};
            mirrored[j] = {s * low[j].y - c * high[j].x, s * low[j].x - c * high[j].y};
        }
#pragma unroll
        for (int j = 0; j < HALF; j++)
            v[Fft::POINTS - 1 - j] = fft.from_opposite(fft.lane ? mirrored[j] : mirrored[j + 1]);
        fft(v);
    }
};

template <int M> struct Scorer {
    using Fft = TeamFft<M>;
    static constexpr int POINTS = Fft::POINTS, LANES = Fft::LANES, TEAMS = Fft::TEAMS;
    static constexpr int ROW = M / 4 + 8;
    // Where registers allow, all three products of a band share its loads.
    static constexpr bool ONE_SWEEP = POINTS <= 16;

    struct Shared { // a warp's
        PointBuffer points;
        float2 scratch[TEAMS][Fft::SCRATCH];
    };

    // Leaves an upper bound on num and a lower bound on den at every shift that counts.
    static __device__ __forceinline__ void correlate(const ff_pass &pass, const Fft &fft, int job,
                                                     int k, float2 (&num)[POINTS],
                                                     float2 (&den)[POINTS]) {
        const int n_bands = pass.bank.n_bands, c = pass.jobs[job].curve;
        const ff_gpu_curve &curve = pass.curves[c];
        const float gamma = pass.margin_scale * ff_fp32_error(M, n_bands);
        const float4 *y = job_spectrum(pass, job, 0), *w = y + n_bands * ROW;
        const float4 *s = pass.bank.spectra + int64_t(k) * 2 * n_bands * ROW,
                     *s2 = s + n_bands * ROW;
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
#pragma unroll
            for (int j = 0; j <= POINTS / 2; j++) {
                auto load = [&](const float4 *rows) {
                    return mean.load(rows + b * ROW, fft.lane, j);
                };
                float4 weights = load(w), shape = load(s);
                mean.add(j, weights, shape);
                squares.add(j, weights, load(s2));
                if (ONE_SWEEP) cross.add(j, load(y), shape);
            }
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
                    cross.add(j, cross.load(y + b * ROW, fft.lane, j),
                              cross.load(s + b * ROW, fft.lane, j));
        }
        cross.invert(fft, num);
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            num[j] = {num[j].x + num_error, num[j].y + num_error};
    }

    // Each team scores its own pair, if that is `wanted`; then the warp confirms them in turn.
    static __device__ __forceinline__ void settle(const ff_pass &pass, const Fft &fft,
                                                  Shared &shared, int job, int k, bool wanted) {
        if (!__any_sync(ALL_LANES, wanted)) return;
        const float slack = 1 + pass.margin_scale * 0x1p-20f; // for the roundings from here on
        float threshold = threshold_of(pass, job) / slack, excess = -1;
        float2 num[POINTS], den[POINTS];
        correlate(pass, fft, job, k, num, den);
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
            if (wanted) audit_of(pass, job, k) = highest;
            return;
        }
#pragma unroll 1
        for (int first = 0; first < FF_WARP; first += LANES)
            if (hopeful >> first & ALL_LANES >> (FF_WARP - LANES))
                confirm(pass, __shfl_sync(ALL_LANES, job, first), __shfl_sync(ALL_LANES, k, first),
                        (float *)shared.scratch[first / LANES], shared.points);
    }
};

// A team for each pair of the list; or, for all pairs, a block for each slab of templates and few
// jobs, with a team for each job and a warp for each template.
template <int M>
__global__ void __launch_bounds__(THREADS, M <= 128 ? 4 : 2) score(ff_pass pass, int list) {
    using S = Scorer<M>;
    extern __shared__ __align__(16) char memory[];
    const int warp = threadIdx.x / FF_WARP, n_warps = blockDim.x / FF_WARP;
    const int team = lane_index() / S::LANES, n_templates = pass.bank.n_templates;
    typename S::Shared &shared = ((typename S::Shared *)memory)[warp];
    const typename S::Fft fft(pass.bank.roots, shared.scratch[team]);

    const bool all = list == FF_ALL_PAIRS;
    const unsigned n_listed = all ? 0 : pass.counts->n_listed[list];
    const unsigned n_groups = (pass.n_jobs + S::TEAMS - 1) / S::TEAMS;
    const unsigned n_items = all ? n_groups * ((n_templates + SLAB - 1) / SLAB)
                                 : (n_listed + n_warps * S::TEAMS - 1) / (n_warps * S::TEAMS);
    for (unsigned item = blockIdx.x; item < n_items; item += gridDim.x) {
        // A large prime scatters the blocks over the curves, so few run before theirs has a
        // threshold.
        const int group = all ? int(item % n_groups * 2654435761ull % n_groups) : 0;
        const int first = all ? item / n_groups * SLAB : 0;
        const int end = all ? min(first + SLAB, n_templates) : n_warps;
        for (int step = first + warp; step < end; step += n_warps) {
            int job, k;
            bool wanted;
            if (all) {
                job = min(group * S::TEAMS + team, pass.n_jobs - 1), k = step;
                wanted = group * S::TEAMS + team < pass.n_jobs &&
                         in_period_range(pass.bank.templates[k], pass.period[job]);
            } else {
                unsigned at = (item * n_warps + warp) * S::TEAMS + team;
                unsigned pair = pass.list[min(at, n_listed - 1)];
                job = pair / n_templates, k = pair % n_templates;
                wanted = at < n_listed &&
                         __half2float(upper_of(pass, job, k)) >= threshold_of(pass, job);
                wanted = __shfl_sync(ALL_LANES, wanted, 0, S::LANES);
                if (wanted) upper_of(pass, job, k) = __float2half(0);
            }
            S::settle(pass, fft, shared, job, k, wanted);
        }
    }
}

} // namespace

void ff_stage_score(ff_lane *lane, const ff_pass *pass, int list) {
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
        launch(lane, score<phases>, work, *pass, list);
    });
}
