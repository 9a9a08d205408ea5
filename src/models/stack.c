#include "models/stack.h"

#include <math.h>

#include "foldfit.h"

/* The seed counts as much as one point with this error, in units of the template's range. */
#define SEED_ERROR 0.1

/* Finer smoothing must gain this much chi2 for each of its widths in a cycle: neighbouring points
 * share systematic errors, which cross-validation alone would take for shape. */
#define DETAIL_COST 0.5

/* The least-squares factor from the seed to the stack, drawn towards 1. */
static double seed_scale(const ff_stack_bin *stack, const double *seed, int n_phases) {
    double num = 1 / (SEED_ERROR * SEED_ERROR), den = num;
    for (int p = 0; p < n_phases; p++) {
        num += stack[p].sum * seed[p];
        den += stack[p].weight * seed[p] * seed[p];
    }
    return num / den;
}

/* Gaussian-weighted means of the residuals, drawn towards 0. Returns chi2, less a constant, of
 * predicting each bin from the others. */
static double smooth(const ff_stack_bin *residuals, int n_phases, double width_bins,
                     double *means) {
    double kernel[FF_MAX_PHASES], misfit = 0;
    int reach = (int)(4 * width_bins);
    for (int d = 1; d <= reach; d++)
        kernel[d] = exp(-d * d / (2 * width_bins * width_bins));
    for (int p = 0; p < n_phases; p++) {
        double sum = 0, weight = 1 / (SEED_ERROR * SEED_ERROR);
        for (int d = 1; d <= reach; d++) {
            const ff_stack_bin *left = &residuals[(p + n_phases - d) % n_phases];
            const ff_stack_bin *right = &residuals[(p + d) % n_phases];
            sum += kernel[d] * (left->sum + right->sum);
            weight += kernel[d] * (left->weight + right->weight);
        }
        double predicted = sum / weight;
        misfit += predicted * (predicted * residuals[p].weight - 2 * residuals[p].sum);
        means[p] = (sum + residuals[p].sum) / (weight + residuals[p].weight);
    }
    return misfit;
}

void ff_stack_smooth(const ff_stack_bin *stack, const double *seed, int n_phases, double *cycle) {
    double scale = seed_scale(stack, seed, n_phases), least_misfit = 0;
    ff_stack_bin residuals[FF_MAX_PHASES];
    for (int p = 0; p < n_phases; p++) {
        cycle[p] = scale * seed[p];
        residuals[p] = (ff_stack_bin){stack[p].weight, stack[p].sum - stack[p].weight * cycle[p]};
    }
    for (int width_bins = n_phases / 8; width_bins >= 2; width_bins /= 2) {
        double means[FF_MAX_PHASES];
        double misfit = smooth(residuals, n_phases, width_bins, means);
        if (misfit >= least_misfit - DETAIL_COST * n_phases / width_bins) continue;
        least_misfit = misfit;
        for (int p = 0; p < n_phases; p++)
            cycle[p] = scale * seed[p] + means[p];
    }
}
