/* A sheet of a bank's templates. */
#ifndef FF_IO_TEMPLATES_BANK_PLOT_H
#define FF_IO_TEMPLATES_BANK_PLOT_H

#include "io/output.h"

/* One panel for each of `templates`, with a line a band. */
ff_code ff_bank_plot(const ff_bank *bank, const int *templates, int n_templates,
                     const ff_destination *destination, ff_error *error);

#endif
