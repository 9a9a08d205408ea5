/* Scans, which the back end does for the whole batch, alternate with rounds on the host, in which
 * each curve is alone: so nothing depends on the batch or the threads. */
#include "engine/refine/refine.h"

#include "core/error.h"
#include "core/util.h"
#include "engine/refine/contest.h"
#include "engine/refine/outliers.h"
#include "engine/refine/scan.h"
#include "engine/trials.h"

/* The zoom tries this many frequencies on each side of a candidate, out to 0.5 / span. */
enum { ZOOM_STEPS = 12 };

struct ff_refiner {
    ff_refine_plan plan;
    ff_volume volume;
    int n_groups;
    ff_group *groups; /* one for each class */
};

typedef struct {
    const ff_refiner *refiner;
    const ff_refine_request *request;
    ff_results *results;
    ff_contest *contests; /* [curve]; without fits where there is nothing to refine */
    ff_scan scan;
} refinement;

void ff_refiner_destroy(ff_refiner *refiner) {
    if (!refiner) return;
    for (int i = 0; i < refiner->n_groups; i++)
        ff_group_free(&refiner->groups[i], &refiner->plan);
    free(refiner->groups);
    free(refiner);
}

static ff_code prepare(ff_refiner *refiner, const ff_refine_plan *plan, ff_error *error) {
    refiner->plan = *plan;
    refiner->groups = FF_NEW(ff_group, plan->n_classes);
    if (!refiner->groups) return ff_no_memory(error);
    refiner->n_groups = plan->n_classes;
    for (int i = 0; i < refiner->n_groups; i++)
        FF_TRY(ff_group_load(&refiner->groups[i], plan, i, error));
    return ff_volume_measure(&refiner->volume, plan->templates, error);
}

ff_code ff_refiner_create(ff_refiner **refiner, const ff_refine_plan *plan, ff_error *error) {
    *refiner = FF_NEW(ff_refiner, 1);
    ff_code code = *refiner ? prepare(*refiner, plan, error) : ff_no_memory(error);
    if (code == FF_OK) return FF_OK;
    ff_refiner_destroy(*refiner);
    *refiner = NULL;
    return code;
}

static void set_periods(ff_star *star, const ff_refine_request *request, int64_t row) {
    const ff_settings *settings = star->settings;
    const ff_curves *curves = request->curves;
    if (request->search == FF_SEARCH_GIVEN) {
        const int64_t *offset = curves->period_offset;
        star->given = curves->period + (offset ? offset[row] : 0);
        star->n_given = offset ? offset[row + 1] - offset[row] : curves->n_shared_periods;
        /* Past this, a double cannot hold a phase. */
        star->frequency_max = 0x1p40 / star->span;
        star->frequency_min = 0x1p-40 / star->span;
    } else {
        star->frequency_max = fmin(1 / settings->period_min, 0x1p40 / star->span);
        star->frequency_min = 1 / ff_period_max(settings, star->span);
    }
}

/* A row has no fit until its contest has a winner. */
static void withdraw_fit(ff_results *results, int64_t row) {
    results->status[row] = FF_STATUS_NO_FIT;
    results->template_index[row] = -1;
    results->period[row] = results->epoch[row] = results->amplitude[row] = NAN;
    results->chi2[row] = results->fvu[row] = NAN;
    for (int b = 0; b < results->shape.n_bands; b++)
        results->offset[row * results->shape.n_bands + b] = NAN;
}

static ff_code enter_curves(refinement *work, ff_error *error) {
    const ff_refine_plan *plan = &work->refiner->plan;
    const ff_refine_request *request = work->request;
    int capacity = plan->settings->keep + FF_MAX_FINALISTS * work->refiner->n_groups;
    for (int64_t row = 0; row < request->batch->n_curves; row++) {
        if (work->results->status[row] != FF_STATUS_OK) continue;
        withdraw_fit(work->results, row);
        ff_contest *contest = &work->contests[row];
        contest->star = (ff_star){.templates = plan->templates,
                                  .settings = plan->settings,
                                  .is_flux = request->curves->is_flux,
                                  .has_errors = request->curves->value_err &&
                                                plan->settings->weights == FF_WEIGHTS_ERRORS,
                                  .n_bands = request->batch->n_bands};
        contest->fits = FF_NEW(ff_fit, capacity);
        if (!contest->fits || !ff_star_load(&contest->star, request->batch, request->tempered, row))
            return ff_no_memory(error);
        set_periods(&contest->star, request, row);
    }
    return FF_OK;
}

/* Each peak's best fit enters its curve's contest. */
static ff_code scan_group(refinement *work, const ff_group *group, ff_error *error) {
    ff_scan *scan = &work->scan;
    FF_TRY(ff_scan_run(scan, &work->refiner->plan, group, error));
    for (int64_t row = 0; row < scan->batch.n_curves; row++) {
        ff_contest *contest = &work->contests[row];
        for (int64_t peak = scan->peak_begin[row]; peak < scan->peak_begin[row + 1]; peak++)
            if (scan->best[peak].template_index >= 0)
                contest->fits[contest->n_fits++] = scan->best[peak];
    }
    return FF_OK;
}

static ff_code zoom(refinement *work, ff_error *error) {
    const ff_group whole_bank = {.device_bank = work->refiner->plan.device_bank};
    int keep = work->results->shape.keep;
    for (int first = 0; first < keep; first += FF_MAX_SCAN_PEAKS) {
        for (int64_t row = 0; row < work->scan.batch.n_curves; row++) {
            const ff_contest *contest = &work->contests[row];
            const double *periods = work->results->candidate_period + row * keep;
            ff_scan_start_curve(&work->scan, row);
            for (int i = first; contest->fits && i < FF_MIN(keep, first + FF_MAX_SCAN_PEAKS); i++)
                if (!isnan(periods[i]))
                    ff_scan_add_peak(&work->scan, row, &contest->star, 1 / periods[i],
                                     0.5 / (ZOOM_STEPS * contest->star.span), ZOOM_STEPS);
        }
        FF_TRY(scan_group(work, &whole_bank, error));
    }
    return FF_OK;
}

static ff_code scan_classes(refinement *work, ff_error *error) {
    for (int64_t row = 0; row < work->scan.batch.n_curves; row++) {
        const ff_contest *contest = &work->contests[row];
        ff_scan_start_curve(&work->scan, row);
        for (int i = 0; i < contest->n_finalists; i++)
            ff_scan_add_peak(&work->scan, row, &contest->star, contest->finalists[i], 0, 0);
    }
    for (int i = 0; i < work->refiner->n_groups; i++)
        FF_TRY(scan_group(work, &work->refiner->groups[i], error));
    return FF_OK;
}

static void first_round(refinement *work, int64_t row) {
    ff_star *star = &work->contests[row].star;
    ff_contest_first_round(&work->contests[row]);
    /* A scan cannot leave points out, so it gets the model's values for them. */
    double *values = star->scratch[0];
    for (int64_t i = 0; i < star->n_points; i++)
        values[i] = star->y[i] - (ff_star_keeps(star, i) ? 0 : star->terms[i].residual);
    ff_batch_replace(&work->scan.batch, row, values);
}

static void final_round(refinement *work, int64_t row) {
    ff_contest_final_round(&work->contests[row], &work->refiner->volume,
                           work->refiner->plan.class_of, work->results, row);
}

static ff_code each_curve(refinement *work, void (*round)(refinement *, int64_t), ff_error *error) {
    bool complete = true;
#pragma omp parallel for num_threads(work->request->threads) schedule(dynamic) reduction(&& : complete)
    for (int64_t row = 0; row < work->scan.batch.n_curves; row++) {
        if (work->contests[row].n_fits == 0) continue;
        bool opened = ff_star_open(&work->contests[row].star);
        if (opened) round(work, row);
        ff_star_close(&work->contests[row].star);
        complete = complete && opened;
    }
    return complete ? FF_OK : ff_no_memory(error);
}

static ff_code run_stages(refinement *work, ff_error *error) {
    int max_peaks = FF_MAX(FF_MIN(work->results->shape.keep, FF_MAX_SCAN_PEAKS), 1);
    FF_TRY(ff_scan_create(&work->scan, work->request->tempered, max_peaks + FF_MAX_FINALISTS,
                          ZOOM_STEPS, error));
    FF_TRY(enter_curves(work, error));
    FF_TRY(zoom(work, error));
    FF_TRY(each_curve(work, first_round, error));
    FF_TRY(scan_classes(work, error));
    return each_curve(work, final_round, error);
}

ff_code ff_refine(const ff_refiner *refiner, const ff_refine_request *request, ff_results *results,
                  ff_error *error) {
    int64_t n_curves = request->batch->n_curves;
    refinement work = {refiner, request, results, .contests = FF_NEW(ff_contest, n_curves)};
    if (!work.contests) return ff_no_memory(error);
    ff_code code = run_stages(&work, error);
    for (int64_t row = 0; row < n_curves; row++) {
        ff_star_free(&work.contests[row].star);
        free(work.contests[row].fits);
    }
    free(work.contests);
    ff_scan_free(&work.scan);
    return code;
}
