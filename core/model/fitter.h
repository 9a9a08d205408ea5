/* A fit in progress: its arrays, and the passes that apply its terms to the points. */
#ifndef FF_CORE_MODEL_FITTER_H
#define FF_CORE_MODEL_FITTER_H

#include "core/model/factor.h"
#include "core/model/kalman.h"
#include "core/model/normal_equations.h"

enum { FF_FOLD_BINS = 512 };

/* It lies in near memory, where all of the block's threads see it. */
typedef struct {
    ff_fit *fit;
    const ff_series_curve *curve;
    ff_model_bank bank;
    ff_slots slots;
    ff_block block;
    ff_terms terms;
    ff_table table;
    ff_kalman filter;
    ff_equations equations;
    ff_noise *noises; /* [1 + n_noises]: the fit's own, and then each with a parameter nudged */
    float *trial_elements;           /* a set for each of them */
    int n_columns, n_noises;         /* free parameters of the mean, and of the noise */
    int noise_fields;                /* where a step in the noise has its columns */
    int16_t *free_mean, *free_noise; /* their indices */
    float *spare;                    /* [2][slot] */
    int32_t *counts;                 /* [4][FF_FOLD_BINS] */
    double *exact;                   /* [2][lane] */
    double stride, predicted_gain;   /* of the optimiser */
    bool is_done;
    int8_t naps[FF_MAX_NOISE_PARAMETERS]; /* the steps that each will sit out */
} ff_fitter;

FF_SHARED int ff_count_free(const ff_fit *fit, int begin, int end) {
    int n = 0;
    for (int p = begin; p < end; p++)
        n += fit->parameters[p].spread > 0;
    return n;
}

FF_SHARED int ff_count_states(const ff_fit *fit) {
    const int n_noise_terms = fit->first[FF_N_TERMS] - fit->first[FF_TERM_OSCILLATOR];
    return n_noise_terms > ff_count(fit, FF_TERM_WALK) + ff_count(fit, FF_TERM_NIGHT)
               ? FF_MAX_STATES
               : 2;
}

/* With a workspace that has no memory, this only finds how much it needs. */
FF_SHARED ff_fitter ff_lay_out_fitter(const ff_series_curve *curve, ff_fit *fit,
                                      ff_workspace *space) {
    const int n_means = fit->first[FF_FIRST_NOISE_TERM], n_parameters = fit->first[FF_N_TERMS];
    const int n_lanes = curve->chunks.n_lanes, D = ff_count_states(fit);
    ff_fitter self;
    memset(&self, 0, sizeof self);
    self.curve = curve;
    self.n_columns = ff_count_free(fit, 0, n_means);
    self.n_noises = ff_count_free(fit, n_means, n_parameters);
    int n = 1 + (self.n_columns > self.n_noises ? self.n_columns : self.n_noises);
    const int n_whitened = (self.n_columns + FF_COLUMN_GROUP) / FF_COLUMN_GROUP * FF_COLUMN_GROUP;
    self.noise_fields = FF_FIELD_COLUMNS + n_whitened;
    ff_room *near = &space->near, *far = &space->far;
    self.terms.fit = self.fit = (ff_fit *)ff_room_take(near, ff_fit_bytes(fit));
    self.block = ff_form_block(curve->chunks, space);
    self.terms.present = ff_present_terms(fit);
    self.terms.at = FF_CUT(near, float, n_parameters);
    self.terms.column = FF_CUT(near, int16_t, n_parameters);
    self.free_mean = FF_CUT(near, int16_t, self.n_columns + self.n_noises);
    self.free_noise = self.free_mean ? self.free_mean + self.n_columns : NULL;
    self.equations.matrix = FF_CUT(near, double, (n * n));
    self.equations.pivots = FF_CUT(near, double, n);
    self.filter.table = self.table =
        ff_lay_out_table(curve->chunks, n_whitened + 2 * self.n_noises + 5, far);
    self.filter.n_states = D;
    const int width = self.filter.width = ff_filter_width(curve->chunks);
    ff_room *by_lane = n_lanes > FF_ROW ? far : near;
    self.filter.elements = FF_CUT(by_lane, float, (FF_ELEMENT_SIZE * width));
    self.filter.guesses = FF_CUT(by_lane, float, (D * width));
    self.noises = FF_CUT(near, ff_noise, 1 + self.n_noises);
    self.trial_elements = FF_CUT(far, float, ((1 + self.n_noises) * FF_ELEMENT_SIZE * width));
    self.filter.starts = FF_CUT(by_lane, float, (D * width));
    self.filter.many_starts = FF_CUT(far, float, (n_whitened * D * width));
    self.spare = FF_CUT(far, float, 2 * (int64_t)ff_count_slots(curve->chunks));
    self.counts = FF_CUT(far, int32_t, (4 * FF_FOLD_BINS));
    self.exact = FF_CUT(far, double, (2 * n_lanes));
    return self;
}

FF_INLINED void ff_set_value(ff_fitter *self, int p, double value) {
    ff_parameter *parameter = &self->fit->parameters[p];
    parameter->value = ff_clamp(value, parameter->low, parameter->high);
    self->terms.at[p] = (float)parameter->value;
}

/* The share of the noise that the mean has not absorbed. */
FF_INLINED float ff_noise_left(const ff_fitter *self) {
    return fmaxf(1 - self->fit->result.n_absorbed / (float)self->curve->n_points, 0.1F);
}

/* The residuals at the parameters' values. The columns get the slopes of the free ones, and then
 * the residuals. */
FF_ROUTINE void ff_apply_mean(const ff_fitter *self) {
    ff_terms terms = self->terms;
    terms.present = ff_uniform(terms.present);
    const ff_slots slots = self->slots;
    const ff_table table = self->table;
    const int last = self->n_columns;
    const float per_sharpness = 1 / self->fit->sharpness;
    ff_model_point point;
    point.fit = self->fit, point.curve = self->curve, point.bank = &self->bank;
    FF_EACH_LANE (lane, table.chunks)
        FF_EACH_ROW(row, table, lane) {
            const int next = row.slot + (row.n_left > 0) * FF_ROW;
            ff_fetch_early(slots.value + next), ff_fetch_early(slots.time + next);
            ff_fetch_early(slots.band + next), ff_fetch_early(slots.level + next);
            const ff_floats value = FF_AT(slots.value, row.slot);
            point.exact_time = slots.time + row.slot;
            point.band = FF_INTS_AT(slots.band, row.slot);
            point.level = FF_INTS_AT(slots.level, row.slot);
            point.columns = row.fields + FF_FIELD_COLUMNS * FF_ROW;
            const ff_mean mean = ff_mean_at(&terms, &point);
            FF_OUT(row, COLUMNS + last) = FF_OUT(row, RESIDUAL) = value - mean.offset - mean.signal;
            FF_OUT(row, SIGNAL) = mean.signal;
            FF_OUT(row, SLOPE) = mean.slope;
            FF_OUT(row, PHASE) = mean.phase;
            const ff_floats slope = mean.slope * per_sharpness;
            FF_OUT(row, ACTIVITY) = mean.signal * mean.signal + 2 * slope * slope;
        }
}

/* Readies the filter for the noise and the outliers' weights, and finds the innovations. */
FF_ROUTINE void ff_apply_noise(ff_fitter *self, bool nights_are_white) {
    FF_BARRIER();
    if (FF_THREAD == 0) {
        ff_describe_noise(&self->terms, -1, 0, nights_are_white, self->noises);
        self->filter.observed = self->noises->observed, self->filter.tinted = self->noises->tinted;
    }
    FF_BARRIER();
    ff_factor(&self->filter, self->noises);
}

#endif
