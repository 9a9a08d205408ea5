/* Fourier transforms with one job in each lane, so that they need no shuffles. A real sequence of
 * n values goes through a complex transform of n / 2, as the pairs (x[2j], x[2j + 1]). */
#ifndef FF_CPU_LANES_TRANSFORM_H
#define FF_CPU_LANES_TRANSFORM_H

#include "cpu/lanes/tables.h"

typedef struct {
    complex_vec x[4];
} quartet;

/* The transform of four values, in bit-reversed order. */
static inline quartet butterfly(const complex_vec *x, int step) {
    complex_vec a = x[0], b = x[step], c = x[2 * step], d = x[3 * step];
    complex_vec ac = {a.re + c.re, a.im + c.im}, a_c = {a.re - c.re, a.im - c.im};
    complex_vec bd = {b.re + d.re, b.im + d.im}, b_d = {b.re - d.re, b.im - d.im};
    return (quartet){{{ac.re + bd.re, ac.im + bd.im},
                      {ac.re - bd.re, ac.im - bd.im},
                      {a_c.re - b_d.im, a_c.im + b_d.re},
                      {a_c.re + b_d.im, a_c.im - b_d.re}}};
}

/* Turns a transform of n values into four of n / 4. */
static inline void split_in_four(complex_vec *x, int n, const complex_real *twiddle, int stride) {
    int quarter = n / 4;
    for (int j = 0; j < quarter; j++) {
        quartet q = butterfly(x + j, quarter);
        x[j] = q.x[0];
        x[j + quarter] = complex_times(q.x[1], twiddle[2 * j * stride]);
        x[j + 2 * quarter] = complex_times(q.x[2], twiddle[j * stride]);
        x[j + 3 * quarter] = complex_times(q.x[3], twiddle[3 * j * stride]);
    }
}

/* A transform of 8 or 16 values, unrolled so that it stays in registers. */
static inline __attribute__((always_inline)) void small_transform(complex_vec *x, const int n) {
    static const complex_real sixteenths[] = {
        {1, 0},
        {0.92387953251128675613, 0.38268343236508977173},
        {M_SQRT1_2, M_SQRT1_2},
        {0.38268343236508977173, 0.92387953251128675613},
        {0, 1},
        [6] = {-M_SQRT1_2, M_SQRT1_2},
        [9] = {-0.92387953251128675613, -0.38268343236508977173}};
    const int quarter = n / 4, powers[] = {0, 2, 1, 3};
    complex_vec split[16];
#pragma GCC unroll 4
    for (int j = 0; j < quarter; j++) {
        quartet q = butterfly(x + j, quarter);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            int angle = powers[i] * j * (16 / n);
            split[j + i * quarter] = angle == 0   ? q.x[i]
                                     : angle == 4 ? (complex_vec){-q.x[i].im, q.x[i].re}
                                                  : complex_times(q.x[i], sixteenths[angle]);
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < n; i += quarter)
        if (quarter == 4) {
            quartet q = butterfly(split + i, 1);
#pragma GCC unroll 4
            for (int j = 0; j < 4; j++)
                x[i + j] = q.x[j];
        } else {
            x[i] = (complex_vec){split[i].re + split[i + 1].re, split[i].im + split[i + 1].im};
            x[i + 1] = (complex_vec){split[i].re - split[i + 1].re, split[i].im - split[i + 1].im};
        }
}

/* In place, X[k] = sum_j x[j] exp(2 pi i j k / n), left in bit-reversed order. */
static void transform(const ff_cpu_tables *tables, complex_vec *x, int n) {
    if (n == 8) {
        small_transform(x, 8);
    } else if (n == 16) {
        small_transform(x, 16);
    } else {
        split_in_four(x, n, tables->twiddle, tables->n_phases / n);
        for (int i = 0; i < 4; i++)
            transform(tables, x + i * (n / 4), n / 4);
    }
}

/* Links harmonics k and n/2 - k of a real sequence to those of its pairs, in either direction:
 * with S = a + conj b and D = twiddle (a - conj b), a becomes S + i D and b conj(S - i D). */
static inline void link_harmonics(complex_vec *a, complex_vec *b, complex_real twiddle) {
    complex_vec sum = {a->re + b->re, a->im - b->im};
    complex_vec turned = complex_times((complex_vec){a->re - b->re, a->im + b->im}, twiddle);
    *a = (complex_vec){sum.re - turned.im, sum.im + turned.re};
    *b = (complex_vec){sum.re + turned.im, turned.re - sum.im};
}

/* spectrum[h] = 2 sum_p x[p] exp(-2 pi i h p / n_phases), from x in pairs, which it overwrites. */
static void double_spectrum(const ff_cpu_tables *tables, complex_vec *pairs,
                            complex_vec *spectrum) {
    int half = tables->n_phases / 2;
    transform(tables, pairs, half);
    for (int k = 0; k <= half / 2; k++) {
        complex_vec a = pairs[tables->reversed[k]];
        complex_vec b = pairs[tables->reversed[(half - k) & (half - 1)]];
        link_harmonics(&a, &b, tables->twiddle[k]);
        spectrum[half - k] = a;
        spectrum[k] = b;
    }
}

/* The spectra of a fold and of a template in one band. */
typedef struct {
    const complex_vec *fold;
    const complex_real *shape;
} spectrum_pair;

/* The sum over bands of their correlations, at n_shifts evenly spaced shifts and from the harmonics
 * that so many resolve. shift_at gives the order of the values. */
static inline __attribute__((always_inline)) void correlate(const ff_cpu_tables *tables,
                                                            const spectrum_pair *bands, int n_bands,
                                                            int n_shifts, complex_vec *values) {
    int half = n_shifts / 2, stride = tables->n_phases / n_shifts;
    vec constant = {0}, alternating = {0};
    for (int b = 0; b < n_bands; b++) {
        constant += bands[b].fold[0].re * bands[b].shape[0].re;
        if (stride == 1) alternating += bands[b].fold[half].re * bands[b].shape[half].re;
    }
    values[0] = (complex_vec){constant + alternating, constant - alternating};
    for (int k = 1; k <= half / 2; k++) {
        complex_vec low = complex_times(bands[0].fold[k], bands[0].shape[k]);
        complex_vec high = complex_times(bands[0].fold[half - k], bands[0].shape[half - k]);
        for (int b = 1; b < n_bands; b++) {
            complex_add_product(&low, bands[b].fold[k], bands[b].shape[k]);
            complex_add_product(&high, bands[b].fold[half - k], bands[b].shape[half - k]);
        }
        link_harmonics(&low, &high, tables->twiddle[k * stride]);
        values[k] = low;
        values[half - k] = high;
    }
    transform(tables, values, half);
}

/* The shift, in samples, of value `at` of a correlation. */
static inline int shift_at(const ff_cpu_tables *tables, int at, int n_shifts) {
    return 2 * tables->reversed[at / 2] + at % 2 * (tables->n_phases / n_shifts);
}

#endif
