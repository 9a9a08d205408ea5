/* One row of a fits file with its curve: all that a figure of a star needs. */
#ifndef FF_IO_PLOT_STAR_H
#define FF_IO_PLOT_STAR_H

#include "io/fits_reader.h"
#include "io/survey.h"

/* A template laid on a star's times. */
typedef struct {
    double period, epoch, amplitude, chi2;
    int template_index;
    double offset[FF_MAX_BANDS];      /* NaN for a band not used */
    double flux_offset[FF_MAX_BANDS]; /* NaN unless fluxes were refined */
} ff_solution;

typedef struct {
    const ff_bank *bank;
    const ff_name *band_names;
    int n_bands;
    char id[FF_MAX_TEXT_BYTES + 2];
    ff_name time_system;
    ff_solution fit, candidates[FF_MAX_KEEP]; /* the candidates have no offsets */
    int n_candidates, n_used, n_outliers;
    double period_err, chi2_flat, false_alarm;

    bool is_flux, is_weighted;
    double zero_point, error_floor;
    double flux_unit[FF_MAX_BANDS]; /* the change of flux for a magnitude, in the linear model */
    double span;
    /* The points of the bands that were used, band after band. */
    int64_t band_begin[FF_MAX_BANDS + 1];
    double *time, *value, *value_err; /* value_err is 0 where the survey has none */
} ff_plotted_star;

/* Finds rows' curves in the surveys. */
typedef struct ff_star_reader ff_star_reader;

/* With no `surveys`, takes the paths that the fits file records. */
ff_code ff_star_reader_open(ff_star_reader **reader, ff_fits *fits, const char *const *surveys,
                            int n_surveys, ff_error *error);
/* The star is valid until the next call. Refuses a row without a fit. */
ff_code ff_star_reader_load(ff_star_reader *reader, int64_t row, const ff_plotted_star **star,
                            ff_error *error);
void ff_star_reader_close(ff_star_reader *reader);

/* The model in one band at any phase, in the survey's units. */
double ff_solution_value(const ff_plotted_star *star, const ff_solution *solution, int band,
                         double phase);
/* In [0, 1). */
double ff_solution_phase(const ff_solution *solution, double time);
/* A candidate with the offsets that suit the star's points. */
ff_solution ff_solution_levelled(const ff_plotted_star *star, ff_solution candidate);

#endif
