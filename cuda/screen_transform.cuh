// The screen's FP16 transform, on a whole warp: two tensor-core products and no shuffles.
//
// A chunk is 128 harmonics, h = 16 j + 2 a + parity with j and a below 8; lane 4 a + j / 2 holds
// two values of j in each half2. Shifts are s = 4 row + r + 32 column, and 256 more, of 512. The
// first product sums over j for each r; after a twiddle, the second sums over a. Its results lie
// scattered over the lanes, which does not matter to a test that every shift must pass.
#pragma once

#include "cuda/pass.cuh"

struct Complex2 {
    half2 re, im;
};

struct Chunk {
    Complex2 parity[2];
};

inline __device__ Chunk chunk_of(uint4 x) {
    return {{{half2_of(x.x), half2_of(x.y)}, {half2_of(x.z), half2_of(x.w)}}};
}

inline __device__ Complex2 times(Complex2 a, Complex2 b) {
    return {__hfma2(__hneg2(a.im), b.im, __hmul2(a.re, b.re)),
            __hfma2(a.im, b.re, __hmul2(a.re, b.im))};
}

inline __device__ Complex2 times_plus(Complex2 a, Complex2 b, Complex2 sum) {
    return {__hfma2(__hneg2(a.im), b.im, __hfma2(a.re, b.re, sum.re)),
            __hfma2(a.im, b.re, __hfma2(a.re, b.im, sum.im))};
}

// low + i^r high: the second chunk's harmonics are 128 higher, a quarter turn for each shift.
inline __device__ Complex2 plus_turned(Complex2 low, Complex2 high, int r) {
    if (r == 0) return {low.re + high.re, low.im + high.im};
    if (r == 1) return {low.re - high.im, low.im + high.re};
    if (r == 2) return {low.re - high.re, low.im - high.im};
    return {low.re + high.im, low.im - high.re};
}

// A 16 x 16 matrix, in four 8 x 8 blocks by columns, times a 16 x 8 one, plus c.
inline __device__ Complex2 mma(half2 a0, half2 a1, half2 a2, half2 a3, Complex2 b, Complex2 c) {
    unsigned top, bottom;
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1},{%2,%3,%4,%5},{%6,%7},{%8,%9};"
        : "=r"(top), "=r"(bottom)
        : "r"(bits_of(a0)), "r"(bits_of(a1)), "r"(bits_of(a2)), "r"(bits_of(a3)),
          "r"(bits_of(b.re)), "r"(bits_of(b.im)), "r"(bits_of(c.re)), "r"(bits_of(c.im)));
    return {half2_of(top), half2_of(bottom)};
}

struct ScreenTransform { // the layout of ff_screen_constants
    half2 first[4][4];
    Complex2 twiddle[4][2], second[2];

    // x(s) = add + scale Re sum_h z[h] exp(2 pi i h s / 512), at every STEP-th shift.
    template <int STEP, bool SCALED, int CHUNKS>
    __device__ __forceinline__ void run(const Chunk (&z)[CHUNKS], half2 scale, half2 add,
                                        half2 (&x)[8 / STEP]) const {
        constexpr int R = 4 / STEP;
        const half2 zero = half2_of(0);
        Complex2 partial[2][R], weights[2];
#pragma unroll
        for (int p = 0; p < 2; p++) {
#pragma unroll
            for (int r = 0; r < 4; r += STEP) {
                Complex2 in = z[0].parity[p];
                if (CHUNKS == 2) in = plus_turned(in, z[CHUNKS - 1].parity[p], r);
                in = mma(first[r][0], first[r][1], first[r][2], first[r][3], in, {zero, zero});
                partial[p][r / STEP] = times(in, twiddle[r][p]);
            }
            weights[p] = SCALED ? Complex2{second[p].re * scale, second[p].im * scale} : second[p];
        }
        auto negate = [](half2 v) { return half2_of(bits_of(v) ^ 0x80008000); };
        auto sum_over_a = [](Complex2 top, Complex2 bottom, Complex2 b, Complex2 c) {
            return mma(top.re, bottom.re, top.im, bottom.im, b, c);
        };
        // 256 shifts on, the odd harmonics change sign.
        if constexpr (R == 1) {
            Complex2 odd = partial[1][0];
            Complex2 even = sum_over_a(partial[0][0], partial[0][0], weights[0], {add, add});
            Complex2 both = sum_over_a(odd, {negate(odd.re), negate(odd.im)}, weights[1], even);
            x[0] = both.re, x[1] = both.im;
        } else {
            Complex2 opposite = {negate(weights[1].re), negate(weights[1].im)};
#pragma unroll
            for (int r = 0; r < R; r += 2) {
                Complex2 even =
                    sum_over_a(partial[0][r], partial[0][r + 1], weights[0], {add, add});
                Complex2 plus = sum_over_a(partial[1][r], partial[1][r + 1], weights[1], even);
                Complex2 minus = sum_over_a(partial[1][r], partial[1][r + 1], opposite, even);
                x[r] = plus.re, x[r + 1] = plus.im, x[R + r] = minus.re, x[R + r + 1] = minus.im;
            }
        }
    }
};
static_assert(sizeof(ScreenTransform) == sizeof(ff_screen_constants));
