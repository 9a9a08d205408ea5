#include "engine/weigh/false_alarms.h"

#include "engine/weigh/noise_shares.h"

/* Nightly sampling shows a frequency near a whole number of cycles a day as a slow beat. */
static double cycles_seen(const ff_batch_work *work, const ff_fit *fit) {
    const double span = work->series.curves[fit->curve].span, hump = ff_hump_of(work, fit);
    if (work->traits[fit->curve].daily_window < FF_ALIASING_WINDOW ||
        hump > FF_MOST_DAILY_BEAT * span)
        return ff_cycles_of(fit);
    return fmin(ff_cycles_of(fit), fabs(remainder(hump, span)));
}

/* That of an oscillator which is fast enough to stand for a giant's modes. */
static double ringing_of(const ff_fit *fit) {
    const double variance = ff_variance_of(fit, FF_TERM_OSCILLATOR);
    return variance > 0 && FF_OF(fit, OSCILLATOR, FF_DAYS).value < FF_LONGEST_OSCILLATION_DAYS
               ? variance
               : 0;
}

/* The oscillator is smooth, while real modes are a comb. This is as far as it outweighs both the
 * signal, and the white noise at the hump's frequency. */
static double comb_discount(const ff_batch_work *work, const ff_fit *fit) {
    const double ringing = ringing_of(fit);
    if (ringing == 0) return 0;
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    const double days = FF_OF(fit, OSCILLATOR, FF_DAYS).value,
                 quality = FF_OF(fit, OSCILLATOR, FF_QUALITY).value;
    const double square = pow(ff_hump_of(work, fit) * days / curve->span, 2);
    const double power =
        ringing * days / (M_PI * quality) / (pow(1 - square, 2) + square / (quality * quality));
    const double white = ff_variance_of(fit, FF_TERM_WHITE) * curve->span / curve->n_points;
    return FF_COMB_DISCOUNT * power / (power + white) * ringing / (ringing + fit->result.seen);
}

/* A brief dip picks out the heavy tails of real nights, and the beats of real modes. */
static double dip_discount(const ff_batch_work *work, const ff_fit *fit) {
    if (!work->traits[fit->curve].is_continuous)
        return FF_DIP_DISCOUNT * ff_red_share(work->stars[fit->curve].null);
    return FF_DIP_DISCOUNT * ringing_of(fit) /
           (ringing_of(fit) + ff_variance_of(fit, FF_TERM_WHITE));
}

/* Real slow variations mimic a few cycles more often than a walk does. This is 1 where they may,
 * and falls to 0. */
static double mimicry_of(const ff_batch_work *work, const ff_fit *fit) {
    if (work->traits[fit->curve].is_continuous) return !ff_has_eclipses(ff_outline_in(work, fit));
    return 1 / (1 + pow(cycles_seen(work, fit) / FF_MIMICKED_CYCLES, 2));
}

/* The likelihood can also gain by mending the null model. So where a slow variation leads, a period
 * counts as far as it takes that over, and as its cycles can show a repeat. */
static double trusted_gain(const ff_batch_work *work, const ff_fit *fit, double gain) {
    const bool has_eclipses = ff_has_eclipses(ff_outline_in(work, fit));
    if (has_eclipses) gain /= 1 + dip_discount(work, fit);
    const double comb = has_eclipses ? 0 : comb_discount(work, fit);
    if (ff_slow_ratio(work->stars[fit->curve].null) < 1) return gain / (1 + comb);
    const double slow = ff_slow_variance(fit), mimicry = mimicry_of(work, fit);
    gain /= 1 + fmax(comb, FF_SLOW_DISCOUNT * mimicry * slow / (slow + fit->result.seen));
    return fmin(gain, fit->trust * FF_MOST_CYCLE_GAIN * (cycles_seen(work, fit) - 1));
}

/* The cycles a span up to which the null model's walk has more power than the quick noise, as far
 * as the points can follow it. */
static double red_cycles(const ff_batch_work *work, const ff_fit *null) {
    if (!(ff_variance_of(null, FF_TERM_WALK) > 0) || ff_count(null, FF_TERM_OSCILLATOR)) return 0;
    const ff_series_curve *curve = &work->series.curves[null->curve];
    const double times = curve->span / ff_slow_days(null);
    const double slowest_power = 2 * ff_slow_ratio(null) * curve->n_points / times;
    return fmin(times / (2 * M_PI) * sqrt(fmax(slowest_power - 1, 0)), curve->n_points / 2.0);
}

/* A fitted walk takes up the noise's peaks among those cycles, which leaves fewer to pass for a
 * period. That is no help to a period which real slow variations mimic. */
static double red_relief(const ff_batch_work *work, const ff_fit *fit) {
    const double cycles = red_cycles(work, work->stars[fit->curve].null);
    return fmin(1 + pow(1 - mimicry_of(work, fit), 2) * cycles / FF_RELIEVING_RED_CYCLES,
                FF_MOST_RED_RELIEF);
}

/* The limited gains pay for the trials of the search alone. The evidence also pays for how precise
 * the fit is, which it may, since it has no limit. */
double ff_log_false_alarms(const ff_batch_work *work, const ff_periodic *model, double log_prior) {
    const ff_fit *fit = model->fit;
    const ff_star *star = &work->stars[fit->curve];
    double limited = fmin(fminf(fit->result.visits_gain, fit->result.cycles_gain),
                          FF_MOST_LIMITED_SHARE * ff_gain_of(star, fit));
    limited = trusted_gain(work, fit, limited);
    double log_trials = 2 * log((double)fit->sharpness) - log_prior;
    double log_odds =
        fmin(model->log_evidence - star->null->result.log_evidence, limited - log_trials);
    double gain = 2 * fmin(ff_gain_of(star, fit), limited);
    const double scarcity = 1 + FF_FEW_POINTS / work->series.curves[fit->curve].n_points;
    const bool is_nightly_dip =
        ff_has_eclipses(ff_outline_in(work, fit)) && !work->traits[fit->curve].is_continuous;
    const double rate =
        is_nightly_dip ? FF_DIP_FALSE_ALARMS : FF_FALSE_ALARMS * scarcity / red_relief(work, fit);
    return log(rate * scarcity / fmax(1, gain)) - log_odds;
}
