/* What the stages have found out about one curve. The fits lie in the batch's lists of tasks. */
#ifndef FF_ENGINE_STAR_H
#define FF_ENGINE_STAR_H

#include "core/model/terms.h"
#include "core/tables/columns.h"
#include "core/tasks/tasks.h"

/* A fitted model in which something repeats. */
typedef struct {
    const ff_fit *fit;
    double log_evidence; /* with the priors of its period, amplitude and template */
    double log_usual;    /* how usual it is for its class; no part of the odds against the null */
    double log_false_alarms;
} ff_periodic;

static inline double ff_rank_of(const ff_periodic *model) {
    return model->log_evidence + model->log_usual;
}

static inline double ff_cycles_of(const ff_fit *fit) {
    return FF_OF(fit, EPHEMERIS, FF_CYCLES).value;
}

/* The period is either the hump, the time from one minimum to the next, or twice that. */
enum { FF_ONCE, FF_TWICE, FF_N_MULTIPLES };

/* The star at one of the two. */
typedef struct {
    const ff_match *match; /* NULL if the period cannot be this */
    double view_rms;       /* of the values that were matched, in the curve's scale */
    ff_periodic shape;     /* its best template, with the star's own shape about that */
    const ff_fit *eclipses;
} ff_multiple;

/* What prewhitening has added to a model's modes. */
typedef struct {
    float log_false_alarms;
    bool is_independent; /* or else a harmonic, a combination, an alias or a side peak */
} ff_mode_note;

enum { FF_MAX_PERIODIC = 48, FF_MAX_PREWHITENED = 140, FF_HOST_HARMONICS = 6 };

typedef struct ff_star {
    bool is_open;  /* later stages may still fit it */
    bool is_quiet; /* it left early */
    /* The frequencies that a period may have, in cycles a span. Given periods that were chosen
     * blindly cover so many. */
    double least_cycles, most_cycles, blind_cycles;
    const double *given;
    int64_t n_given;

    /* noise, events, rotation */
    const ff_fit *noise; /* the best model of noise alone */
    const ff_fit *event; /* that with the best event, or NULL */
    double event_log_odds;
    const ff_fit *rotation; /* NULL unless it beats the noise and every strict period */
    double rotation_log_odds;
    const ff_fit *null; /* the best of those three: what a strict period must beat */
    ff_view_sums view;  /* the last */

    /* candidates, deepen, aliases */
    int n_periodic;
    ff_periodic periodic[FF_MAX_PERIODIC];
    bool has_mirror;    /* about an even cadence, that neither the times nor the priors rule out */
    double beyond_rank; /* the best at any period below the range searched */

    float host_log_false_alarms; /* of the period that a transit has displaced */

    /* shape, eclipses */
    ff_periodic best;
    bool wanders; /* the period is the rotation's */
    ff_multiple multiples[FF_N_MULTIPLES];
    const ff_fit *alternating; /* the hump's shape, with odd cycles free to differ from even */

    /* modes */
    const ff_fit *full; /* the better multiple, with a bend, modes and modulation; or NULL */
    int full_multiple;
    ff_mode_note *modes;
    double fastest_mode; /* that is sought, in cycles a day */
    double modulation_log_odds, mode_log_odds, wander;
    double overtone_excess, overtone_size; /* at the period ratio of double-mode RR Lyrae stars */

    /* decide */
    const ff_multiple *chosen; /* NULL unless the star was described */
    int class_index;           /* of its type's family there, or -1 */
    const ff_periodic *runner_up;
} ff_star;

/* The rise in ln(likelihood) from the null model's. */
static inline double ff_gain_of(const ff_star *star, const ff_fit *fit) {
    return fit->result.log_likelihood - star->null->result.log_likelihood;
}

static inline bool ff_is_significant(const ff_star *star) {
    return star->best.fit && star->best.log_false_alarms < log(FF_SIGNIFICANT);
}

static inline bool ff_is_described(const ff_star *star) {
    return star->multiples[FF_ONCE].match || star->multiples[FF_TWICE].match;
}

/* The fit at the row's period, or NULL if no period was fitted. */
static inline const ff_fit *ff_chosen_fit(const ff_star *star) {
    return star->chosen ? star->chosen->shape.fit : star->wanders ? NULL : star->best.fit;
}

/* The model that measures the event: for a significant star, its fullest. */
static inline const ff_fit *ff_event_fit(const ff_star *star) {
    return !ff_is_significant(star) ? star->event : star->full ? star->full : star->best.fit;
}

/* What a period leaves little of was one of its own eclipses. */
static inline bool ff_has_event(const ff_star *star) {
    const ff_fit *fit = ff_event_fit(star);
    return star->event && star->event_log_odds > FF_EVENT_LOG_ODDS &&
           ff_count(fit, FF_TERM_EVENT) &&
           FF_OF(fit, EVENT, FF_SIZE).value / FF_OF(star->event, EVENT, FF_SIZE).value >
               FF_LEAST_EVENT_LEFT;
}

#endif
