/* Running the sampled fit on the back end that a test program is given. */
#ifndef FF_TESTS_FITTING_H
#define FF_TESTS_FITTING_H

#include "engine/engine.h"
#include "support/check.h"

/* Returns 0, or the status with which main should exit: EXIT_SKIPPED without a usable GPU. */
int choose_backend(int argc, char **argv);
bool testing_cpu(void);

/* Those of configs/sampled.ini, with one thread of the chosen back end. */
ff_settings sampled_settings(void);
void set(ff_settings *settings, const char *name, const char *value);
/* Sets the CPU's `index`th instruction set, cycling through those that this processor has. */
void set_instruction_set(ff_settings *settings, int index);

ff_plan *make_plan(const ff_bank *bank, const ff_settings *settings, const ff_curves *curves);
ff_results execute(ff_plan *plan, const ff_curves *curves);
/* Plans, executes and destroys. */
ff_results fit_curves(const ff_bank *bank, const ff_settings *settings, const ff_curves *curves);

/* Every column of `n_rows` rows has the same bits. */
void assert_same_rows(const ff_results *a, int64_t a_row, const ff_results *b, int64_t b_row,
                      int64_t n_rows);

#endif
