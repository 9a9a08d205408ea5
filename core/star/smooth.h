/* Smoothing: the filter's pass forward and a pass back, which give each point the walks as all
 * points show them. That says which points are wild, for every stage alike. For C and CUDA. */
#ifndef FF_CORE_STAR_SMOOTH_H
#define FF_CORE_STAR_SMOOTH_H

#include "core/star/filter.h"

/* Before a period is known, an eclipse looks wild. So wild points are only pulled in to the one of
 * rank 3 + n / 300 on their side, and to FF_PULLED_DEVIATES at the closest. */
enum { FF_FIRST_RANK = 3, FF_POINTS_A_RANK = 300, FF_MOST_RANKS = 12 };
#define FF_PULLED_DEVIATES 3.0F
/* Nor are those of a sparse curve pulled closer than a star may vary, in magnitudes. */
#define FF_SPARSE_REACH_MAG 1.2

FF_SHARED bool ff_is_wild(const ff_point_state *state) {
    return fabsf(state->deviates) > FF_WILD_DEVIATES;
}

FF_SHARED void ff_filter_forward(const ff_series *series, const ff_hypothesis *hypothesis) {
    const ff_series_curve *curve = &series->curves[hypothesis->curve];
    ff_accounts accounts;
    ff_filter filter;
    float step_size = 0; /* at the point before */
    memset(&filter, 0, sizeof filter);
    for (int lane = 0; lane < FF_FLOAT_LANES; lane++) {
        ff_set_account(&accounts, lane, series, hypothesis, &hypothesis->at);
        if (lane > 0) accounts.samples[lane] = NULL;
    }
    for (int64_t i = curve->begin; i < curve->begin + curve->n_points; i++) {
        const ff_series_point point = series->points[i];
        ff_fetch_point(series, i + FF_AHEAD);
        ff_signal_terms signal = ff_signal_at(&accounts, series->n_phases, &point, 0);
        ff_filtered step =
            ff_filter_point(&filter, &accounts, &point, &signal, series->has_wild_points);
        ff_point_state state = {FF_LANE(step.before.slow, 0),
                                FF_LANE(step.before.night, 0),
                                FF_LANE(signal.bent, 0),
                                FF_LANE(step.white, 0),
                                FF_LANE(step.surprise, 0),
                                0,
                                FF_LANE(step.normal, 0) * FF_LANE(step.inverse, 0),
                                FF_LANE(step.decay, 0),
                                FF_LANE(step.before.slow_slow, 0),
                                FF_LANE(step.slow_share, 0),
                                FF_LANE(step.night_share, 0)};
        /* Two like wild points in a row are a step only if a third follows them. */
        if (step_size != 0 && state.decay * FF_LANE(step.normal, 0) > 0.5F) {
            series->states[i - 1].slow += step_size;
            series->states[i - 1].residual -= step_size;
        }
        step_size = FF_LANE(step.stepped, 0) * FF_LANE(step.stepped, 0) * state.residual;
        series->states[i] = state;
    }
}

/* The backward recursion of Bryson and Frazier: `pull` and `firmness` are the gradient and the
 * information that the later points give for the two walks. */
FF_SHARED void ff_filter_back(const ff_series *series, const ff_hypothesis *hypothesis) {
    const ff_series_curve *curve = &series->curves[hypothesis->curve];
    double pull[2] = {0, 0}, firmness[3] = {0, 0, 0};
    for (int64_t i = curve->begin + curve->n_points - 1; i >= curve->begin; i--) {
        ff_point_state *state = &series->states[i];
        ff_fetch_both(series, i - FF_AHEAD);
        double slow = state->slow_share, night = state->night_share, weight = state->weight;
        double own = weight * (state->residual - slow * pull[0] - night * pull[1]);
        double along[2] = {weight * (firmness[0] * slow + firmness[1] * night),
                           weight * (firmness[1] * slow + firmness[2] * night)};
        double total = weight * (1 + slow * along[0] + night * along[1]);
        pull[0] += own;
        pull[1] += own;
        firmness[0] += total - 2 * along[0];
        firmness[1] += total - along[0] - along[1];
        firmness[2] += total - 2 * along[1];
        double doubt = slow + night - slow * slow * firmness[0] - 2 * slow * night * firmness[1] -
                       night * night * firmness[2];
        double both = slow * pull[0] + night * pull[1],
               slow_part = state->slow_variance * (pull[0] - pull[1]) + slow * pull[1];
        state->residual -= (float)both;
        if (series->has_wild_points)
            state->deviates =
                (float)(state->residual / sqrt(state->noise_variance + fmax(doubt, 0.0)));
        float loading = hypothesis->loading[series->points[i].band];
        state->slow = loading * (float)(state->slow + slow_part);
        state->night = loading * (float)(state->night + both - slow_part);
        state->residual *= loading;
        state->noise_variance =
            loading * loading * (state->noise_variance + hypothesis->at.noise[FF_NOISE_NIGHT]);

        double decay = state->decay, night_decay = series->points[i].night_decay;
        pull[0] *= decay;
        pull[1] *= night_decay;
        firmness[0] *= decay * decay;
        firmness[1] *= decay * night_decay;
        firmness[2] *= night_decay * night_decay;
    }
}

/* The deviates to which wild points of one sign are pulled in. */
FF_SHARED float ff_pulling_limit(const ff_series *series, const ff_series_curve *curve,
                                 float sign) {
    int rank = FF_FIRST_RANK + curve->n_points / FF_POINTS_A_RANK;
    rank = rank < FF_MOST_RANKS ? rank : FF_MOST_RANKS;
    float greatest[FF_MOST_RANKS], limit = FF_PULLED_DEVIATES;
    for (int j = 0; j < FF_MOST_RANKS; j++)
        greatest[j] = limit;
    for (int64_t i = curve->begin; i < curve->begin + curve->n_points; i++) {
        ff_fetch_state(series, i + 2 * FF_AHEAD);
        float next = sign * series->states[i].deviates;
        if (!(next > limit)) continue;
        for (int j = 0; j < rank; j++) {
            float displaced = fminf(next, greatest[j]);
            greatest[j] = fmaxf(next, greatest[j]);
            next = displaced;
        }
        limit = greatest[rank - 1];
    }
    return limit;
}

/* How far a set's offset lies from that of its band's largest set, in true units. */
FF_SHARED double ff_group_offset(const ff_series *series, const ff_hypothesis *hypothesis,
                                 const ff_series_set *set) {
    const ff_series_curve *curve = &series->curves[hypothesis->curve];
    const ff_series_set *largest = &series->sets[curve->set_begin + set->main_set];
    const float *level = hypothesis->at.level;
    return set->median - largest->median +
           curve->scale * (level[set->level] - level[largest->level]);
}

/* Regresses each band's residuals on its walks. The loadings' weighted mean is 1. */
FF_SHARED void ff_fit_loadings(const ff_series *series, ff_smoothing *smoothing) {
    const ff_series_curve *curve = &series->curves[smoothing->hypothesis.curve];
    double cross[FF_MAX_BANDS] = {0}, power[FF_MAX_BANDS] = {0}, mean = 0;
    for (int s = 0; s < curve->n_sets; s++) {
        const ff_series_set *set = &series->sets[curve->set_begin + s];
        double weight = 1e-30, walks = 0, squares = 0, products = 0, residuals = 0;
        for (int32_t j = set->begin; j < set->end; j++) {
            ff_fetch_in_set(series, curve, set, j);
            int64_t i = curve->begin + series->by_set[curve->begin + j];
            const ff_point_state *state = &series->states[i];
            double w = ff_is_wild(state) ? 0 : 1 / series->points[i].variance,
                   walk = state->slow + state->night;
            weight += w;
            walks += w * walk;
            residuals += w * state->residual;
            squares += w * walk * walk;
            products += w * walk * state->residual;
        }
        cross[set->band] += products - walks * residuals / weight;
        power[set->band] += squares - walks * walks / weight;
    }
    for (int b = 0; b < series->n_bands; b++) {
        /* A band stays as it is until its walks stand clear of the noise. */
        double change = cross[b] / (power[b] + 4 * smoothing->hypothesis.at.noise[FF_NOISE_WHITE]);
        smoothing->loading[b] =
            (float)ff_clamp(smoothing->hypothesis.loading[b] * (1 + change), 0.1, 10);
        mean += (double)smoothing->loading[b] * curve->band_points[b] / curve->n_points;
    }
    for (int b = 0; b < series->n_bands; b++)
        smoothing->loading[b] /= (float)mean;
}

FF_SHARED void ff_find_corrections(const ff_series *series, const ff_smoothing *smoothing) {
    const ff_hypothesis *hypothesis = &smoothing->hypothesis;
    const ff_series_curve *curve = &series->curves[hypothesis->curve];
    const ff_point_state *states = series->states + curve->begin;
    bool spares_extremes = !smoothing->strictly && curve->n_points <= FF_MOST_SPARSE_POINTS;
    float faint = smoothing->strictly ? FF_PULLED_DEVIATES : ff_pulling_limit(series, curve, 1);
    float bright = smoothing->strictly ? FF_PULLED_DEVIATES : ff_pulling_limit(series, curve, -1);
    for (int s = 0; s < curve->n_sets; s++) {
        const ff_series_set *set = &series->sets[curve->set_begin + s];
        double offset = ff_group_offset(series, hypothesis, set);
        for (int32_t j = set->begin; j < set->end; j++) {
            ff_fetch_in_set(series, curve, set, j);
            int32_t i = series->by_set[curve->begin + j];
            const ff_point_state *state = &states[i];
            float correction = smoothing->less_slow ? state->slow : 0;
            float share = (state->deviates > 0 ? faint : -bright) / state->deviates;
            if (spares_extremes)
                share = fmaxf(share,
                              (float)(FF_SPARSE_REACH_MAG / curve->scale) / fabsf(state->residual));
            if (ff_is_wild(state) && share < 1) correction += (1 - share) * state->residual;
            series->corrections[curve->begin + series->points[curve->begin + i].index] =
                (float)(offset + curve->scale * correction);
        }
    }
}

FF_SHARED void ff_smooth(const ff_series *series, ff_smoothing *smoothing) {
    ff_filter_forward(series, &smoothing->hypothesis);
    ff_filter_back(series, &smoothing->hypothesis);
    if (smoothing->aim == FF_SMOOTH_FOR_LOADINGS) ff_fit_loadings(series, smoothing);
    if (smoothing->aim == FF_SMOOTH_FOR_CORRECTIONS) ff_find_corrections(series, smoothing);
}

#endif
