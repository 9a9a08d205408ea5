#include "cuda/tables.h"

#include <complex.h>

#include "core/util.h"

#define ULP16 0x1p-11
/* What FP16 underflow can add to a correlation, besides the part that grows with the template. */
#define UNDERFLOW16 0x1p-12

/* `rounding` is rint, or ceil for a bound. The magnitude must be below 65520. */
static ff_half to_half(double x, double (*rounding)(double)) {
    int exponent = fabs(x) < 0x1p-14 ? -14 : ilogb(x);
    int steps = (int)rounding(ldexp(fabs(x), 10 - exponent));
    return (ff_half)((x < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + steps));
}

static double complex turn(double cycles) {
    return cexp(2 * M_PI * I * cycles);
}

static double complex harmonic(const ff_harmonics *harmonics, int power, int h) {
    return harmonics->spectrum[power - 1][h][0] + I * harmonics->spectrum[power - 1][h][1];
}

void ff_tables_roots(float2 roots[FF_N_ROOTS]) {
    for (int n = 0; n < FF_N_ROOTS; n++) {
        double complex root = turn((double)n / FF_N_ROOTS);
        roots[n] = (float2){(float)creal(root), (float)cimag(root)};
    }
}

void ff_tables_screen_constants(ff_screen_constants constants[FF_WARP]) {
    for (int i = 0; i < 2 * FF_WARP; i++) {
        ff_screen_constants *own = &constants[i / 2];
        int row = i / 8, column = i % 8, half = i % 2;
        for (int r = 0; r < 4; r++) {
            /* A complex product as a real matrix, in blocks by columns: (re, im), (-im, re). */
            double complex z = turn(column * (4 * row + r) / 32.0);
            double blocks[4] = {creal(z), cimag(z), -cimag(z), creal(z)};
            for (int block = 0; block < 4; block++)
                own->first[r][block][half] = to_half(blocks[block], rint);
        }
        for (int parity = 0; parity < 2; parity++) {
            for (int r = 0; r < 4; r++) {
                double complex z = turn((2 * column + parity) * (4 * row + r) / 512.0);
                own->twiddle[r][parity][0][half] = to_half(creal(z), rint);
                own->twiddle[r][parity][1][half] = to_half(cimag(z), rint);
            }
            double complex z = turn(-(2 * column + parity) * row / 16.0);
            own->second[parity][0][half] = to_half(creal(z), rint);
            own->second[parity][1][half] = to_half(cimag(z), rint);
        }
    }
}

/* ---- The FP32 score. */

static void fill_spectrum(float4 *row, const ff_harmonics *harmonics, int power, int n_phases) {
    for (int h = 0; h <= n_phases / 4; h++) {
        /* Turned for Product::invert, whose packing takes the two end harmonics at half weight. */
        double complex theta = turn(0.125 + 0.5 * h / n_phases) * (h == 0 ? 2 : 1);
        double complex low = harmonic(harmonics, power, h) * theta;
        double complex high = harmonic(harmonics, power, n_phases / 2 - h) * -conj(theta);
        row[h] =
            (float4){(float)creal(low), (float)cimag(low), (float)creal(high), (float)cimag(high)};
    }
}

/* ---- The bound. */

/* Lane 4 * row + part holds values 4 * part up to 4 * part + 4 of the templates row and row + 8. */
static ff_half *bound_entry(ff_fragment *fragment, int slot, int value) {
    return &(
        *fragment)[4 * (slot % 8) + value / 4][4 * (value / 2 % 2) + 2 * (slot / 8) + value % 2];
}

static void fill_bound(ff_fragment *fragments, int n_bands, int slot,
                       const ff_harmonics *harmonics) {
    for (int h = 1; h <= FF_N_LOW; h++)
        for (int shift = 0; shift < FF_BOUND_SHIFTS / 2; shift++) {
            double complex z =
                harmonic(harmonics, 1, h) * turn((double)h * shift / FF_BOUND_SHIFTS);
            *bound_entry(fragments + shift * n_bands, slot, 2 * h - 2) = to_half(creal(z), rint);
            *bound_entry(fragments + shift * n_bands, slot, 2 * h - 1) = to_half(-cimag(z), rint);
        }
    double errors[FF_MAX_HARMONICS];
    for (int h = 0; h < FF_MAX_HARMONICS; h++)
        errors[h] = h <= FF_N_LOW ? ff_chord_error(h, FF_BOUND_SHIFTS) + 2.5 * ULP16 : 1;
    float norms[3][FF_N_GROUPS];
    ff_group_norms(harmonics->magnitude[0], errors, norms[0]);
    ff_group_norms(harmonics->magnitude[1], NULL, norms[1]);
    ff_group_norms(harmonics->magnitude[0], NULL, norms[2]);
    for (int i = 0; i < 3; i++)
        for (int g = 0; g < FF_N_GROUPS; g++)
            *bound_entry(fragments + (FF_BOUND_SHIFTS / 2 + i) * n_bands, slot, g) =
                to_half(norms[i][g], ceil);
}

/* ---- The screen. */

static int screen_shifts(ff_screen_mode mode) {
    return FF_MIN(128 << mode, FF_SCREEN_SHIFTS);
}

/* The screen's error for each unit of a harmonic's amplitude: rounding, and the chord where it
 * skips shifts; or all of it, if the harmonic is left out. */
static void screen_errors(ff_screen_mode mode, int n_bands, int n_phases,
                          double errors[FF_MAX_HARMONICS]) {
    int n_shifts = screen_shifts(mode),
        end = FF_SCREEN_CHUNK * (mode == FF_SCREEN_TWO_CHUNKS ? 2 : 1);
    for (int h = 0; h < FF_MAX_HARMONICS; h++) {
        double chord = n_shifts < n_phases ? ff_chord_error(h, n_shifts) : 0;
        errors[h] = h < end ? (15 + 2 * n_bands) * ULP16 + chord : 1;
    }
}

/* The cheapest mode that adds little to the margin of sum(w S^2). The allowances only trade the
 * screen's time against the FP32 score's; they were chosen by timing on an H100. */
static ff_screen_mode choose_mode(const ff_harmonics *harmonics, int n_bands, int n_phases) {
    const double allowance[FF_N_SCREEN_MODES] = {0.5, 0.5, 0.1};
    double margin[FF_N_SCREEN_MODES] = {0}, errors[FF_MAX_HARMONICS];
    int finest = FF_N_SCREEN_MODES - 1, mode = 0;
    while (screen_shifts(finest) > n_phases) /* between the samples, a sharp template rings */
        finest--;
    for (int m = 0; m <= finest; m++) {
        screen_errors(m, n_bands, n_phases, errors);
        for (int b = 0; b < n_bands; b++)
            for (int h = 1; h <= n_phases / 2; h++)
                margin[m] += errors[h] * harmonics[b].magnitude[1][h] / n_bands;
    }
    while (margin[mode] - margin[finest] > allowance[mode])
        mode++;
    return mode;
}

static void fill_screen(ff_fragment chunks[2], const ff_harmonics *harmonics, int power) {
    for (int h = 1; h < 2 * FF_SCREEN_CHUNK; h++) {
        int j = h % FF_SCREEN_CHUNK / 16, a = h % 16 / 2, parity = h % 2;
        ff_half *entry = chunks[h / FF_SCREEN_CHUNK][4 * a + j / 2] + 4 * parity + j % 2;
        entry[0] = to_half(creal(harmonic(harmonics, power, h)), rint);
        entry[2] = to_half(cimag(harmonic(harmonics, power, h)), rint);
    }
}

/* ---- All of a template. */

/* The part of a correlation's error that does not scale with the job's group norms. The folded
 * rows' 2-norms sum to at most 2. */
static float fixed_margin(const ff_harmonics *harmonics, int n_bands, int n_phases, int power) {
    double longest = 0, total = 0;
    for (int b = 0; b < n_bands; b++) {
        longest = fmax(longest, harmonics[b].length[power - 1]);
        for (int h = 0; h <= n_phases / 2; h++)
            total += harmonics[b].magnitude[power - 1][h];
    }
    return (float)(2 * ff_fp32_error(n_phases, n_bands) * longest + UNDERFLOW16 + 0x1p-24 * total);
}

void ff_tables_fill(const ff_tables *tables, int slot, const ff_templates *templates, int k,
                    ff_harmonics *harmonics) {
    int n_bands = templates->n_bands, n_phases = templates->n_phases;
    for (int b = 0; b < n_bands; b++)
        ff_harmonics_of(&harmonics[b], templates, k, b);
    ff_gpu_template *shape = &tables->templates[slot];
    *shape = (ff_gpu_template){
        .bank_index = k,
        .period_min = templates->period_min[k],
        .period_max = templates->period_max[k],
        .y_margin = fixed_margin(harmonics, n_bands, n_phases, 1),
        .square_margin = fixed_margin(harmonics, n_bands, n_phases, 2),
        .screen_mode = tables->screen_fragments ? choose_mode(harmonics, n_bands, n_phases) : 0};
    double errors[FF_MAX_HARMONICS];
    screen_errors(shape->screen_mode, n_bands, n_phases, errors);

    for (int b = 0; b < n_bands; b++) {
        const ff_harmonics *own = &harmonics[b];
        ff_gpu_template_band *band = &tables->bands[slot * n_bands + b];
        band->lowest = (float)own->lowest;
        band->highest = (float)own->highest;
        band->variance = templates->variance[(int64_t)k * n_bands + b];
        shape->peak = fmaxf(shape->peak, fmaxf(-band->lowest, band->highest));
        ff_group_norms(own->magnitude[0], NULL, band->norms);
        if (tables->bound_fragments) fill_bound(tables->bound_fragments + b, n_bands, slot, own);
        for (int power = 1; power <= 2; power++) {
            int row = (2 * slot + power - 1) * n_bands + b;
            band->length[power - 1] = (float)own->length[power - 1];
            ff_group_norms(own->magnitude[power - 1], errors, band->errors[power - 1]);
            fill_spectrum(tables->spectra + row * ff_row_length(n_phases), own, power, n_phases);
            if (tables->screen_fragments)
                fill_screen(tables->screen_fragments + 2 * row, own, power);
        }
    }
}
