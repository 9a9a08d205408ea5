// The direct step's two tests. Both rest on this: a fit's chi2 is at least that of the best fit to
// any subset of its points, with any lower weights.
//
// Over a subset, let t = sqrt(w) S, and let `level` (one for each band) and `value` be the unit
// vectors along sqrt(w) and along sqrt(w) times the centred y. With F the subset's flat chi2,
//
//     chi2 >= F (1 - (t.value)+^2 / (|t|^2 - sum_b (t.level_b)^2)).
//
// Every rounding error is relative to |t|, so an eclipse that covers no point does no harm.
#pragma once

#include "cuda/fit/pass.cuh"

constexpr int ROW_BYTES = sizeof(uint4);
constexpr int GROUPS = FF_DIRECT_SHIFTS / FF_WARP; // of shifts, for a lane
constexpr float FLAT_MARGIN = 0x1p-20f;            // for the FP32 roundings of y and of F

// A tile's samples in shared memory: a row for each phase. Each band's first rows are repeated at
// its end. A point in bin p meets row p + lag, so the shift is -lag.
struct TileSamples {
    const char *rows;
    int n_phases;

    static __host__ __device__ int band_bytes(int n_phases) {
        return (n_phases + FF_DIRECT_SHIFTS) * ROW_BYTES;
    }

    __device__ int wrap(int bytes) const {
        return bytes & (n_phases * ROW_BYTES - 1);
    }
};

// One point, for either test.
template <class Number> struct __align__(16) Term {
    int bin_bytes;
    Number root, level, value;
};

// One of a shortlist's subsets, against a threshold T.
struct Subset {
    uint64_t counts;
    int n_points = 0, n_free = 0; // n_free is n_points less the offsets
    float flat;
    float room;  // F - (1 - T): a fit that gains less than this on the subset is below T
    float error; // of the FP16 test, as a share of |t|^2

    __device__ Subset(const ff_pass &pass, const ff_shortlist &list, int index, float threshold)
        : counts(list.counts[index]), flat(list.flat[index]) {
        int most = 0;
#pragma unroll
        for (int b = 0; b < FF_MAX_PRUNED_BANDS; b++) {
            int count = counts >> 8 * b & 0xff;
            n_points += count, n_free += max(count - 1, 0), most = max(most, count);
        }
        room = flat - (list.whole_flat - fminf(threshold, 1)) - pass.margin_scale * FLAT_MARGIN;
        float of_levels = most + 4, of_value = n_points + 4;
        float of_squares = 2 * sqrtf(of_levels * of_levels + of_value * of_value * (flat / room));
        error = pass.margin_scale * 1.15f * ULP16 * (n_points + 12 + of_squares);
    }

    // The bound on the errors holds within these limits.
    __device__ bool usable() const {
        return flat >= 0x1p-6f && room >= 0x1p-6f * flat && error <= 0.25f;
    }
};

// The FP16 test of a tile at FF_DIRECT_SHIFTS lags. Lane l takes lags first + l + 32 g, and
// templates 2 i and 2 i + 1 lie in [g][i].
struct SubsetSums {
    half2 den[GROUPS][FF_TILE / 2], num[GROUPS][FF_TILE / 2];

    template <class Action> static __device__ __forceinline__ void for_all(Action action) {
#pragma unroll
        for (int g = 0; g < GROUPS; g++)
#pragma unroll
            for (int i = 0; i < FF_TILE / 2; i++)
                action(g, i);
    }

    // There is at least one term, and this reads one past the last.
    __device__ __forceinline__ SubsetSums(const TileSamples &samples, const Term<half2> *terms,
                                          uint64_t counts, int first_lag, half2 ridge) {
        for_all([&](int g, int i) { den[g][i] = ridge, num[g][i] = half2_of(0); });
        const char *rows = samples.rows + lane_index() * ROW_BYTES;
        auto place_of = [&](const Term<half2> &term) {
            return samples.wrap(term.bin_bytes + first_lag * ROW_BYTES);
        };
        int place = place_of(*terms);
        __builtin_assume(counts != 0);
        for (; counts; counts >>= 8, rows += samples.band_bytes(samples.n_phases)) {
            int n_left = counts & 0xff;
            if (n_left == 0) continue;
            half2 mean[GROUPS][FF_TILE / 2] = {};
#pragma unroll 1
            do {
                auto *at = (const uint4 *)(rows + place);
                const uint4 term = *(const uint4 *)terms;
                const half2 root = half2_of(term.y), level = half2_of(term.z);
                const half2 value = half2_of(term.w);
                unsigned row[GROUPS][FF_TILE / 2];
#pragma unroll
                for (int g = 0; g < GROUPS; g++) {
                    const uint4 all = at[g * FF_WARP];
                    row[g][0] = all.x, row[g][1] = all.y, row[g][2] = all.z, row[g][3] = all.w;
                }
                place = place_of(*++terms);
                for_all([&](int g, int i) {
                    half2 t = __hmul2(half2_of(row[g][i]), root);
                    den[g][i] = __hfma2(t, t, den[g][i]);
                    mean[g][i] = __hfma2(t, level, mean[g][i]);
                    num[g][i] = __hfma2(t, value, num[g][i]);
                });
            } while (--n_left);
            for_all([&](int g, int i) {
                den[g][i] = __hfma2(__hneg2(mean[g][i]), mean[g][i], den[g][i]);
            });
        }
    }

    // Bit 4 g + i, or 16 more for the second of two templates, is set where num |num| > den.
    __device__ __forceinline__ unsigned hopeful() const {
        unsigned bits = 0;
        for_all([&](int g, int i) {
            half2 gap = __hfma2(__hneg2(num[g][i]), __habs2(num[g][i]), den[g][i]);
            bits = bits >> 1 | (bits_of(gap) & 0x80008000);
        });
        return bits;
    }

    static __device__ int member_of(int bit) {
        return bit % 4 * 2 + bit / 16;
    }

    static __device__ int lag_of(int bit) {
        return bit % 16 / 4 * FF_WARP + lane_index();
    }

    // The bits of the templates in a mask.
    static __device__ unsigned bits_for(unsigned members) {
        return __ballot_sync(ALL_LANES, members >> member_of(lane_index()) & 1);
    }
};

// The FP32 test, over the whole list: a bound on the score of the lane's own template and lag.
inline __device__ float listed_bound(const ff_pass &pass, const TileSamples &samples,
                                     const ff_shortlist &list, const Term<float> *terms, int member,
                                     int lag) {
    const char *rows = samples.rows + member * sizeof(__half);
    float squares = 0, means = 0, num = 0;
    for (uint64_t counts = list.counts[FF_WHOLE_LIST]; counts;
         counts >>= 8, rows += samples.band_bytes(samples.n_phases)) {
        float mean = 0;
#pragma unroll 4
        for (int n = counts & 0xff; n > 0; n--) {
            const Term<float> term = *terms++;
            auto *sample = (const __half *)(rows + samples.wrap(term.bin_bytes + lag * ROW_BYTES));
            float t = __half2float(*sample) * term.root;
            squares = fmaf(t, t, squares);
            mean = fmaf(t, term.level, mean);
            num = fmaf(t, term.value, num);
        }
        means = fmaf(mean, mean, means);
    }
    const float error = pass.margin_scale * (3 * list.n_points + 96) * 0x1p-24f * squares;
    const float den = squares - means - error, cosine = fmaxf(num, 0);
    if (!(den > 0)) return INFINITY;
    // The FP16 samples turn t by an angle whose sine is at most this.
    float turn = pass.margin_scale * (1.01f * ULP16 * sqrtf(squares) + 0x1p-24f) * rsqrtf(den);
    float sine = sqrtf(fmaxf(1 - (cosine * cosine + error) / den, 0)) - turn - turn * turn;
    sine = fmaxf(sine, 0);
    return list.whole_flat - list.flat[FF_WHOLE_LIST] * sine * sine +
           pass.margin_scale * FLAT_MARGIN;
}
