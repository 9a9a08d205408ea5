/* The one optimiser. An iteration weighs the outliers, takes a step of Fisher's scoring in the
 * noise, and takes one of Gauss and Newton in the mean. The last also gives the evidence. */
#ifndef FF_CORE_MODEL_OPTIMISE_H
#define FF_CORE_MODEL_OPTIMISE_H

#include "core/model/error_scales.h"
#include "core/model/loadings.h"
#include "core/model/outliers.h"

/* The scoring step within its limits, by projected Gauss-Seidel, of the n - 1 parameters that are
 * awake. Steps are relative. One that the points hardly feel, and that does not grow, takes a nap.
 */
FF_SHARED void ff_take_noise_step(ff_fitter *self, const int n) {
    enum { N_ROUNDS = 12, NAP_STEPS = 3 };
    double *matrix = self->equations.matrix, *steps = self->equations.pivots, gain = 0;
    float low[FF_MAX_NOISE_PARAMETERS], high[FF_MAX_NOISE_PARAMETERS];
    float inverse[FF_MAX_NOISE_PARAMETERS];
    int awake[FF_MAX_NOISE_PARAMETERS];
    FF_NEVER_UNROLL
    for (int j = 0, k = 0; j < self->n_noises; j++) {
        if (self->naps[j] > 0 && self->naps[j]--) continue;
        const ff_parameter *own = &self->fit->parameters[self->free_noise[j]];
        double most = ff_exp_of(own->reach);
        low[k] = (float)fmax(1 / most, own->low / own->value) - 1;
        high[k] = (float)fmin(most, own->high / own->value) - 1;
        matrix[k * n + k] += 1e-3 + 0.01 * matrix[k * n + k];
        inverse[k] = (float)(1 / matrix[k * n + k]);
        steps[k] = 0, awake[k++] = j;
    }
    FF_NEVER_UNROLL
    for (int round = 0, has_moved = true; has_moved && round < N_ROUNDS; round++) {
        has_moved = false;
        FF_NEVER_UNROLL
        for (int k = 0; k < n - 1; k++) {
            double rest = matrix[k * n + n - 1];
            FF_NEVER_UNROLL
            for (int j = 0; j < n - 1; j++)
                rest -= matrix[k * n + j] * steps[j];
            const double step = ff_clamp(steps[k] + rest * inverse[k], low[k], high[k]);
            has_moved |= (step - steps[k]) * rest > FF_SETTLED_LOG_EVIDENCE / 1000;
            steps[k] = step;
        }
    }
    FF_NEVER_UNROLL
    for (int k = 0; k < n - 1; k++) {
        const int p = self->free_noise[awake[k]];
        const double own_gain = steps[k] * matrix[k * n + n - 1] / 2;
        const bool is_unfelt = matrix[k * n + k] < FF_SETTLED_LOG_EVIDENCE / 2 && steps[k] < 1;
        if (is_unfelt || (steps[k] == 0 && (low[k] == 0 || high[k] == 0)))
            self->naps[awake[k]] = NAP_STEPS;
        gain += own_gain;
        ff_set_value(self, p, self->fit->parameters[p].value * (1 + self->stride * steps[k]));
    }
    self->predicted_gain = gain;
}

/* The columns of a step in the noise. Each of the two sets has a column for each parameter, and one
 * for the data. */
enum { FF_BASE, FF_BY_VARIANCE, FF_BY_MEAN, FF_VARIANCES };

FF_INLINED float ff_nudge_of(const ff_fitter *self, int p) {
    return self->fit->parameters[p].reach / 32;
}

/* Turns the variances at the parameters' own values into the weights, and the data's column. */
FF_ROUTINE void ff_weigh_innovations(const ff_fitter *self, int n) {
    const ff_table table = self->table;
    const ff_outliers outliers = self->fit->outliers;
    const bool has_outliers = ff_uniform(self->fit->has_outliers);
    const int64_t own = self->noise_fields,
                  unmoved[] = {own + FF_BASE, own + FF_VARIANCES + 2 * n + 1};
    const float left = ff_noise_left(self);
    FF_EACH_LANE (lane, table.chunks)
        FF_WALK(row, table, lane, 1, unmoved, 2) {
            const ff_floats variance = FF_CHOSEN(row, 0), miss = FF_CHOSEN(row, 1),
                            inverse = ff_inverse(variance);
            ff_floats inlier = FF_ONE;
            if (has_outliers) {
                const ff_mixture mixture = ff_mixture_at(outliers, miss, variance);
                inlier = mixture.normal * ff_inverse(mixture.normal + mixture.outlier + 1e-30F);
            }
            inlier = ff_only(FF_IS_HEEDED(row), inlier);
            FF_AT(row.fields, (own + FF_BASE) * FF_ROW) = inverse;
            FF_AT(row.fields, (own + FF_BY_VARIANCE) * FF_ROW) = 0.5F * inlier;
            FF_AT(row.fields, (own + FF_BY_MEAN) * FF_ROW) = inlier * inverse;
            FF_AT(row.fields, (own + FF_VARIANCES + n) * FF_ROW) =
                ff_only(inlier > 0, miss * miss * inverse - left);
        }
}

/* How each of the n parameters that are `awake` moves the innovations and their variances. */
FF_INLINED void ff_nudge_each(ff_fitter *self, const int *awake, int n) {
    const int64_t own = self->noise_fields, D = self->filter.n_states;
    FF_BARRIER();
    FF_BLOCK_FOR (k, n + 1)
        ff_describe_noise(&self->terms, k ? awake[k - 1] : -1,
                          k ? ff_nudge_of(self, awake[k - 1]) : 0, false, self->noises + k);
    FF_BARRIER();
    ff_find_starts(&self->filter, self->noises, self->trial_elements, n + 1);
    const int64_t misses = own + FF_VARIANCES + n + 1;
    ff_trial_fields fields = {{own + FF_BASE, misses + n}, {own + FF_BASE, misses + n}, 0};
    ff_try_noise(&self->filter, self->noises, self->trial_elements, fields);
    ff_weigh_innovations(self, n);
    FF_NEVER_UNROLL
    for (int k = 0; k < n; k++) {
        fields.own[0] = own + FF_VARIANCES + k, fields.own[1] = misses + k;
        fields.nudge = ff_nudge_of(self, awake[k]);
        ff_try_noise(&self->filter, self->noises + k + 1,
                     FF_ELEMENT_OF(self->trial_elements, (k + 1) * self->filter.width), fields);
    }
}

/* A parameter of the noise moves each innovation and its variance. Finite differences of those give
 * the gradient and Fisher's information, so that a term of the noise needs no derivatives. */
FF_ROUTINE void ff_step_noise(ff_fitter *self) {
    const int own = self->noise_fields;
    int n = 0, awake[FF_MAX_NOISE_PARAMETERS];
    FF_NEVER_UNROLL
    for (int j = 0; j < self->n_noises; j++)
        if (self->naps[j] == 0) awake[n++] = self->free_noise[j];
    n = ff_uniform(n);
    ff_nudge_each(self, awake, n);
    const ff_equations equations = {n + 1, self->equations.matrix, self->equations.pivots};
    ff_clear_equations(equations);
    FF_NEVER_UNROLL
    for (int set = 0; set < 2; set++)
        ff_add_gram(&self->block, &self->table, equations, own + FF_VARIANCES + set * (n + 1),
                    own + FF_BY_VARIANCE + set);
    if (FF_THREAD == 0) ff_take_noise_step(self, n + 1);
    FF_BARRIER();
    const bool has_errors = ff_uniform(self->fit->is_kept || ff_count(self->fit, FF_TERM_ROTATION));
    FF_NEVER_UNROLL
    for (int k = 0; has_errors && k < n; k++)
        ff_sweep_unknown(equations, k, 1e-3);
    FF_BLOCK_FOR (k, has_errors ? n : 0)
        self->fit->parameters[awake[k]].error = (float)sqrt(fabs(equations.matrix[k * (n + 2)]));
}

FF_INLINED double ff_prior_spread(const ff_fit *fit, const ff_parameter *parameter) {
    return (double)parameter->spread * fit->family_scale[parameter->family];
}

/* The normal equations of the mean, with each unknown in units of its prior's spread. Returns the
 * log-likelihood. */
FF_ROUTINE double ff_form_equations(ff_fitter *self) {
    const int n = ff_uniform(self->n_columns + 1);
    const ff_equations equations = {n, self->equations.matrix, self->equations.pivots};
    const ff_fit *fit = self->fit;
    ff_apply_noise(self, false);
    double log_likelihood = ff_log_likelihood(self);
    ff_whiten_columns(&self->filter, n);
    ff_clear_equations(equations);
    ff_add_gram(&self->block, &self->table, equations, FF_FIELD_COLUMNS, FF_FIELD_INVERSE);
    FF_BLOCK_FOR (k, n)
        equations.pivots[k] =
            k < n - 1 ? ff_prior_spread(fit, &fit->parameters[self->free_mean[k]]) : 1;
    FF_BARRIER();
    FF_NEVER_UNROLL
    for (int i = 0; i < n; i++)
        FF_BLOCK_FOR (j, n)
            equations.matrix[i * n + j] *= equations.pivots[i] * equations.pivots[j];
    FF_BARRIER();
    FF_BLOCK_FOR (k, n - 1) {
        const ff_parameter *own = &fit->parameters[self->free_mean[k]];
        double *row = equations.matrix + k * n;
        row[k] += 1 + 2e-6 * row[k]; /* the second covers the rounding of the sums */
        row[n - 1] -= (own->value - own->centre) / equations.pivots[k];
        equations.matrix[(n - 1) * n + k] = row[n - 1];
    }
    if (FF_THREAD == 0) equations.matrix[n * n - 1] = 0;
    FF_BARRIER();
    return log_likelihood;
}

/* MacKay's update of the factor on each family's priors, which has an inverse gamma prior itself.
 */
FF_SHARED void ff_update_families(ff_fitter *self) {
    ff_fit *fit = self->fit;
    double power[FF_N_FAMILIES] = {0}, n_absorbed[FF_N_FAMILIES] = {0};
    FF_NEVER_UNROLL
    for (int k = 0; k < self->n_columns; k++) {
        const ff_parameter *own = &fit->parameters[self->free_mean[k]];
        double stray = (own->value - own->centre) / own->spread;
        double doubt = own->error / ff_prior_spread(fit, own);
        power[own->family] += stray * stray;
        n_absorbed[own->family] += fmax(0.0, 1 - doubt * doubt);
    }
    FF_NEVER_UNROLL
    for (int f = FF_NO_FAMILY + 1; f < FF_N_FAMILIES; f++)
        fit->family_scale[f] =
            (float)sqrt((power[f] + FF_FAMILY_FREEDOM) / (n_absorbed[f] + FF_FAMILY_FREEDOM));
}

FF_SHARED double ff_log_prior(const ff_fitter *self) {
    const ff_fit *fit = self->fit;
    double sum = (fit->has_outliers ? ff_log_outlier_prior(fit->outliers) : 0) -
                 fit->loading_price - fit->error_scale_price;
    FF_NEVER_UNROLL
    for (int k = 0; k < self->n_columns; k++) {
        const ff_parameter *own = &fit->parameters[self->free_mean[k]];
        double stray = (own->value - own->centre) / ff_prior_spread(fit, own);
        sum -= stray * stray / 2;
    }
    FF_NEVER_UNROLL
    for (int f = FF_NO_FAMILY + 1; f < FF_N_FAMILIES; f++) {
        double square = (double)fit->family_scale[f] * fit->family_scale[f];
        sum -= FF_FAMILY_FREEDOM / 2 * (1 / square - 1 + ff_log_of(square));
    }
    return sum;
}

/* Judges the iteration by the solved equations, and steps unless it was the last. */
FF_SHARED void ff_take_mean_step(ff_fitter *self, double log_likelihood, double log_determinant) {
    ff_fit *fit = self->fit;
    ff_fit_result *result = &fit->result;
    const int n = self->n_columns + 1;
    const double *matrix = self->equations.matrix;
    double log_evidence = log_likelihood + ff_log_prior(self) - log_determinant / 2, share = 1;
    double change = result->n_iterations ? log_evidence - result->log_evidence : INFINITY;
    double tolerance = FF_SETTLED_LOG_EVIDENCE * (1 + self->curve->n_points / 2000.0);
    result->log_likelihood = log_likelihood, result->log_evidence = log_evidence;
    result->n_absorbed = 0;
    FF_NEVER_UNROLL
    for (int k = 0; k < n - 1; k++) {
        ff_parameter *own = &fit->parameters[self->free_mean[k]];
        double spread = ff_prior_spread(fit, own), diagonal = matrix[k * n + k];
        double doubt = diagonal < 0 ? -diagonal : 1 / fmax(diagonal, 1.0);
        own->error = (float)(spread * sqrt(doubt));
        result->n_absorbed += (float)(1 - doubt);
        if (diagonal < 0) share = fmin(share, own->reach / fabs(spread * matrix[k * n + n - 1]));
    }
    self->is_done = result->n_iterations++ >= fit->most_iterations ||
                    (fabs(change) < 4 * tolerance &&
                     self->stride * (self->predicted_gain - matrix[n * n - 1] / 2) < tolerance);
    if (self->is_done) return;
    self->stride = change < -4 * tolerance ? self->stride / 2 : fmin(1.0, 1.5 * self->stride);
    FF_NEVER_UNROLL
    for (int k = 0; k < n - 1; k++) {
        const ff_parameter *own = &fit->parameters[self->free_mean[k]];
        if (matrix[k * n + k] < 0)
            ff_set_value(self, self->free_mean[k],
                         own->value + self->stride * share * ff_prior_spread(fit, own) *
                                          matrix[k * n + n - 1]);
    }
    ff_update_families(self);
}

FF_ROUTINE void ff_step_mean(ff_fitter *self) {
    const int n = ff_uniform(self->n_columns + 1);
    const ff_equations equations = {n, self->equations.matrix, self->equations.pivots};
    double log_likelihood = ff_form_equations(self), determinant = 1;
    int64_t doublings = 0;
    FF_NEVER_UNROLL
    for (int k = 0; k < n - 1; k++) {
        const ff_parameter *own = &self->fit->parameters[self->free_mean[k]];
        double push = equations.matrix[k * n + n - 1], diagonal = equations.matrix[k * n + k];
        bool is_at_limit = ff_uniform(push > 0 ? own->value >= own->high : own->value <= own->low);
        determinant *= is_at_limit ? fmax(diagonal, 1.0) : ff_sweep_unknown(equations, k, 1);
        doublings += ff_take_exponent(&determinant);
        if (is_at_limit) FF_BARRIER();
    }
    if (FF_THREAD == 0)
        ff_take_mean_step(self, log_likelihood, ff_log_of(determinant) + (double)doublings * M_LN2);
    FF_BARRIER();
}

FF_ROUTINE void ff_start_fit(ff_fitter *self) {
    ff_fit *fit = self->fit;
    if (FF_THREAD == 0) {
        FF_NEVER_UNROLL
        for (int p = 0, n = 0; p < fit->first[FF_N_TERMS]; p++) {
            bool is_free = fit->parameters[p].spread > 0;
            ff_set_value(self, p, fit->parameters[p].value);
            self->terms.column[p] = (int16_t)(is_free && n < self->n_columns ? n : -1);
            if (is_free) self->free_mean[n++] = (int16_t)p;
        }
        memset(&fit->result, 0, sizeof fit->result);
        self->stride = 1;
    }
    FF_BLOCK_FOR (k, self->filter.n_states * self->filter.width)
        self->filter.guesses[k] = 0;
    FF_EACH_LANE (lane, self->table.chunks)
        FF_EACH_ROW(row, self->table, lane) {
            const ff_floats gap = FF_AT(self->slots.gap, row.slot),
                            stated = FF_AT(self->slots.variance, row.slot);
            FF_OUT(row, GAP) = gap, FF_OUT(row, STATED) = stated;
            FF_OUT(row, INLIER) = FF_ONE, FF_OUT(row, TAIL) = FF_ZERO;
        }
    FF_BARRIER();
    if (ff_uniform(fit->fits_error_scales)) ff_apply_error_scales(self);
    ff_apply_loadings(self);
    ff_apply_mean(self);
    if (!ff_uniform(fit->has_outliers)) ff_apply_noise(self, false); /* for the guesses */
    /* A wild point drags its neighbours' forecasts along at first, so it takes two rounds. */
    FF_NEVER_UNROLL
    for (int round = 0; ff_uniform(fit->has_outliers) && round < 2; round++) {
        ff_apply_noise(self, false);
        ff_smooth(&self->filter);
        ff_reweigh(self);
    }
}

/* It ends with the filter and the residuals of the parameters that it returns. */
FF_ROUTINE void ff_optimise(ff_fitter *self) {
    const ff_fit *fit = self->fit;
    ff_start_fit(self);
    FF_NEVER_UNROLL
    for (;;) {
        ff_keep_in_step(true);
        ff_step_mean(self);
        ff_keep_in_step(true);
        if (ff_uniform(self->is_done)) return;
        ff_apply_mean(self);
        ff_whiten(&self->filter, FF_FIELD_RESIDUAL, FF_FIELD_INNOVATION);
        if (ff_uniform(fit->has_outliers || fit->fits_loadings || fit->fits_error_scales))
            ff_smooth(&self->filter);
        if (ff_uniform(fit->has_outliers)) ff_reweigh(self);
        if (ff_uniform(fit->fits_loadings)) ff_refit_loadings(self);
        if (ff_uniform(fit->fits_error_scales)) ff_refit_error_scales(self);
        if (ff_uniform(self->n_noises) > 0) ff_step_noise(self);
    }
}

#endif
