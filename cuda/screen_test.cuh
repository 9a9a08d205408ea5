// The screen's test of one template against a tile of jobs, on one warp.
//
// For any constant c_b, with x_b the weighted mean of the shifted template in band b,
//
//     den = sum w (S - c)^2 - sum_b W_b (x_b - c_b)^2.
//
// c_b is put in the middle of the range that x_b can have. A pair is dropped if, at every shift
// tested, (num + margin)+^2 / T < den - margin. Level 1 takes each |x_b - c_b| at its greatest,
// which needs two transforms; level 2 evaluates them. The test is convex in the correlations, so
// it holds between the shifts tested, given the chord errors that the margins include.
#pragma once

#include "cuda/screen_transform.cuh"

constexpr float ULP16 = 0x1p-11f;        // FP16's relative rounding error
constexpr float TINY16 = 0x1p-12f;       // covers underflow in the test itself
constexpr float LIGHT = 0x1p-12f;        // a band with less weight keeps its level 1 bound
constexpr float AUDIT_THRESHOLD = 0.05f; // only sets the scale of num
constexpr int PATIENCE = 6; // if this many pairs in a row survive at the start, stop testing

// A block's jobs, in shared memory.
template <int B> struct Tile {
    float4 norms[2 * B][FF_N_GROUPS / 4][FF_WARP]; // [row][groups][job]
    float weight[B][FF_WARP], y_error[FF_WARP];
    using Spectra = uint4[2 * B][2][FF_WARP]; // a job's: [row][chunk][lane]
};

// The margins of one template with the lane's own job.
template <int B> struct Margins {
    half2 centre[B]; // -2 c_b, the same in every lane
    half2 num;       // (scale, scaled margin); the scale is at least 1 / sqrt(T)
    half2 limits;    // of levels 1 and 2
    half2 mean[B];   // (scale, -c_b W_b scaled); the scale is at least 1 / sqrt(W_b)
    half2 mean_margin[B];
    float den_base, mean_ceiling; // den >= q + den_base - mean terms; level 1's bound on those

    __device__ __forceinline__ Margins(const ff_pass &pass, const Tile<B> &tile, int k,
                                       float threshold, int leader) {
        const int lane = lane_index();
        const ff_gpu_template &shape = pass.bank.templates[k];
        const float trust = pass.margin_scale;
        auto dot = [&](int row, const float *norms) {
            float sum = 0;
#pragma unroll
            for (int g = 0; g < FF_N_GROUPS / 4; g++) {
                float4 x = tile.norms[row][g][lane], f = __ldg((const float4 *)norms + g);
                sum = fmaf(x.x, f.x, fmaf(x.y, f.y, fmaf(x.z, f.z, fmaf(x.w, f.w, sum))));
            }
            return 1.0001f * sum;
        };
        float num_error = shape.y_margin + tile.y_error[lane] * shape.peak;
        float q_error = shape.square_margin, constant = 0;
        mean_ceiling = 0;
#pragma unroll
        for (int b = 0; b < B; b++) {
            const ff_gpu_template_band &band = pass.bank.bands[int64_t(k) * B + b];
            float weight = tile.weight[b][lane], root = weight > 0 ? rsqrtf(weight) : 0;
            float swing = (dot(B + b, band.norms) + weight * shape.y_margin) * root * root;
            float low = fmaxf(band.lowest, -swing), high = fminf(band.highest, swing);
            float c = __half2float(__float2half(__shfl_sync(ALL_LANES, (low + high) / 2, leader)));
            float reach = 1.0001f * fmaxf(high - c, c - low) + 1e-6f * shape.peak;
            float mean_error = dot(B + b, band.errors[0]) + shape.y_margin;
            num_error += dot(b, band.errors[0]);
            q_error += dot(B + b, band.errors[1]) + 2 * fabsf(c) * mean_error;
            constant += weight * (float(band.variance) + c * c);
            mean_ceiling += weight * reach * reach;

            __half scale = __float2half_ru(weight < LIGHT ? 0 : root * (1 + 6 * ULP16));
            float shift = -c * weight * __half2float(scale);
            float margin = trust * (mean_error * __half2float(scale) + 6 * ULP16 * fabsf(shift));
            if (weight < LIGHT) margin = weight * root * reach * (1 + 6 * ULP16);
            centre[b] = __float2half2_rn(-2 * c);
            mean[b] = {scale, __float2half(shift)};
            mean_margin[b] = __half2half2(__float2half_ru(margin * (1 + 6 * ULP16) + TINY16));
        }
        den_base = constant * (1 - 1e-6f) - trust * q_error;
        __half scale = __float2half_ru(rsqrtf(fmaxf(threshold, 0x1p-16f)) * (1 + 4 * ULP16));
        float margin = trust * num_error * __half2float(scale) * (1 + 8 * ULP16) + TINY16;
        num = {scale, __float2half_ru(margin)};
        limits = {__float2half_ru(mean_ceiling - den_base + TINY16),
                  __float2half_ru(TINY16 - den_base)};
        if (threshold < 0x1p-16f || pass.audit) limits = __float2half2_rn(INFINITY);
    }
};

inline __device__ half2 from_lane(half2 x, int lane) {
    return half2_of(__shfl_sync(ALL_LANES, bits_of(x), lane));
}

template <int N> __device__ __forceinline__ bool all_above(const half2 (&x)[N], half2 limit) {
    half2 least = x[0];
#pragma unroll
    for (int i = 1; i < N; i++)
        least = __hmin2(least, x[i]);
    return __all_sync(ALL_LANES, __hbgt2(least, limit));
}

// The greatest num^2 / (q + base - means) over the shifts; infinite if a denominator is not
// positive.
template <int N>
__device__ __forceinline__ float greatest_ratio(const half2 (&num)[N], const half2 (&q)[N],
                                                const half2 (&means)[N], float base) {
    float greatest = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        float2 n = __half22float2(num[i]), d = __half22float2(q[i]), m = __half22float2(means[i]);
        d = {d.x + base - m.x, d.y + base - m.y};
        greatest = fmaxf(greatest, d.x > 0 ? __fdividef(n.x * n.x, d.x) : INFINITY);
        greatest = fmaxf(greatest, d.y > 0 ? __fdividef(n.y * n.y, d.y) : INFINITY);
    }
    return lanes_max(greatest);
}

// A template's spectra in registers: S, and (S - c)^2 without its constant part.
template <int B, int CHUNKS> struct TemplateSpectra {
    Chunk shape[B][CHUNKS], square[B][CHUNKS];

    __device__ __forceinline__ TemplateSpectra(const ff_gpu_bank &bank, int k) {
        auto &rows = ((const typename Tile<B>::Spectra *)bank.screen_fragments)[k];
#pragma unroll
        for (int b = 0; b < B; b++)
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) {
                shape[b][c] = chunk_of(__ldcg(&rows[b][c][lane_index()]));
                square[b][c] = chunk_of(__ldcg(&rows[B + b][c][lane_index()]));
            }
    }

    __device__ __forceinline__ void recentre(const half2 (&centre)[B]) {
#pragma unroll
        for (int b = 0; b < B; b++)
#pragma unroll
            for (int i = 0; i < 2 * CHUNKS; i++) {
                Complex2 s = shape[b][i / 2].parity[i % 2], &q = square[b][i / 2].parity[i % 2];
                q = {__hfma2(centre[b], s.re, q.re), __hfma2(centre[b], s.im, q.im)};
            }
    }
};

// z = the sum over N bands of job rows times template rows.
template <int N, int CHUNKS>
__device__ __forceinline__ void correlate(const uint4 (*job)[2][FF_WARP],
                                          const Chunk (*rows)[CHUNKS], Chunk (&z)[CHUNKS]) {
#pragma unroll
    for (int c = 0; c < CHUNKS; c++)
#pragma unroll
        for (int b = 0; b < N; b++) {
            Chunk x = chunk_of(job[b][c][lane_index()]);
#pragma unroll
            for (int p = 0; p < 2; p++)
                z[c].parity[p] =
                    b == 0 ? times(x.parity[p], rows[b][c].parity[p])
                           : times_plus(x.parity[p], rows[b][c].parity[p], z[c].parity[p]);
        }
}

// `job` is the lane's own job, or -1. Lanes stand for jobs while margins are found and bounds
// stored, and share each job's transforms in between.
template <int B, int CHUNKS, int STEP>
__device__ __forceinline__ void screen_template(const ff_pass &pass, const Tile<B> &tile,
                                                const typename Tile<B>::Spectra *spectra,
                                                const ScreenTransform &transform, int k, int job) {
    constexpr int N = 8 / STEP;
    const half2 zero = half2_of(0);
    TemplateSpectra<B, CHUNKS> rows(pass.bank, k);
    const float before = job >= 0 ? __half2float(upper_of(pass, job, k)) : 0;
    const float threshold = pass.audit ? AUDIT_THRESHOLD : job >= 0 ? threshold_of(pass, job) : 1;
    unsigned todo = __ballot_sync(ALL_LANES, before >= threshold), dropped = 0;
    if (!todo) return;
    const Margins<B> margins(pass, tile, k, threshold, __ffs(todo) - 1);
    rows.recentre(margins.centre);

    float upper = before;
    for (int n_survivors = 0; todo; todo &= todo - 1) {
        const int j = __ffs(todo) - 1;
        const half2 scaling = from_lane(margins.num, j), limits = from_lane(margins.limits, j);
        Chunk z[CHUNKS];
        half2 num[N], q[N], gap[N];
        correlate<B>(spectra[j], rows.shape, z);
        transform.run<STEP, true>(z, __low2half2(scaling), __high2half2(scaling), num);
        correlate<B>(spectra[j] + B, rows.square, z);
        transform.run<STEP, false>(z, zero, zero, q);
#pragma unroll
        for (int i = 0; i < N; i++) {
            num[i] = __hmax2(num[i], zero);
            gap[i] = __hfma2(__hneg2(num[i]), num[i], q[i]);
        }
        dropped |= 1u << j;
        if (all_above(gap, __low2half2(limits))) continue;

        half2 means[N] = {}, mean[N];
#pragma unroll
        for (int b = 0; b < B; b++) {
            half2 affine = from_lane(margins.mean[b], j),
                  margin = from_lane(margins.mean_margin[b], j);
            correlate<1>(spectra[j] + B + b, rows.shape + b, z);
            transform.run<STEP, true>(z, __low2half2(affine), __high2half2(affine), mean);
#pragma unroll
            for (int i = 0; i < N; i++) {
                half2 reach = __hadd2(__habs2(mean[i]), margin);
                means[i] = __hfma2(reach, reach, means[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < N; i++)
            gap[i] = __hsub2(q[i], __hfma2(num[i], num[i], means[i]));
        if (all_above(gap, __high2half2(limits))) continue;

        dropped &= ~(1u << j);
        if (++n_survivors == PATIENCE && !dropped && !pass.audit) break;
            // A survivor gets a bound of its own, since its threshold may rise before it is scored.
            // Most have none, because the margin swallows den somewhere.
#pragma unroll
        for (int i = 0; i < N; i++)
            gap[i] = __hsub2(q[i], means[i]);
        if (!all_above(gap, __high2half2(limits)) && !pass.audit) continue;
        float base = __shfl_sync(ALL_LANES, margins.den_base, j) - TINY16;
        float ratio = greatest_ratio(num, q, means, base);
        if (pass.audit) { // level 1's claim is audited too
            half2 none[N] = {};
            float ceiling = __shfl_sync(ALL_LANES, margins.mean_ceiling, j);
            ratio = fminf(ratio, greatest_ratio(num, q, none, base - ceiling));
        }
        float scale = __low2float(scaling);
        if (lane_index() == j) upper = fminf(upper, ratio * 1.001f / (scale * scale));
    }
    if (dropped >> lane_index() & 1) upper = 0;
    if (upper == before) return;
    upper_of(pass, job, k) = __float2half_ru(upper);
    offer_guess(pass, job, upper, k);
    if (pass.audit) audit_of(pass, job, k) = upper;
}
