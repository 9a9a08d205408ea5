/* The figures of `foldfit plot`. */
#ifndef FF_IO_PLOT_PLOT_H
#define FF_IO_PLOT_PLOT_H

#include <stdio.h>

#include "io/fits/selection.h"
#include "io/plot/star.h"

/* The folded curve with its model and residuals, and below it the other candidates. */
ff_code ff_plot_star(FILE *svg, const ff_plotted_star *star, bool with_candidates, ff_error *error);
/* A small folded curve for each of the ranking's rows. */
ff_code ff_plot_sheet(FILE *svg, const ff_fits *fits, ff_star_reader *reader,
                      const ff_ranking *ranking, ff_error *error);
/* Amplitude against period, by class, of the significant fits that pass the selection. `band` may
 * be NULL, for the one that most of them have. */
ff_code ff_plot_diagram(FILE *svg, const ff_selection *selection, const char *band,
                        ff_error *error);

#endif
