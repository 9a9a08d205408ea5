/* What a term needs to join a model: the curve, and parameters with priors, limits and starts. */
#ifndef FF_CORE_MODEL_PARAMETERS_H
#define FF_CORE_MODEL_PARAMETERS_H

#include "core/bank/outline.h"
#include "core/base/util.h"
#include "core/model/fit.h"
#include "core/model/traits.h"
#include "core/tables/settings.h"

/* The curve that a model is for. */
typedef struct {
    int32_t index;
    const ff_series_curve *curve;
    const ff_traits *traits;
    const ff_settings *settings;
    const ff_templates *templates;
} ff_subject;

/* A template laid on a curve. */
typedef struct {
    int template_index;
    double phase, cycles; /* at the middle, and in a span */
    double bend;
    double amplitude; /* of the prepared template, in the curve's scale */
} ff_placing;

/* Spreads that stand for flat priors. The second gives a density of 1 a cycle. */
#define FF_WIDE_SPREAD 100.0
#define FF_CYCLE_SPREAD 0.39894228

static inline ff_parameter ff_normal(double value, double spread) {
    return (ff_parameter){value, value, -INFINITY, INFINITY, (float)spread, .reach = INFINITY};
}

static inline ff_parameter ff_within(ff_parameter parameter, double low, double high,
                                     double reach) {
    parameter.low = low, parameter.high = high, parameter.reach = (float)reach;
    return parameter;
}

/* A parameter of the noise, which may change by a factor of exp(reach) in a step. */
static inline ff_parameter ff_positive(double value, double low, double high, double reach) {
    return ff_within(ff_normal(ff_clamp(value, low, high), low < high), low, high, reach);
}

static inline ff_parameter ff_noise_variance(double value) {
    return ff_positive(value, 1e-10, 1e9, 2.5);
}

static inline ff_parameter ff_frequency(double cycles, bool is_free) {
    return ff_within(ff_normal(cycles, is_free * FF_CYCLE_SPREAD), -INFINITY, INFINITY, 0.25);
}

/* Appends a parameter to a term. Earlier pointers to parameters no longer hold. */
ff_parameter *ff_add_parameter(ff_fit *fit, ff_term_kind kind, ff_parameter parameter);
void ff_remove_term(ff_fit *fit, ff_term_kind kind);
/* Holds the parameters of the terms from `first` to `last`. */
void ff_hold_terms(ff_fit *fit, ff_term_kind first, ff_term_kind last);

#endif
