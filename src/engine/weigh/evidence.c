#include "engine/weigh/evidence.h"

#include "core/base/util.h"
#include "core/prepare/prepare.h"
#include "engine/weigh/false_alarms.h"

double ff_visual_amplitude(const ff_batch_work *work, int32_t index, ff_placing placing) {
    const ff_series_curve *curve = &work->series.curves[index];
    const ff_class_priors *priors = &work->plan->class_priors;
    if (curve->are_differences) return NAN;
    const float *range = priors->visual_range + (int64_t)placing.template_index * priors->n_bands;
    double sum = 0;
    for (int b = 0; b < priors->n_bands; b++)
        sum += (double)range[b] * curve->band_points[b];
    return placing.amplitude * curve->scale * sum / curve->n_points;
}

bool ff_was_given(const ff_star *star, double cycles, double span_days) {
    for (int64_t j = 0; j < star->n_given; j++)
        if (fabs(span_days / star->given[j] - cycles) < 1) return true;
    return !star->given;
}

/* Gravitational waves shorten an orbit as P^(-5/3). The peak may be at half the orbit. */
ff_bend_range ff_bend_range_of(const ff_batch_work *work, int32_t index, double cycles) {
    double orbit_minutes = 1440 * work->series.curves[index].span / cycles,
           per_rate = cycles * cycles / 2;
    double widest = work->plan->settings.period_rate_max;
    double decay = FF_FASTEST_DECAY * pow(orbit_minutes / 10, -5.0 / 3);
    double least = fmax(widest * per_rate, cycles > FF_FEWEST_BENT_CYCLES ? FF_USUAL_BEND : 0);
    return (ff_bend_range){
        -least, fmax(least, fmax(decay * per_rate, fmin(FF_MASS_TRANSFER_SPEEDUP * decay * per_rate,
                                                        FF_COMPACT_BEND)))};
}

/* The width in ln(period) of a class's range, as far as that is searched. Given periods are taken
 * to spread as the default search's do. */
static double period_folds(const ff_batch_work *work, int32_t index, const ff_class_prior *own) {
    const ff_star *star = &work->stars[index];
    double span = work->series.curves[index].span;
    double least = star->given ? 1 : star->least_cycles;
    double most = star->given ? span / FF_SHORTEST_GRID_DAYS : star->most_cycles;
    double folds =
        log(fmin(own->frequency_max * span, most) / fmax(own->frequency_min * span, least));
    return fmax(folds, star->given ? 1 : fmin(log(most / least), 1));
}

/* The density for each cycle a span. Classes are equally likely, and a class's periods spread
 * evenly in their logarithm. Its templates are alike, so n of them count as n^0.25 shapes. */
static double log_period_prior(const ff_batch_work *work, int32_t index, ff_placing placing) {
    const ff_plan *plan = work->plan;
    const ff_star *star = &work->stars[index];
    const ff_class_prior *own =
        &plan->class_priors.classes[plan->template_class[placing.template_index]];
    double cycles = star->blind_cycles > 0
                        ? star->blind_cycles
                        : fmax(placing.cycles * period_folds(work, index, own), 1);
    double n_phases = ff_has_twin_minima(&plan->outlines[placing.template_index]) ? 2 : 1;
    double belief = 1 / (1 + pow(FF_FEW_CYCLES / placing.cycles, 2));
    if (placing.bend != 0) {
        ff_bend_range range = ff_bend_range_of(work, index, placing.cycles);
        belief /= 2 * fmax(1, (range.most - range.least) / FF_BEND_PRIOR_WIDTH);
    }
    if (!ff_was_given(star, placing.cycles, work->series.curves[index].span))
        belief *= FF_NOT_GIVEN_SHARE;
    return log(belief * n_phases / (cycles * plan->n_classes * sqrt(sqrt(own->n_templates))));
}

static double log_usual_place(const ff_batch_work *work, int32_t index, ff_placing placing,
                              double relative_error) {
    const ff_plan *plan = work->plan;
    if (!plan->settings.priors) return 0;
    const ff_class_prior *own =
        &plan->class_priors.classes[plan->template_class[placing.template_index]];
    return ff_log_usual_place(
        &own->own, (ff_bailey_place){work->series.curves[index].span / placing.cycles,
                                     period_folds(work, index, own),
                                     ff_visual_amplitude(work, index, placing), relative_error});
}

/* Of each band's largest set. A wrong period puts the means wrong, and so the colours. */
double ff_log_colours(const ff_batch_work *work, const ff_fit *fit, int class_index) {
    const ff_plan *plan = work->plan;
    const ff_series_curve *curve = &work->series.curves[fit->curve];
    if (!plan->settings.priors || plan->n_bands < 2 || curve->are_differences ||
        (curve->is_flux && !ff_flux_is_calibrated(work->extras.flux, &plan->settings)))
        return 0;
    ff_colours colours = {.ebv = work->extras.ebv ? work->extras.ebv[work->first_row + fit->curve]
                                                  : NAN};
    for (int b = 0; b < FF_MAX_BANDS; b++)
        colours.magnitude[b] = NAN;
    double shared = 0; /* what all the levels have in common tells nothing of the colours */
    for (int s = 0; s < curve->n_sets; s++) {
        const ff_series_set *set = &work->series.sets[curve->set_begin + s];
        if (s != set->main_set) continue;
        double level =
            ff_observed_value(set, &work->traits[fit->curve],
                              set->median + curve->scale * FF_OF(fit, OFFSETS, set->level).value);
        double unit = work->batch.bands[(int64_t)fit->curve * plan->n_bands + set->band].unit;
        colours.magnitude[set->band] = curve->is_flux ? -2.5 * log10(level * unit) : level;
        colours.variance[set->band] = pow(curve->scale * FF_OF(fit, OFFSETS, set->level).error, 2);
        shared =
            shared > 0 ? fmin(shared, colours.variance[set->band]) : colours.variance[set->band];
    }
    for (int b = 0; b < plan->n_bands; b++)
        colours.variance[b] -= shared / 2;
    return ff_log_usual_colours(&plan->class_priors, class_index, &colours);
}

/* What changes from night to night. An outlier counts as three deviations off. */
static double variance_left(const ff_fit *fit) {
    double brief = ff_slow_variance(fit) > 0
                       ? ff_slow_variance(fit) / (1 + ff_slow_days(fit) / FF_BRIEF_DAYS)
                       : 0;
    double misfit = FF_LEAST_LEFT * fit->result.seen + ff_misfit_variance(fit);
    return (1 + 9 * (fit->outliers.share[0] + fit->outliers.share[1])) *
           (ff_quick_variance(fit) + brief + misfit);
}

/* A star that repeats seldom varies much besides, which tells between aliases. */
static double log_calm(const ff_batch_work *work, const ff_star *star, const ff_fit *fit) {
    double n = work->series.curves[fit->curve].n_points;
    double calmer = log(variance_left(star->null) / variance_left(fit));
    return fmin(FF_CALM_A_POINT * n, FF_MOST_CALM) *
           fmax(0, fmin(calmer, FF_CALM_A_GAIN * 2 * ff_gain_of(star, fit) / n));
}

ff_periodic ff_weigh(const ff_batch_work *work, const ff_fit *fit) {
    const ff_star *star = &work->stars[fit->curve];
    const ff_subject subject = ff_subject_of(work, fit->curve);
    const double rms = ff_rms_of(fit), relative_error = 1 / (fit->result.sigmas + 1e-3);
    const ff_placing placing = ff_placing_of(fit, &subject);
    /* The fit's own prior on the amplitude gives way to one that is even in its logarithm. */
    double log_prior = log_period_prior(work, fit->curve, placing);
    double log_amplitude_prior =
        log(FF_OF(fit, TEMPLATE, FF_AMPLITUDE).spread * sqrt(2 * M_PI) /
            (FF_AMPLITUDE_FOLDS * rms * hypot(1, 2 * fmin(relative_error, 10))));
    ff_periodic model = {fit, .log_evidence =
                                  fit->result.log_evidence + log_prior + log_amplitude_prior};
    /* The points must see the template vary. */
    if (!(fit->result.seen > work->plan->settings.min_coverage * rms * rms))
        model.log_evidence = -INFINITY;
    model.log_usual = log_calm(work, star, fit) +
                      log_usual_place(work, fit->curve, placing, relative_error) +
                      ff_log_colours(work, fit, work->plan->template_class[fit->template_index]);
    model.log_false_alarms = ff_log_false_alarms(work, &model, log_prior);
    return model;
}

/* A rotation's model has two harmonics, and leaves the others. */
static bool follows_rotation(const ff_batch_work *work, const ff_fit *fit) {
    const ff_fit *rotation = work->stars[fit->curve].rotation;
    if (!rotation || ff_has_eclipses(ff_outline_in(work, fit))) return false;
    double order = ff_hump_of(work, fit) * FF_OF(rotation, ROTATION, FF_DAYS).value /
                   work->series.curves[fit->curve].span;
    return order < FF_MOST_ROTATION_ORDER && fabs(order / round(order) - 1) < FF_ROTATION_SHEAR;
}

void ff_enter(const ff_batch_work *work, const ff_fit *fit) {
    ff_star *star = &work->stars[fit->curve];
    ff_periodic model = ff_weigh(work, fit), *worst = star->periodic;
    if (!isfinite(ff_rank_of(&model)) || follows_rotation(work, fit)) return;
    if (ff_cycles_of(fit) > star->most_cycles * (1 + 1e-9)) {
        star->beyond_rank = fmax(star->beyond_rank, ff_rank_of(&model));
        return;
    }
    for (ff_periodic *other = worst; other < star->periodic + star->n_periodic; other++)
        if (ff_rank_of(other) < ff_rank_of(worst)) worst = other;
    if (star->n_periodic < FF_MAX_PERIODIC)
        star->periodic[star->n_periodic++] = model;
    else if (ff_rank_of(&model) > ff_rank_of(worst))
        *worst = model;
}

const ff_periodic *ff_best_periodic(const ff_star *star) {
    const ff_periodic *best = star->n_periodic ? star->periodic : NULL;
    for (int i = 1; i < star->n_periodic; i++)
        if (ff_rank_of(&star->periodic[i]) > ff_rank_of(best)) best = &star->periodic[i];
    return best;
}

ff_placing ff_placing_of_match(const ff_match *match, int class_index, double view_rms) {
    const ff_class_match *own = &match->best[class_index];
    return (ff_placing){own->template_index, own->phase, match->cycles, match->bend,
                        own->amplitude * view_rms};
}

/* The noise is free, so ln(likelihood) goes with the logarithm of what is left. The peak's volume
 * shrinks with the template's sharpness, in phase and in frequency. */
double ff_promise_of(const ff_batch_work *work, const ff_match *match, int class_index,
                     double view_rms) {
    const ff_series_curve *curve = &work->series.curves[match->curve];
    ff_placing placing = ff_placing_of_match(match, class_index, view_rms);
    if (placing.template_index < 0) return -INFINITY;
    double freedom = fmax(curve->n_points - curve->n_levels - 3, 1);
    return -freedom / 2 * log(fmax(1 - match->best[class_index].score, 0) + FF_MATCH_MISFIT) -
           2 * work->plan->templates.coarse.templates[placing.template_index].log_sharpness +
           log_period_prior(work, match->curve, placing) +
           log_usual_place(work, match->curve, placing, 0.2);
}
