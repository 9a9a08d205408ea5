#include "core/base/error.h"
#include "core/base/util.h"
#include "engine/tasks.h"

/* Past this many cycles, a double cannot hold a phase. */
#define MOST_CYCLES 0x1p40

static void set_range(ff_star *star, const ff_batch_work *work, int64_t index) {
    const ff_settings *settings = &work->plan->settings;
    const ff_curves *curves = &work->curves;
    double span = work->batch.curves[index].span, last = INFINITY;
    if (work->search != FF_SEARCH_GIVEN) {
        double frequency = work->search == FF_SEARCH_GRID ? 1 / ff_grid_period_min(settings)
                                                          : work->traits[index].mirror_max;
        star->most_cycles = fmin(MOST_CYCLES, frequency * span);
        star->least_cycles = settings->period_max > 0 ? span / settings->period_max : 1;
        return;
    }
    const int64_t *offset = curves->period_offset;
    star->least_cycles = 1 / MOST_CYCLES, star->most_cycles = MOST_CYCLES;
    star->given = curves->period + (offset ? offset[index] : 0);
    star->n_given = offset ? offset[index + 1] - offset[index] : curves->n_shared_periods;
    for (int64_t j = 0; j < star->n_given && settings->given_periods == FF_GIVEN_BLIND; j++) {
        if (!ff_is_period(star->given[j])) continue;
        star->blind_cycles += fmin(fabs(span / star->given[j] - last), FF_TRIAL_REACH_CYCLES);
        last = span / star->given[j];
    }
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    const ff_plan *plan = work->plan;
    FF_TRY(plan->backend->load_batch(work->resident, &work->batch, error));
    if (!ff_needs_series(work)) return FF_OK;
    const ff_preparation from = {&work->batch, &work->curves,
                                 ff_extras_slice(work->extras, work->first_row), &plan->settings,
                                 .templates = &plan->templates};
    FF_TRY(ff_prepare_series(&work->series, &from, &work->scratch->series, error));
    work->traits = work->scratch->series.traits.data;
    work->stars = FF_RESERVE(&work->scratch->stars, ff_star, work->batch.n_curves);
    if (!work->stars) return ff_no_memory(error);
    work->scratch->n_used_lists = 0;
    for (int64_t i = 0; i < work->batch.n_curves; i++) {
        ff_star *star = &work->stars[i];
        const ff_series_curve *curve = &work->series.curves[i];
        *star = (ff_star){.is_open = curve->n_points > 0, .beyond_rank = -INFINITY};
        /* The points of tiny groups were left out. */
        if (curve->n_points < FF_MIN(curve->n_observed, FF_MAX(plan->settings.min_points, 3)))
            work->batch.curves[i].status = FF_STATUS_TOO_FEW_POINTS, star->is_open = false;
        if (star->is_open) set_range(star, work, i);
    }
    return plan->backend->load_series(work->resident, plan->device_bank, &work->series, error);
}

const ff_stage ff_load_stage = {
    .name = "load",
    .about = "Orders each curve in time, and brings the batch to the device, where it stays",
    .settings = "flux_kind given_periods",
    .run = run};
