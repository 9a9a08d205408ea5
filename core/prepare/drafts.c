#include "core/prepare/drafts.h"

#include "core/base/util.h"

enum { MOST_ITERATIONS = 12 };

void ff_remove_period(ff_fit *fit) {
    for (ff_term_kind kind = 0; kind < FF_N_TERMS; kind++)
        if ((kind == FF_TERM_MISFIT && !ff_count(fit, FF_TERM_EVENT)) ||
            (kind < FF_TERM_EVENT && kind != FF_TERM_OFFSETS && kind != FF_TERM_MODES))
            ff_remove_term(fit, kind);
    for (int f = 0; f < FF_N_FAMILIES; f++)
        fit->family_scale[f] = 1;
    fit->template_index = -1, fit->n_moments = 1;
}

ff_fit *ff_draft_white(ff_draft *draft, const ff_subject *subject, double white) {
    ff_fit *fit = memset(draft, 0, sizeof(ff_fit));
    fit->curve = subject->index, fit->template_index = -1;
    fit->most_iterations = MOST_ITERATIONS, fit->n_moments = 1, fit->sharpness = fit->trust = 1;
    fit->main_band = (int16_t)subject->traits->main_band;
    fit->has_outliers = subject->settings->outliers;
    fit->outliers = (ff_outliers){{0.005F, 0.005F}, (float)ff_exp_of(FF_OUTLIER_LOG_WIDTH)};
    for (int b = 0; b < FF_MAX_BANDS; b++)
        fit->loading[b] = 1;
    for (int l = 0; l < FF_MAX_LEVELS; l++)
        fit->error_scale[l] = 1;
    fit->mean_stated = subject->traits->mean_stated;
    for (int f = 0; f < FF_N_FAMILIES; f++)
        fit->family_scale[f] = 1;
    ff_add_offsets(fit, subject);
    ff_add_white(fit, subject, white);
    return fit;
}

ff_fit *ff_draft_from(ff_draft *draft, const ff_fit *fit) {
    ff_fit *copy = memcpy(draft, fit, (size_t)ff_fit_bytes(fit));
    copy->is_kept = copy->sets_null = false;
    copy->view = 0, copy->most_iterations = MOST_ITERATIONS;
    return copy;
}

double ff_variance_of(const ff_fit *fit, ff_term_kind kind) {
    if (!ff_count(fit, kind)) return 0;
    const ff_parameter *own = fit->parameters + fit->first[kind];
    return own[FF_VARIANCE].value +
           (kind == FF_TERM_ROTATION ? own[FF_OVERTONE_VARIANCE].value : 0);
}

double ff_slow_variance(const ff_fit *fit) {
    return ff_variance_of(fit, FF_TERM_WALK) + ff_variance_of(fit, FF_TERM_OSCILLATOR) +
           ff_variance_of(fit, FF_TERM_ROTATION);
}

double ff_slow_days(const ff_fit *fit) {
    double sum = 0;
    for (ff_term_kind kind = FF_TERM_OSCILLATOR; kind <= FF_TERM_WALK; kind++) {
        if (!ff_count(fit, kind)) continue;
        double days = fit->parameters[fit->first[kind] + FF_DAYS].value;
        sum += ff_variance_of(fit, kind) * log(kind == FF_TERM_WALK ? days : days / 4);
    }
    return exp(sum / ff_slow_variance(fit));
}

double ff_rms_of(const ff_fit *fit) {
    double rms = ff_count(fit, FF_TERM_TEMPLATE) ? FF_OF(fit, TEMPLATE, FF_AMPLITUDE).value : 0;
    double seen = sqrt(fmax(fit->result.seen, 0));
    return ff_has_left_template(fit) || rms == 0 ? seen + 1e-9 : rms;
}

ff_placing ff_placing_of(const ff_fit *fit, const ff_subject *subject) {
    double rms = ff_rms_of(fit);
    return (ff_placing){fit->template_index, FF_OF(fit, EPHEMERIS, FF_PHASE).value,
                        FF_OF(fit, EPHEMERIS, FF_CYCLES).value,
                        FF_OF(fit, EPHEMERIS, FF_BEND).value,
                        rms / ff_band_rms(subject, fit->template_index, fit->main_band)};
}

/* Without the instruction, each multiply-add is a call to the C library. */
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
void ff_evaluate_signal(const ff_fit *fit, const ff_series *series, int band, const double *times,
                        int64_t n, double *signal) {
    float at[FF_MAX_PARAMETERS];
    int16_t unused[FF_MAX_PARAMETERS] = {0};
    ff_terms terms = {fit, ff_present_terms(fit), at, unused};
    for (int p = 0; p < fit->first[FF_N_TERMS]; p++)
        at[p] = (float)fit->parameters[p].value;
    ff_series_curve instant = series->curves[fit->curve];
    instant.exposure = 0;
    double some[FF_FLOAT_LANES] = {0};
    ff_model_point point = {fit, &instant, &series->bank, .exact_time = some};
    point.band += band;
    for (int64_t first = 0; first < n; first += FF_FLOAT_LANES) {
        int count = (int)FF_MIN(FF_FLOAT_LANES, n - first);
        memcpy(some, times + first, (size_t)count * sizeof *some);
        ff_mean mean = ff_mean_at(&terms, &point);
        for (int lane = 0; lane < count; lane++)
            signal[first + lane] = mean.signal[lane];
    }
}

void ff_sample_shape(const ff_fit *fit, const ff_series *series, double first_phase, int n_cycles,
                     int n, double *shape) {
    ff_draft draft;
    ff_fit *steady = ff_draft_from(&draft, fit);
    ff_remove_term(steady, FF_TERM_MODULATION);
    ff_remove_term(steady, FF_TERM_MODES);
    ff_remove_term(steady, FF_TERM_EVENT);
    steady->n_moments = 1;
    FF_OF(steady, EPHEMERIS, FF_PHASE).value = first_phase;
    FF_OF(steady, EPHEMERIS, FF_CYCLES).value = n_cycles;
    FF_OF(steady, EPHEMERIS, FF_BEND).value = 0;
    for (int i = 0; i < n; i++)
        shape[i] = (double)i / n;
    ff_evaluate_signal(steady, series, fit->main_band, shape, n, shape);
}
