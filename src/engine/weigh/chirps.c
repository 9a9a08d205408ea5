#include "engine/weigh/chirps.h"

#include "core/base/error.h"
#include "core/base/util.h"
#include "engine/weigh/evidence.h"

/* Between two trials, the ends of the curve are off by a sixteenth of a cycle at the most. */
#define BEND_STEP 0.5
enum { STEPS_A_CYCLE = 3, MOST_BENDS = 400 };

void ff_add_finalist(ff_finalists *list, const ff_star *star, double cycles, double bend) {
    for (int i = 0; i < list->n; i++)
        if (ff_same_period(list->cycles[i], cycles) && list->bend[i] == (float)bend) return;
    /* The slack lets a trial at the very end of the range through its reciprocals. */
    if (list->n == FF_MAX_FINALISTS || cycles < star->least_cycles * (1 - 1e-12) ||
        cycles > star->most_cycles * (1 + 1e-12))
        return;
    list->bend[list->n] = (float)bend;
    list->cycles[list->n++] = cycles;
}

/* The peak may lie anywhere in the frequencies that the bend sweeps through. */
static void add_bends(ff_tasks *windows, const ff_batch_work *work, int32_t index, double cycles) {
    ff_bend_range range = ff_bend_range_of(work, index, cycles);
    int least = (int)fmax(floor(range.least / BEND_STEP + 0.5), -MOST_BENDS);
    int most = (int)fmin(floor(range.most / BEND_STEP + 0.5), MOST_BENDS);
    for (int k = least; k <= most && most - least > 1; k++) {
        double reach = fabs(k * BEND_STEP) + 0.5;
        ff_periodogram window = {index,
                                 k == most,
                                 FF_OF_VIEW,
                                 1 + (int)(2 * reach * STEPS_A_CYCLE),
                                 cycles - reach,
                                 1.0 / STEPS_A_CYCLE,
                                 .bend = (float)(k * BEND_STEP)};
        ff_tasks_add(windows, &window, sizeof window, sizeof window);
    }
}

ff_code ff_add_chirps(ff_batch_work *work, ff_finalists *lists, ff_error *error) {
    ff_tasks windows = ff_tasks_begin(work, FF_TASK_PERIODOGRAM);
    FF_EACH_STAR (star, i, work) {
        const ff_trials *trials = &work->trials[i];
        for (int p = 0; lists[i].n > 0 && work->series.curves[i].n_points > FF_SPARSE_POINTS &&
                        p < FF_MIN(trials->n_peaks, FF_MOST_BENT_PEAKS);
             p++)
            add_bends(&windows, work, i, trials->peaks[p]);
        if (lists[i].n > 0 && trials->n_peaks == 0)
            add_bends(&windows, work, i, lists[i].cycles[0]);
    }
    FF_TRY(ff_tasks_run(&windows, work, error));
    const ff_periodogram *best = NULL;
    double steady = 0;
    FF_EACH_TASK(ff_periodogram, window, &windows) {
        if (window->bend == 0) steady = window->power;
        if (!best || window->power > best->power) best = window;
        if (!window->label) continue;
        /* The peak may be any of the first two harmonics. */
        for (int h = 1;
             h <= 2 && best->power > (1 + FF_LEAST_BEND_SHARE) * steady + FF_LEAST_BEND_GAIN; h++)
            ff_add_finalist(&lists[best->curve], &work->stars[best->curve], best->cycles / h,
                            best->bend / h);
        best = NULL;
    }
    return FF_OK;
}
