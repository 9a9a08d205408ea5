/* Where phase 0 lies and what an amplitude of 1 means, in the banks that foldfit makes. */
#ifndef FF_MODELS_CONVENTION_H
#define FF_MODELS_CONVENTION_H

#include "foldfit.h"

/* Gives each band zero mean, and the band that varies most a range of one magnitude. */
void ff_template_normalise(ff_bank *bank, int template_index);

/* Rotates the template so that phase 0 is the faintest sample of the bands' sum if its class is
 * one of eclipses, and the brightest otherwise. */
void ff_template_align(ff_bank *bank, int template_index);

#endif
