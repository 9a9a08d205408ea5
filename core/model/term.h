/* What a term sees of a point, and what it may do. No term knows the solver or the filter. Its file
 * ends with the host's part: the function that adds it to a model, with its priors. */
#ifndef FF_CORE_MODEL_TERM_H
#define FF_CORE_MODEL_TERM_H

#include "configs/calibration.h"
#include "core/model/fit.h"
#include "core/model/table.h"
#ifndef __CUDACC__
#include "core/model/parameters.h"
#endif

typedef struct {
    int n;
    const float *at;                /* its parameters' values */
    const ff_parameter *parameters; /* the same in full, for frequencies */
    const int16_t *column;          /* of each, or -1 where no slope is wanted */
} ff_term;

/* The mean is offset + scale * shape. */
typedef struct {
    const ff_fit *fit;
    const ff_series_curve *curve;
    const ff_model_bank *bank;
    const double *exact_time; /* in spans from the middle, as is `time` */
    float lapse;              /* from there to this moment of the exposure */
    ff_floats time;
    ff_ints band, level;
    ff_floats phase; /* in cycles, less an even number */
    ff_floats offset, scale, shape;
    ff_floats slope; /* of the shape, per cycle */
    /* Where slopes go: */
    float *columns; /* a row's, or NULL */
    float share;    /* of this moment in the exposure */
    bool is_first_moment;
} ff_model_point;

/* The derivative of the mean by a term's k-th parameter. */
FF_INLINED void ff_give_slope(ff_term term, int k, const ff_model_point *point, ff_floats slope) {
    if (!point->columns || term.column[k] < 0) return;
    float *cell = point->columns + term.column[k] * FF_ROW;
    slope *= point->share;
    if (!point->is_first_moment) slope += FF_AT(cell, 0);
    FF_AT(cell, 0) = slope;
}

/* Of a term's k-th parameter, which counts cycles a span. */
FF_INLINED ff_floats ff_cycles_since_middle(ff_term term, int k, const ff_model_point *point) {
    return ff_phases_at(point->exact_time, term.parameters[k].value) + term.at[k] * point->lapse;
}

/* a cos + b sin, for the parameters k and k + 1; and its slope per cycle. */
FF_INLINED ff_floats ff_pair_value(ff_term term, int k, ff_phasor turn) {
    return term.at[k] * turn.cos + term.at[k + 1] * turn.sin;
}

FF_INLINED ff_floats ff_pair_slope(ff_term term, int k, ff_phasor turn) {
    return (float)(2 * M_PI) * (term.at[k + 1] * turn.cos - term.at[k] * turn.sin);
}

FF_INLINED void ff_give_pair_slopes(ff_term term, int k, const ff_model_point *point,
                                    ff_phasor turn, ff_floats factor) {
    ff_give_slope(term, k, point, factor * turn.cos);
    ff_give_slope(term, k + 1, point, factor * turn.sin);
}

typedef struct {
    ff_floats stated;   /* as in ff_slots */
    ff_floats activity; /* the signal's square, plus twice that of its slope over its sharpness */
} ff_white_point;

/* Red noise is a sum of processes: walks, of one state, and oscillators, of two. */
typedef struct {
    float variance, rate; /* the latter is of decay or of angle, a day */
    float damping, ringing, per_ringing;
    float longest_gap; /* in days; after any longer, a walk starts afresh */
} ff_process;

/* Over a gap, a pair of states x moves on as x = transition x + a renewal of this covariance. */
typedef struct {
    ff_floats transition[2][2], renewal[2][2];
} ff_passage;

/* The noise's terms at some values of their parameters. */
typedef struct {
    float white[FF_N_WHITE_TERMS];
    float floor; /* a white variance that is the same at every point */
    bool nights_are_white;
    int n_states;
    /* Bits of the states that a band sees by its loading, or by its tint; and of oscillators. */
    int observed, tinted, ringing;
    ff_process process[FF_MAX_STATES]; /* at its first state */
} ff_noise;

FF_INLINED void ff_give_process(ff_noise *noise, ff_process process) {
    const int state = noise->n_states;
    noise->process[state] = noise->process[state | 1] = process;
    noise->observed |= (process.variance > 0) << state & ~noise->tinted;
    noise->ringing |= (process.ringing > 0) << state;
    noise->n_states += 1 + (process.ringing > 0);
    /* Single precision cannot follow red noise that is far greater than the white. */
    noise->floor += 0x1p-20F * process.variance;
}

#endif
