/* The fitted model, from the columns of a fits file and its bank alone. */
#include <math.h>

#include "io/plot/star.h"

double ff_solution_phase(const ff_solution *solution, double time) {
    double cycles = (time - solution->epoch) / solution->period, phase = cycles - floor(cycles);
    return phase < 1 ? phase : 0;
}

static double template_at(const ff_bank *bank, int template_index, int band, double phase) {
    int n = bank->n_phases;
    int64_t row = (int64_t)template_index * bank->n_bands + (bank->n_bands > 1 ? band : 0);
    const double *samples = bank->samples + row * n;
    double position = (phase - floor(phase)) * n;
    int before = (int)position;
    double share = position - before;
    return (1 - share) * samples[before % n] + share * samples[(before + 1) % n];
}

double ff_solution_value(const ff_plotted_star *star, const ff_solution *solution, int band,
                         double phase) {
    double shape =
        solution->amplitude * template_at(star->bank, solution->template_index, band, phase);
    double offset = solution->offset[band], flux_offset = solution->flux_offset[band];
    if (!star->is_flux) return offset + shape;
    if (isnan(flux_offset)) return offset + star->flux_unit[band] * shape;
    return flux_offset + pow(10, -0.4 * (offset + shape - star->zero_point));
}

ff_solution ff_solution_levelled(const ff_plotted_star *star, ff_solution candidate) {
    for (int b = 0; b < star->n_bands; b++) {
        candidate.offset[b] = 0;
        candidate.flux_offset[b] = NAN;
        double least_error = star->error_floor * (star->is_flux ? star->flux_unit[b] : 1);
        double sum = 0, total_weight = 0;
        for (int64_t i = star->band_begin[b]; i < star->band_begin[b + 1]; i++) {
            double weight = star->is_weighted ? pow(hypot(star->value_err[i], least_error), -2) : 1;
            if (!isfinite(weight)) continue;
            double phase = ff_solution_phase(&candidate, star->time[i]);
            sum += weight * (star->value[i] - ff_solution_value(star, &candidate, b, phase));
            total_weight += weight;
        }
        candidate.offset[b] = sum / total_weight;
    }
    return candidate;
}
