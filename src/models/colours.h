/* Gives imported templates the bands and the colours that their tables lack. */
#ifndef FF_MODELS_COLOURS_H
#define FF_MODELS_COLOURS_H

#include "foldfit.h"

/* A band whose samples are NaN takes the shape of the template's band nearest in wavelength, scaled
 * as in the built-in templates of its class, if there are any. `n_filled` counts such bands. With
 * `rescale`, all bands get the built-in amplitude ratios, and the class must have them. */
ff_code ff_bank_complete_colours(ff_bank *bank, bool rescale, int *n_filled, ff_error *error);

#endif
