/* The correlation of noise with one template is a smooth random field over phase and frequency,
 * whose high peaks the expected Euler characteristic counts. For Student's t with d degrees of
 * freedom, sharpness s, times of standard deviation T and a frequency range F, it is
 *
 *     (s / (2 pi) + F T s^2 t / (2 pi)^1.5) (1 + t^2 / d)^(-(d - 1) / 2).
 *
 * Each template adds the share of its peaks at which the nearest earlier one fits less well. */
#include "engine/refine/volume.h"

#include <math.h>

#include "core/error.h"
#include "core/fft.h"
#include "core/util.h"
#include "engine/trials.h"

enum { N_HARMONICS = 63, N_SHIFTS = 256, N_RIVALS = 6, MAX_SAMPLED_TRIALS = 256 };

/* Few points cannot resolve a sharp shape. */
#define SHARPNESS_A_POINT 1.0
/* The frequencies that one trial sees, in widths of a peak. */
#define TRIAL_REACH 1.0
/* These four were fitted to simulated noise of 20 to 1200 points; bench/calibration.py checks them.
 * The share of a smooth shape's peaks that are distinct and found: */
#define PEAKS_FOUND 0.9
/* A sharp shape's peaks rest on a few extreme points, which the significance trims. Half are lost
 * at a sharpness of TRIMMED_SHARPNESS * (points + TRIMMED_POINTS). */
#define TRIMMED_SHARPNESS 0.12
#define TRIMMED_POINTS 45.0
/* The search's coarse scans miss half of the peaks of a shape this sharp. */
#define SEARCHED_SHARPNESS 26.0

/* A template's first harmonics, scaled so that their squares sum to 1 over all bands. */
typedef struct {
    double value[FF_MAX_BANDS][N_HARMONICS + 1][2];
    double modulus[N_HARMONICS + 1]; /* over all bands */
} spectrum;

/* Returns the template's sharpness, or 0 if it is flat. */
static double measure_spectrum(const ff_templates *templates, int index, spectrum *out) {
    double full[FF_MAX_PHASES / 2 + 1][2], power = 0, slope_power = 0;
    int n_harmonics = FF_MIN(N_HARMONICS, templates->n_phases / 2);
    for (int b = 0; b < templates->n_bands; b++) {
        ff_templates_spectrum(templates, index, b, 1, full);
        for (int h = 1; h <= n_harmonics; h++) {
            double square = full[h][0] * full[h][0] + full[h][1] * full[h][1];
            out->value[b][h][0] = full[h][0];
            out->value[b][h][1] = full[h][1];
            out->modulus[h] += square;
            power += square;
            slope_power += h * h * square;
        }
    }
    if (power == 0) return 0;
    for (int h = 1; h <= n_harmonics; h++) {
        out->modulus[h] = sqrt(out->modulus[h] / power);
        for (int b = 0; b < templates->n_bands; b++)
            for (int part = 0; part < 2; part++)
                out->value[b][h][part] /= sqrt(power);
    }
    return 2 * M_PI * sqrt(slope_power / power);
}

/* At the best shift. */
static double correlation(const spectrum *first, const spectrum *second, int n_bands) {
    double cross[N_SHIFTS][2] = {{0}}, best = 0;
    for (int b = 0; b < n_bands; b++)
        for (int h = 1; h <= N_HARMONICS; h++) {
            const double *x = first->value[b][h], *y = second->value[b][h];
            cross[h][0] += x[0] * y[0] + x[1] * y[1];
            cross[h][1] += x[1] * y[0] - x[0] * y[1];
        }
    ff_fft(cross, N_SHIFTS);
    for (int shift = 0; shift < N_SHIFTS; shift++)
        best = fmax(best, cross[shift][0]);
    return fmin(best, 1);
}

/* Only shapes that count near this one's shortest period, where most of its trials are, can stand
 * in for it; and of those only the few whose moduli bound the correlation highest are tried. */
static double distance_to_earlier(const ff_volume *volume, const spectrum *spectra, int index,
                                  int n_bands) {
    const ff_shape *shape = &volume->shapes[index];
    double typical = fmax(shape->frequency_min, 0.75 * shape->frequency_max), best = 0;
    ff_keyed rivals[FF_MAX_SHAPES];
    int n_rivals = 0;
    for (int other = 0; other < index; other++) {
        const ff_shape *rival = &volume->shapes[other];
        if (typical < rival->frequency_min || typical > rival->frequency_max) continue;
        double bound = 0;
        for (int h = 1; h <= N_HARMONICS; h++)
            bound += spectra[index].modulus[h] * spectra[other].modulus[h];
        rivals[n_rivals++] = (ff_keyed){-bound, other};
    }
    ff_sort_keyed(rivals, n_rivals);
    for (int i = 0; i < FF_MIN(n_rivals, N_RIVALS) && -rivals[i].key > best; i++)
        best = fmax(best, correlation(&spectra[index], &spectra[rivals[i].index], n_bands));
    return sqrt((1 - best) / (1 + best));
}

ff_code ff_volume_measure(ff_volume *volume, const ff_templates *templates, ff_error *error) {
    int n = volume->n_shapes = FF_MIN(templates->n_templates, FF_MAX_SHAPES);
    spectrum *spectra = FF_NEW(spectrum, n);
    if (!spectra) return ff_no_memory(error);
    for (int i = 0; i < n; i++) {
        int k = (int)((int64_t)i * templates->n_templates / n);
        volume->shapes[i] = (ff_shape){.frequency_min = 1 / templates->period_max[k],
                                       .frequency_max = 1 / templates->period_min[k],
                                       .sharpness = measure_spectrum(templates, k, &spectra[i])};
        volume->shapes[i].distance = distance_to_earlier(volume, spectra, i, templates->n_bands);
    }
    free(spectra);
    return FF_OK;
}

static double time_scatter(const ff_star *star) {
    double weight = 0, sum = 0, squares = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        weight += star->w[i];
        sum += star->w[i] * star->time[i];
        squares += star->w[i] * star->time[i] * star->time[i];
    }
    return sqrt(fmax(0, squares - sum * sum / weight) / weight);
}

/* An even sample of the given trials. */
typedef struct {
    int n;
    double stride; /* the trials that each stands for */
    double frequency[MAX_SAMPLED_TRIALS];
    double gap[MAX_SAMPLED_TRIALS]; /* to the trial before it */
} trial_sample;

static void sample_trials(const ff_star *star, trial_sample *sample) {
    int64_t stride = FF_CEIL_DIV(star->n_given, MAX_SAMPLED_TRIALS);
    sample->n = 0;
    sample->stride = (double)stride;
    for (int64_t j = star->n_given - 1; j >= 0; j -= stride) {
        double period = star->given[j];
        if (!ff_is_period(period)) continue;
        sample->frequency[sample->n] = 1 / period;
        sample->gap[sample->n++] = j > 0 ? fabs(1 / period - 1 / star->given[j - 1]) : INFINITY;
    }
}

/* The frequencies at which a peak of this shape would be found, if a trial sees `reach` of them. */
static double range_seen(const ff_star *star, const ff_shape *shape, const trial_sample *sample,
                         double reach) {
    if (!star->given) {
        double range = fmin(shape->frequency_max, star->frequency_max) -
                       fmax(shape->frequency_min, star->frequency_min);
        double share = star->settings->search == FF_SEARCH_GRID
                           ? fmin(1, reach * star->settings->oversample * star->span)
                           : 1;
        return fmax(0, range) * share;
    }
    /* The candidates are zoomed over 1/span, and their halves and doubles are tried. */
    double zoomed = fmin(1, star->settings->keep / (sample->n * sample->stride)) / star->span;
    double seen = 0;
    for (int j = 0; j < sample->n; j++)
        if (sample->frequency[j] >= shape->frequency_min &&
            sample->frequency[j] <= shape->frequency_max)
            seen += fmin(sample->gap[j], reach + zoomed);
    return seen * sample->stride;
}

static double share_found(const ff_star *star, double sharpness) {
    double trimmed = sharpness / (TRIMMED_SHARPNESS * ((double)star->n_points + TRIMMED_POINTS));
    bool searched = !star->given && star->settings->search != FF_SEARCH_GRID;
    double missed = searched ? sharpness / SEARCHED_SHARPNESS : 0;
    return PEAKS_FOUND / ((1 + trimmed * trimmed) * (1 + missed * missed));
}

double ff_expected_peaks(const ff_volume *volume, const ff_star *star, double log_unexplained) {
    double freedom = (double)ff_star_freedom(star) - 1;
    if (freedom < 3) return INFINITY;
    /* Under 1 the Euler characteristic counts no peaks; and noise always reaches 1. */
    double t = sqrt(freedom * expm1(-log_unexplained));
    if (t < 1) return INFINITY;
    double scatter = time_scatter(star), count = 0;
    trial_sample sample;
    sample_trials(star, &sample);
    for (const ff_shape *shape = volume->shapes; shape < volume->shapes + volume->n_shapes;
         shape++) {
        if (shape->sharpness == 0) continue;
        double sharpness =
            1 / hypot(1 / shape->sharpness, 1 / (SHARPNESS_A_POINT * (double)star->n_points));
        double range = range_seen(star, shape, &sample, TRIAL_REACH / (sharpness * scatter));
        if (range == 0) continue;
        double area = range * scatter * sharpness * sharpness;
        count += share_found(star, shape->sharpness) * erf(t * shape->distance / M_SQRT2) *
                 (sharpness / (2 * M_PI) + area * t / pow(2 * M_PI, 1.5));
    }
    return fmax(count, 1) * exp(log_unexplained * (freedom - 1) / 2);
}
