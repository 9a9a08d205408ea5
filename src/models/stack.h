/* Folded points of many stars, stacked into one band of a template. */
#ifndef FF_MODELS_STACK_H
#define FF_MODELS_STACK_H

/* The points in one phase bin: the sums of their weights, and of weight times value. */
typedef struct {
    double weight, sum;
} ff_stack_bin;

/* The seed, rescaled to the stack, plus the smoothed difference between the two. Cross-validation
 * chooses the smoothing, so many points give their own shape and few leave the seed's. The seed
 * has zero mean. */
void ff_stack_smooth(const ff_stack_bin *stack, const double *seed, int n_phases, double *cycle);

#endif
