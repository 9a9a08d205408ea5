/* Photometric filters, known by the names that surveys give them. */
#ifndef FF_MODELS_FILTERS_H
#define FF_MODELS_FILTERS_H

#include "foldfit.h"

/* Mid-optical: where the models are evaluated for an unknown band, and for "*". */
#define FF_NEUTRAL_WAVELENGTH_NM 600.0

/* The effective wavelength of a band such as "g", "zg", "lsst_g", "Gaia G" or "CV". */
double ff_filter_wavelength_nm(const char *band_name);

/* If any of the bands is unknown, writes a note for the user that lists them, and returns true. */
bool ff_filter_note(const ff_name *band_names, int n_bands, char *note, size_t size);

#endif
