#include "core/model/parameters.h"

ff_parameter *ff_add_parameter(ff_fit *fit, ff_term_kind kind, ff_parameter parameter) {
    ff_parameter *place = fit->parameters + fit->first[kind + 1];
    memmove(place + 1, place,
            (size_t)(fit->first[FF_N_TERMS] - fit->first[kind + 1]) * sizeof *place);
    for (int later = (int)kind + 1; later <= FF_N_TERMS; later++)
        fit->first[later]++;
    *place = parameter;
    return place;
}

void ff_remove_term(ff_fit *fit, ff_term_kind kind) {
    int n = ff_count(fit, kind), end = fit->first[kind + 1];
    memmove(fit->parameters + end - n, fit->parameters + end,
            (size_t)(fit->first[FF_N_TERMS] - end) * sizeof(ff_parameter));
    for (int later = (int)kind + 1; later <= FF_N_TERMS; later++)
        fit->first[later] = (int16_t)(fit->first[later] - n);
}

void ff_hold_terms(ff_fit *fit, ff_term_kind first, ff_term_kind last) {
    for (int p = fit->first[first]; p < fit->first[last + 1]; p++)
        fit->parameters[p].spread = 0;
}
