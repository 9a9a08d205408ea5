#include "engine/measure/combinations.h"

#include "core/base/util.h"
#include "engine/weigh/sampling.h"

/* The shorter period over the longer, and the share of second modes that lie there. */
static const struct { double low, high, share; } RATIOS[] = {FF_MODE_RATIOS};

static double own_cycles(const ff_star *star) {
    return ff_cycles_of(star->full);
}

static double span_of(const ff_batch_work *work, const ff_star *star) {
    return work->series.curves[star->full->curve].span;
}

double ff_fastest_mode(const ff_batch_work *work, const ff_star *star) {
    const ff_traits *traits = &work->traits[star->full->curve];
    double searched =
        fmax(1.5 * traits->frequency_max, 1.5 * own_cycles(star) / span_of(work, star));
    if (traits->cadence_days > 0) searched = fmin(searched, 0.5 / traits->cadence_days);
    if (traits->is_continuous || work->plan->settings.period_min > 0) return searched;
    return fmin(searched,
                fmax(1.5 / FF_SHORTEST_GRID_DAYS, 3 * own_cycles(star) / span_of(work, star)));
}

static bool has_close_modes(const ff_batch_work *work, const ff_star *star) {
    return span_of(work, star) < FF_CLOSE_MODES_DAYS * own_cycles(star);
}

static double side_reach(const ff_batch_work *work, const ff_star *star) {
    return has_close_modes(work, star) ? 0
                                       : fmin(span_of(work, star) / FF_SHORTEST_MODULATION_DAYS,
                                              own_cycles(star) / FF_FEWEST_PULSATIONS);
}

double ff_fastest_modulation(const ff_batch_work *work, const ff_star *star) {
    const ff_outline *outline = ff_outline_in(
        work, star->multiples[FF_ONCE].match ? star->multiples[FF_ONCE].shape.fit : star->full);
    return work->plan->settings.modulation && !ff_has_eclipses(outline) ? side_reach(work, star)
                                                                        : 0;
}

static bool is_near_multiple(double cycles, double unit, int most, double tolerance) {
    double times = round(cycles / unit);
    return times >= 1 && times <= most && fabs(cycles - times * unit) < tolerance;
}

/* A sum or a difference of multiples of two modes, one of which may be the star's own. */
static bool is_combination(const ff_star *star, double cycles) {
    double parents[1 + FF_MAX_PREWHITENED] = {own_cycles(star) * (star->full_multiple + 1)};
    int n_parents = 1;
    for (int m = 0; m < ff_count(star->full, FF_TERM_MODES) / FF_MODE_SIZE; m++) {
        if (!star->modes[m].is_independent) continue;
        double own = FF_OF(star->full, MODES, m * FF_MODE_SIZE).value;
        int most = n_parents == 1 ? FF_MOST_SUM_ORDER : 3;
        for (int p = 0; p < FF_MIN(n_parents, FF_MOST_PARENTS); p++)
            for (int k = 1; k <= most; k++)
                for (int j = k - most; j <= most - k; j++)
                    if (fabs(cycles - fabs(j * parents[p] + k * own)) < FF_SUM_RESOLUTION)
                        return true;
        parents[n_parents++] = own;
    }
    return false;
}

/* Half the hump's frequency counts too: the cycles may alternate. */
static bool is_harmonic(const ff_star *star, double cycles) {
    double half = own_cycles(star) * (star->full_multiple + 1) / 2;
    return is_near_multiple(cycles, half, 4 * FF_MOST_FOLDED_HARMONICS, FF_MODE_RESOLUTION) ||
           is_combination(star, cycles);
}

/* An even cadence folds the high harmonics and the combinations back into the range. */
static bool is_folded_back(const ff_batch_work *work, const ff_star *star, double cycles) {
    double days = work->traits[star->full->curve].cadence_days,
           cadence = span_of(work, star) / days;
    for (int k = 2; days > 0 && k <= 5; k++) {
        double beyond = (k >> 1) * cadence + (k % 2 ? cycles : -cycles);
        if (is_near_multiple(beyond, own_cycles(star), FF_MOST_FOLDED_HARMONICS,
                             FF_SUM_RESOLUTION) ||
            (k < 4 && is_combination(star, beyond)))
            return true;
    }
    return false;
}

static bool is_side_peak(const ff_batch_work *work, const ff_star *star, double cycles) {
    double reach = fmax(side_reach(work, star), FF_MODE_RESOLUTION), own = own_cycles(star);
    for (int m = 0; m < ff_count(star->full, FF_TERM_MODES) / FF_MODE_SIZE; m++)
        if (fabs(cycles - FF_OF(star->full, MODES, m * FF_MODE_SIZE).value) <
            (star->modes[m].is_independent ? fmax(FF_MODE_RESOLUTION, reach / 4)
                                           : FF_MODE_RESOLUTION))
            return true;
    return is_near_multiple(cycles, own, FF_MOST_SIDED_HARMONICS, reach) ||
           is_near_multiple(cycles, own / 2, 3, reach / 8);
}

/* Nightly sampling repeats slow errors about each whole number of cycles a day, as a Lorentzian.
 * A change in the star's shape shows at its harmonics' daily aliases too. */
static double nightly_density(double cycles, double own, double span) {
    double whole = round(cycles / span), distance = cycles - whole * span;
    double width = fmax(FF_NIGHTLY_WIDTH * span, FF_MODE_RESOLUTION), aliases = 0;
    for (int h = -2; h <= 2; h++)
        if (is_near_multiple(fabs(cycles + h * own), span, 2, FF_MODE_RESOLUTION) ||
            is_near_multiple(fabs(cycles + h * own), span / FF_SIDEREAL_DAY, 2, FF_MODE_RESOLUTION))
            aliases = FF_DAILY_ALIAS_SHARE / span;
    return aliases + FF_NIGHTLY_SHARE / fmax(1, whole) * width * M_1_PI /
                         (distance * distance + width * width);
}

/* Whatever the known ratios leave lies within an octave of the star's own mode, or anywhere. */
static double mode_density(double cycles, double own, double fastest) {
    double ratio = fmin(cycles / own, own / cycles),
           slowest = fmax(FF_FEWEST_CYCLES, own / FF_SLOWEST_MODE_RATIO);
    double per_log = 0, rest = 1;
    for (int r = 0; r < FF_COUNT(RATIOS); r++) {
        rest -= RATIOS[r].share;
        if (ratio > RATIOS[r].low && ratio < RATIOS[r].high)
            per_log += RATIOS[r].share / (2 * log(RATIOS[r].high / RATIOS[r].low));
    }
    return (per_log + (cycles < slowest ? 0 : rest / fmax(1, log(fastest / slowest)))) / cycles;
}

ff_peak_prior ff_judge_peak(const ff_batch_work *work, const ff_star *star, double cycles) {
    double span = span_of(work, star), hump = own_cycles(star) * (star->full_multiple + 1);
    double density = mode_density(cycles, hump, ff_fastest_mode(work, star) * span);
    bool is_nightly = work->traits[star->full->curve].is_nightly;
    if (is_harmonic(star, cycles) || is_folded_back(work, star, cycles) ||
        cycles < FF_FEWEST_CYCLES || (is_nightly && ff_is_ground_frequency(cycles / span, span)))
        return (ff_peak_prior){false, density + FF_EXPECTED_PEAK_DENSITY};
    if (density == 0 || is_side_peak(work, star, cycles))
        return (ff_peak_prior){false, density + FF_LIKELY_PEAK_DENSITY};
    double nightly = is_nightly ? nightly_density(cycles, hump, span) : 0;
    return (ff_peak_prior){density > nightly, fmax(density, nightly)};
}
