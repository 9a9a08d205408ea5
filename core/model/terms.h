/* A model's terms, applied to a point in turn. */
#ifndef FF_CORE_MODEL_TERMS_H
#define FF_CORE_MODEL_TERMS_H

#include "term_files.h" /* all of terms/, as the build finds them */

/* The parameters as the terms read them. */
typedef struct {
    const ff_fit *fit;
    int present; /* a bit for each kind */
    float *at;
    int16_t *column;
} ff_terms;

FF_SHARED int ff_present_terms(const ff_fit *fit) {
    int present = 0;
    for (int kind = 0; kind < FF_N_TERMS; kind++)
        present |= (fit->first[kind] < fit->first[kind + 1]) << kind;
    return present;
}

FF_INLINED ff_term ff_term_of(const ff_terms *terms, ff_term_kind kind) {
    int first = terms->fit->first[kind];
    ff_term term = {terms->fit->first[kind + 1] - first, terms->at + first,
                    terms->fit->parameters + first, terms->column + first};
    return term;
}

#define FF_CALL_TERM(NAME, function)                                                               \
    if (terms->present >> FF_TERM_##NAME & 1) function(ff_term_of(terms, FF_TERM_##NAME), point);
#define FF_APPLY_TERM(NAME, name) FF_CALL_TERM(NAME, ff_##name##_term)
#define FF_APPLY_SLOPES(NAME, name) FF_CALL_TERM(NAME, ff_##name##_slopes)

typedef struct {
    ff_floats offset, signal, slope, phase;
} ff_mean;

/* Over the exposure. The point has its times, band, level and columns. */
FF_INLINED ff_mean ff_mean_at(const ff_terms *terms, ff_model_point *point) {
    const int n_moments = terms->fit->n_moments;
    const ff_floats time = FF_CONVERT(ff_floats, *(const ff_doubles *)point->exact_time);
    ff_mean mean = {FF_ZERO, FF_ZERO, FF_ZERO, FF_ZERO};
    point->share = 1 / (float)n_moments;
    FF_NEVER_UNROLL
    for (int moment = 0; moment < n_moments; moment++) {
        point->lapse = point->curve->exposure * (((float)moment + 0.5F) * point->share - 0.5F);
        point->time = time + point->lapse;
        point->is_first_moment = moment == 0;
        point->phase = point->offset = point->shape = point->slope = FF_ZERO;
        point->scale = FF_ONE;
        FF_FRAME_TERMS(FF_APPLY_TERM)
        FF_MEAN_TERMS(FF_APPLY_TERM)
        if (point->columns) {
            FF_FRAME_TERMS(FF_APPLY_SLOPES)
        }
        if (moment == n_moments / 2) mean.phase = point->phase;
        mean.offset += point->share * point->offset;
        mean.signal += point->share * point->scale * point->shape;
        mean.slope += point->share * point->scale * point->slope;
    }
    return mean;
}

/* The parameter `nudged`, if there is one, is raised by the share `nudge`. */
FF_ROUTINE void ff_describe_noise(const ff_terms *terms, int nudged, float nudge,
                                  bool nights_are_white, ff_noise *__restrict__ noise) {
    const int16_t *first = terms->fit->first + FF_FIRST_NOISE_TERM;
    float at[FF_MAX_NOISE_PARAMETERS] = {0};
    for (int p = *first; p < terms->fit->first[FF_N_TERMS]; p++)
        at[p - *first] = terms->at[p] * (p == nudged ? 1 + nudge : 1);
    noise->n_states = noise->observed = noise->tinted = noise->ringing = 0;
    noise->floor = 1e-12F, noise->nights_are_white = nights_are_white;
    for (int k = 0; k < FF_N_WHITE_TERMS; k++)
        noise->white[k] = first[k] < first[k + 1] ? at[first[k] - *first] : 0;
#define FF_DESCRIBE_RED(NAME, name)                                                                \
    if (terms->present >> FF_TERM_##NAME & 1) {                                                    \
        ff_term term = ff_term_of(terms, FF_TERM_##NAME);                                          \
        term.at = at + (terms->fit->first[FF_TERM_##NAME] - *first);                               \
        ff_##name##_term(term, noise);                                                             \
    }
    FF_RED_TERMS(FF_DESCRIBE_RED)
    while (noise->n_states < FF_MAX_STATES) /* spare states stay at zero */
        ff_give_walk(noise, 0, 1);
}

FF_INLINED ff_floats ff_white_at(const ff_noise *noise, ff_floats stated, ff_floats activity) {
    const ff_white_point point = {stated, activity};
    ff_floats white = ff_floats_of(noise->floor);
#define FF_ADD_WHITE(NAME, name)                                                                   \
    white += ff_##name##_term(noise->white[FF_TERM_##NAME - FF_FIRST_NOISE_TERM], point);
    FF_WHITE_TERMS(FF_ADD_WHITE)
    return white;
}

#endif
