/* Two equal eclipses a cycle look just like one at half the period, and then chi2 only tells which
 * template happens to lie nearer the star. So the data are asked directly. */
#include "engine/refine/halves.h"

#include <math.h>

#include "core/sampled.h"
#include "core/util.h"
#include "engine/refine/polish.h"

/* A template that correlates this well with itself half a cycle on has twin minima. */
#define TWIN_LIKENESS 0.7
/* From this skewness on, its minima are eclipses between stretches of steady light. */
#define ECLIPSE_SKEWNESS 0.9
/* The worse fit of a pair is in the running if it explains this share of what the better does. */
#define CLOSE_SHARE 0.8
/* Chance exceeds this chi2, with 3 degrees of freedom, once in a thousand times. */
#define CYCLES_DIFFER 16.3
/* Standard errors of a secondary eclipse: a hint and a proof half a cycle on, and a proof anywhere.
 */
#define SECONDARY_HINTED 1.5
#define SECONDARY_SEEN 3.1
#define DISPLACED_SECONDARY_SEEN 5.0
/* One of twin stars can hide at most half the light, 0.75 mag; this leaves room for the fit. */
#define DEEPEST_TWIN_MAG 1.0
/* Main-sequence twins touch in the shorter orbit. Up to the longer one, contact binaries outnumber
 * the other variables with smooth curves. */
#define SHORTEST_TWIN_DAYS 0.2
#define LONGEST_CONTACT_DAYS 0.6
/* In units of the residuals' variance: what the prior is worth for a smooth curve, and the lead
 * under which the choice is in doubt. */
#define PRIOR_CHI2 5.0
#define DOUBT_CHI2 14.0
/* Templates' own faults can make two fits differ by this share of chi2. */
#define MISFIT_SHARE 0.1

enum { FEWEST_BINS = 25, MOST_BINS = 400 };

/* A template's shape in one band. */
typedef struct {
    double likeness, skewness;
    double faintest; /* the phase of minimum light */
    double range;    /* peak to peak */
    double width;    /* cycles spent below half of that */
} outline;

static outline outline_of(const ff_star *star, const ff_fit *fit, int band) {
    const double *row = ff_prepared_row(star->templates, fit->template_index, band);
    int n = star->templates->n_phases, faintest = 0, n_deep = 0;
    double range = ff_prepared_range(star->templates, fit->template_index, band);
    double squares = 0, cubes = 0, products = 0;
    for (int p = 0; p < n; p++) {
        squares += row[p] * row[p] / n;
        cubes += row[p] * row[p] * row[p] / n;
        products += row[p] * row[(p + n / 2) % n] / n;
        if (row[p] > row[faintest]) faintest = p;
    }
    for (int p = 0; p < n; p++)
        n_deep += row[p] > row[faintest] - range / 2;
    return (outline){products / squares, cubes / pow(squares, 1.5), (double)faintest / n, range,
                     (double)n_deep / n};
}

static int heaviest_band(const ff_star *star) {
    int heaviest = 0;
    double most = 0;
    for (int b = 0; b < star->n_bands; b++) {
        double weight = 0;
        for (int64_t i = star->bands[b].begin; i < star->bands[b].end; i++)
            weight += star->w[i];
        if (weight > most) heaviest = b;
        most = fmax(most, weight);
    }
    return heaviest;
}

/* Cycles since a minimum of the fit. */
static double cycles_at(const ff_star *star, const ff_fit *fit, const outline *shape, int64_t i) {
    return fit->phase + fit->frequency * star->time[i] - shape->faintest;
}

/* In standard errors, how far `value` follows basis * label beyond following the basis alone. Each
 * night's sum is its own measure of noise, so that neither wrong errors, nor a wrong template, nor
 * one bad night can make it large. */
static double contrast(const ff_star *star, const double *value, const double *basis,
                       const double *label) {
    double power = 0, label_sum = 0, value_sum = 0, sum = 0, variance = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        power += star->w[i] * basis[i] * basis[i];
        label_sum += star->w[i] * basis[i] * basis[i] * label[i];
        value_sum += star->w[i] * basis[i] * value[i];
    }
    for (int64_t first = 0, end; power > 0 && first < star->n_points; first = end) {
        end = ff_group_end(star->order, star->n_points, first, FF_NIGHT_DAYS);
        double night = 0;
        for (int64_t j = first; j < end; j++) {
            int64_t i = star->order[j].index;
            night += star->w[i] * basis[i] * (label[i] - label_sum / power) *
                     (value[i] - basis[i] * value_sum / power);
        }
        sum += night;
        variance += night * night;
    }
    return variance > 0 ? sum / sqrt(variance) : 0;
}

/* chi2 for whether odd and even cycles differ in the depth of minimum, its timing, or the heights
 * of the maxima. The star holds the fit's terms. */
static double odd_against_even(ff_star *star, const ff_fit *fit, const outline *shape) {
    double *residual = star->scratch[0], *basis = star->scratch[1], *parity = star->scratch[2];
    double chi2 = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        residual[i] = star->terms[i].residual;
        parity[i] = fmod(round(cycles_at(star, fit, shape, i)), 2) == 0;
    }
    for (int aspect = 0; aspect < 3; aspect++) {
        for (int64_t i = 0; i < star->n_points; i++) {
            double phase = remainder(cycles_at(star, fit, shape, i), 1);
            basis[i] = aspect == 0   ? fmax(0, 1 - fabs(phase) / shape->width)
                       : aspect == 1 ? star->terms[i].slope[FF_PHASE]
                                     : sin(M_PI * phase);
        }
        chi2 += pow(contrast(star, residual, basis, parity), 2);
    }
    return chi2;
}

/* In standard errors, how much fainter the star is opposite its eclipse than to either side. */
static double secondary_depth(ff_star *star, const ff_fit *fit, const outline *shape) {
    double *deviation = star->scratch[0], *outside = star->scratch[1], *dip = star->scratch[2];
    ff_star_deviations(star, deviation);
    for (int64_t i = 0; i < star->n_points; i++) {
        double phase = fabs(remainder(cycles_at(star, fit, shape, i), 1));
        outside[i] = phase > fmin(0.25, 2 * shape->width);
        dip[i] = fmax(0, 1 - (0.5 - phase) / shape->width);
    }
    return contrast(star, deviation, outside, dip);
}

/* Of windows two bins wide, at least `clearance` cycles from phase 0: the greatest excess of a
 * window's mean over the greater of its flanks', times the root of its weight. */
static double deepest_window(const double *sum, const double *weight, int n_bins,
                             double clearance) {
    double deepest = 0;
    int first = FF_MAX(4, (int)ceil(clearance * n_bins));
    for (int bin = first; bin + 2 + first <= n_bins; bin++) {
        double held = weight[bin] + weight[bin + 1], flank = 0;
        for (int at = bin - 4; at <= bin + 4; at += 8)
            flank = fmax(flank, (sum[at] + sum[at + 1]) / (weight[at] + weight[at + 1]));
        deepest = fmax(deepest, ((sum[bin] + sum[bin + 1]) / held - flank) * sqrt(held));
    }
    return deepest;
}

/* The same for a dip of any width at any other phase, as an eccentric orbit gives. A point counts
 * for at most 3 standard deviations, and a night for one point. */
static double displaced_secondary_depth(ff_star *star, const ff_fit *fit, const outline *shape) {
    double *deviation = star->scratch[0], *z = star->scratch[1];
    ff_star_deviations(star, deviation);
    for (int64_t i = 0; i < star->n_points; i++)
        z[i] = star->terms[i].residual * sqrt(star->w[i]);
    double scatter = ff_robust_scatter(z, star->n_points), deepest = 0;
    double sum[MOST_BINS] = {0}, weight[MOST_BINS] = {0};
    for (int64_t first = 0, end; first < star->n_points; first = end) {
        end = ff_group_end(star->order, star->n_points, first, FF_NIGHT_DAYS);
        for (int64_t j = first; j < end; j++) {
            int64_t i = star->order[j].index;
            int bin = ff_phase_bin(cycles_at(star, fit, shape, i), 1, MOST_BINS);
            double limit = 3 * scatter / sqrt(star->w[i]), w = star->w[i] / (double)(end - first);
            sum[bin] += w * fmax(-limit, fmin(deviation[i], limit));
            weight[bin] += w;
        }
    }
    for (int n_bins = MOST_BINS; scatter > 0 && n_bins >= FEWEST_BINS; n_bins /= 2) {
        deepest = fmax(deepest, deepest_window(sum, weight, n_bins, 2 * shape->width) / scatter);
        for (int bin = 0; bin < n_bins / 2; bin++) {
            sum[bin] = sum[2 * bin] + sum[2 * bin + 1];
            weight[bin] = weight[2 * bin] + weight[2 * bin + 1];
        }
    }
    return deepest;
}

static bool was_given(const ff_star *star, const ff_fit *fit) {
    for (int64_t j = 0; j < star->n_given; j++)
        if (fabs(1 / star->given[j] - fit->frequency) * star->span < 1) return true;
    return false;
}

static ff_verdict judge_eclipses(ff_star *star, ff_fit *single, ff_fit *twin,
                                 const outline *shape) {
    double secondary = secondary_depth(star, single, shape);
    if (displaced_secondary_depth(star, single, shape) > DISPLACED_SECONDARY_SEEN)
        return (ff_verdict){single, false};
    if (odd_against_even(star, single, shape) > CYCLES_DIFFER) return (ff_verdict){twin, false};
    /* Twins are brightest between their eclipses, so even a hint of a dip there tells. */
    bool twin_leads = single->chi2 - twin->chi2 > DOUBT_CHI2 * twin->chi2 / (double)star->n_points;
    if (secondary > (twin_leads ? SECONDARY_SEEN : SECONDARY_HINTED))
        return (ff_verdict){single, secondary < SECONDARY_SEEN};
    bool could_be_twins = single->amplitude * shape->range < DEEPEST_TWIN_MAG &&
                          1 / twin->frequency > SHORTEST_TWIN_DAYS;
    return (ff_verdict){could_be_twins ? twin : single, true};
}

static ff_verdict judge_smooth(ff_star *star, ff_fit *single, ff_fit *twin, const outline *shape) {
    double least = fmin(single->chi2, twin->chi2), variance = least / (double)star->n_points;
    double lead = single->chi2 - twin->chi2, period = 1 / twin->frequency;
    if (lead > -MISFIT_SHARE * least && odd_against_even(star, single, shape) > CYCLES_DIFFER)
        return (ff_verdict){twin, false};
    bool in_contact = period > SHORTEST_TWIN_DAYS && period < LONGEST_CONTACT_DAYS;
    double prior = (in_contact ? PRIOR_CHI2 : -PRIOR_CHI2) * variance;
    return (ff_verdict){lead + prior > 0 ? twin : single,
                        fabs(lead) < fmax(DOUBT_CHI2 * variance, MISFIT_SHARE * least)};
}

/* `twin` has twice the period of `single`. */
static ff_verdict judge_pair(ff_star *star, ff_fit *single, ff_fit *twin) {
    ff_fit *better = twin->chi2 < single->chi2 ? twin : single;
    double flat = ff_star_chi2_flat(star);
    if (flat - fmax(single->chi2, twin->chi2) < CLOSE_SHARE * (flat - better->chi2))
        return (ff_verdict){better, false};

    outline shape = outline_of(star, single, heaviest_band(star));
    ff_evaluate(star, single, NULL);
    ff_verdict verdict = shape.skewness > ECLIPSE_SKEWNESS
                             ? judge_eclipses(star, single, twin, &shape)
                             : judge_smooth(star, single, twin, &shape);
    ff_fit *other = verdict.fit == twin ? single : twin;
    if (verdict.doubt && was_given(star, other) && !was_given(star, verdict.fit))
        verdict.fit = other;
    return verdict;
}

static bool has_twin_minima(const ff_star *star, const ff_fit *fit) {
    return fit && outline_of(star, fit, heaviest_band(star)).likeness > TWIN_LIKENESS;
}

ff_verdict ff_settle_period(ff_star *star, ff_fit *best, ff_fit *half, ff_fit *twice) {
    if (half && has_twin_minima(star, best)) return judge_pair(star, half, best);
    if (has_twin_minima(star, twice)) return judge_pair(star, best, twice);
    return (ff_verdict){best, false};
}
