#include "engine/decide/verdict.h"

#include "core/bank/bank.h"
#include "core/base/util.h"

/* Types whose periods stand alike to their humps. A kind's index is the feature. */
static const char *const KINDS[] = {" RRab RRc RRd CEP T2CEP DSCT COMPACT ",
                                    " EA ",
                                    " EB ",
                                    " EW ",
                                    " ELL ",
                                    " ROT SINE ",
                                    " REFL ",
                                    " TRANSIT ",
                                    " LPV "};

static double kind_named(const ff_name *name) {
    char word[sizeof name->text + 2];
    snprintf(word, sizeof word, " %s ", name->text);
    for (int kind = 0; kind < FF_COUNT(KINDS); kind++)
        if (strstr(KINDS[kind], word)) return kind;
    return NAN;
}

ff_judge ff_judge_of(const ff_type_model *types, const ff_type_model *periods) {
    ff_judge judge = {types, periods, .constant = -1};
    for (int t = 0; types && t < types->n_types; t++) {
        judge.kinds[t] = kind_named(&types->names[t]);
        if (isnan(judge.kinds[t])) judge.kinds[t] = kind_named(types->families[t]);
    }
    if (types) judge.constant = ff_name_find(types->names, types->n_types, &(ff_name){"CONSTANT"});
    return judge;
}

typedef struct {
    double of[FF_N_MULTIPLES + 1];
} chances;

/* What the settings deny one multiple goes to the other. */
static chances weigh_multiples(const ff_judge *judge, const ff_case *star, double kind) {
    double features[FF_N_INPUTS], learnt = 0, allowed = 0;
    chances own = {{[FF_N_MULTIPLES] = 1}};
    if (star->allowance[FF_ONCE] + star->allowance[FF_TWICE] == 0) return own;
    memcpy(features, star->features, sizeof features);
    features[FF_FEATURE_KIND] = kind;
    ff_type_model_evaluate(judge->periods, features, own.of);
    for (int m = 0; m < FF_N_MULTIPLES; m++)
        learnt += own.of[m], allowed += own.of[m] *= star->allowance[m];
    for (int m = 0; m < FF_N_MULTIPLES; m++)
        own.of[m] *= learnt / allowed;
    return own;
}

/* P(type, multiple), up to a factor. The bank's ranges are knowledge too. */
static void weigh_types(const ff_judge *judge, const ff_case *star, chances *joint) {
    double types[FF_MAX_TYPES];
    chances of_kind[FF_COUNT(KINDS) + 1] = {{{0}}};
    ff_type_model_evaluate(judge->types, star->features, types);
    for (int t = 0; t < judge->types->n_types; t++) {
        double kind = types[t] > FF_NEGLIGIBLE_TYPE_CHANCE ? judge->kinds[t] : NAN,
               most = FF_NO_TEMPLATE_CHANCE;
        chances *own = &of_kind[isnan(kind) ? FF_COUNT(KINDS) : (int)kind];
        if (own->of[FF_N_MULTIPLES] == 0) *own = weigh_multiples(judge, star, kind);
        double prior = t == judge->constant && star->has_signal ? 0 : types[t] + 1e-300;
        for (int m = 0; m < FF_N_MULTIPLES; m++) {
            double fits = star->lacks_template[m] >> t & 1 ? FF_NO_TEMPLATE_CHANCE : 1;
            joint[t].of[m] = prior * own->of[m] * fits;
            most = fmax(most, fits);
        }
        joint[t].of[FF_N_MULTIPLES] = prior * own->of[FF_N_MULTIPLES] * most;
    }
}

ff_verdict ff_decide(const ff_judge *judge, const ff_case *star) {
    chances joint[FF_MAX_TYPES] = {0}, sums = {{0}};
    const int n_types = judge->types ? judge->types->n_types : 1;
    if (judge->types)
        weigh_types(judge, star, joint);
    else
        joint[0] = weigh_multiples(judge, star, NAN);
    ff_verdict verdict = {.multiple = -1};
    double total = 0, *types = verdict.type_probabilities;
    for (int t = 0; t < n_types; t++) {
        for (int m = 0; m <= FF_N_MULTIPLES; m++)
            types[t] += joint[t].of[m], sums.of[m] += joint[t].of[m];
        total += types[t];
        if (types[t] > types[verdict.type]) verdict.type = t;
    }
    for (int t = 0; t < n_types; t++)
        types[t] /= total;
    for (int m = 0; m < FF_N_MULTIPLES; m++)
        if (star->allowance[m] > 0 &&
            (verdict.multiple < 0 || sums.of[m] > sums.of[verdict.multiple]))
            verdict.multiple = m;
    if (verdict.multiple >= 0) {
        verdict.period_probability =
            sums.of[verdict.multiple] / total * (star->is_doubted ? FF_FLAGGED_CHANCE : 1);
        double by_data[FF_N_MULTIPLES];
        for (int m = 0; m < FF_N_MULTIPLES; m++)
            by_data[m] = star->allowance[m] > 0 ? sums.of[m] / star->allowance[m] : 0;
        verdict.other_multiple_probability = by_data[!verdict.multiple] /
                                             (by_data[FF_ONCE] + by_data[FF_TWICE]) *
                                             (1 - sums.of[FF_N_MULTIPLES] / total);
    }
    if (!judge->types) verdict.type = -1;
    return verdict;
}
