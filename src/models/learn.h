/* Learns a class's templates from stars of known period, by k-means on the light curves themselves:
 * each star joins the template that fits it best, and each template becomes its stars' stack. */
#ifndef FF_MODELS_LEARN_H
#define FF_MODELS_LEARN_H

#include "foldfit.h"

/* The sampled fit of `stars` at their own periods. It allocates `results`. */
typedef ff_code ff_fit_function(const ff_bank *bank, const ff_curves *stars, ff_results *results,
                                ff_error *error);

/* `stars` have finite magnitudes, positive errors and one period each, and their bands become the
 * bank's. It gets no templates if no star could be fitted; `n_used` counts those that could. */
ff_code ff_learn_class(ff_bank *bank, const char *class_name, const ff_curves *stars,
                       int max_templates, ff_fit_function *fit, int *n_used, ff_error *error);

/* Copies the templates of `more` to the end of `bank`, which is {0} or has the same shape. */
ff_code ff_bank_append(ff_bank *bank, const ff_bank *more, ff_error *error);

#endif
