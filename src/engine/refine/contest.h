/* The fits that compete for one curve, and the steps that each curve takes alone. */
#ifndef FF_ENGINE_REFINE_CONTEST_H
#define FF_ENGINE_REFINE_CONTEST_H

#include "engine/refine/volume.h"

/* Every class is tried at the best periods, and at half and twice the very best of them. */
enum { FF_FINAL_PERIODS = 5, FF_FINAL_FAMILIES = 3 };
enum { FF_MAX_FINALISTS = FF_FINAL_PERIODS + 2 * FF_FINAL_FAMILIES };

typedef struct {
    ff_star star;
    ff_fit *fits;
    int n_fits, n_polished;             /* later ones come straight from a scan */
    double finalists[FF_MAX_FINALISTS]; /* frequencies */
    int n_finalists;
} ff_contest;

/* Polishes the zoomed candidates, sets the best one's outliers aside, and lists the finalists. */
void ff_contest_first_round(ff_contest *contest);

/* Polishes the finalists and writes the winner's row. `class_of` is the plan's. */
void ff_contest_final_round(ff_contest *contest, const ff_volume *volume, const int *class_of,
                            ff_results *results, int64_t row);

#endif
