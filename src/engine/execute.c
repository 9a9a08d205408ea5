/* The stages of a batch, in order: clean, choose trials, fit, report, refine. */
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "engine/clean.h"
#include "engine/fit.h"
#include "engine/report.h"

/* One batch on its way through the stages. */
typedef struct {
    ff_plan *plan;
    const ff_curves *curves;
    ff_tally *tally;
    ff_scratch *scratch;
    ff_batch cleaned, tempered; /* the latter only where outliers are handled */
    ff_batch batch;             /* one of those two: what is searched and fitted */
    ff_trials *trials;          /* [curve] */
    ff_candidate *candidates;   /* [curve][keep] */
    double stage_start;
} run;

static run begin_run(ff_plan *plan, const ff_curves *curves, ff_tally *tally) {
    return (run){.plan = plan,
                 .curves = curves,
                 .tally = tally,
                 .scratch = ff_scratch_take(plan),
                 .stage_start = ff_now()};
}

static void end_run(run *self) {
    ff_tempered_free(&self->tempered);
    ff_scratch_return(self->plan, self->scratch);
}

static void end_stage(run *self, ff_stage stage) {
    double now = ff_now();
    self->tally->seconds[stage] += now - self->stage_start;
    self->stage_start = now;
}

static ff_code choose_trials(run *self, ff_error *error) {
    const ff_settings *settings = &self->plan->settings;
    ff_search_choice search = ff_plan_search(self->plan, self->curves->period != NULL);
    if (search == FF_SEARCH_GIVEN && !self->curves->period && self->curves->n_curves > 0)
        return ff_fail(error, FF_BAD_INPUT, "search = given, but the survey has no /period");
    if (search == FF_SEARCH_AUTO)
        FF_TRY(ff_search_run(self->plan->search, &self->batch, &self->scratch->found, self->trials,
                             error));
    else
        ff_trials_choose(settings, search, self->curves, &self->batch, self->trials);
    ff_trials_vet(settings, &self->batch, self->trials, self->tally);
    return FF_OK;
}

static ff_code temper(run *self, ff_error *error) {
    self->batch = self->cleaned;
    if (!self->plan->settings.refine || !self->plan->settings.outliers) return FF_OK;
    FF_TRY(ff_temper(&self->cleaned, self->plan->host_threads, &self->tempered, error));
    self->batch = self->tempered;
    return FF_OK;
}

/* Everything before the fit. */
static ff_code prepare(run *self, int32_t *n_used, ff_error *error) {
    if (!self->scratch) return ff_no_memory(error);
    int64_t n_curves = self->curves->n_curves, n_candidates = n_curves * self->plan->settings.keep;
    self->trials = FF_RESERVE(&self->scratch->trials, ff_trials, n_curves);
    self->candidates = FF_RESERVE(&self->scratch->candidates, ff_candidate, n_candidates);
    if (!self->trials || !self->candidates) return ff_no_memory(error);
    FF_TRY(ff_clean(self->plan, self->curves, self->scratch, &self->cleaned, n_used, self->tally,
                    error));
    FF_TRY(temper(self, error));
    end_stage(self, FF_STAGE_CLEAN);
    FF_TRY(choose_trials(self, error));
    end_stage(self, FF_STAGE_SEARCH);
    return FF_OK;
}

static void end_fit(run *self) {
    int64_t n_jobs = 0;
    for (int64_t i = 0; i < self->batch.n_curves; i++)
        n_jobs += ff_trials_count(&self->trials[i]);
    self->tally->n_jobs += n_jobs;
    self->tally->n_job_templates += n_jobs * self->plan->bank.n_templates;
    end_stage(self, FF_STAGE_FIT);
}

/* Everything after the fit. */
static ff_code conclude(run *self, ff_results *results, ff_error *error) {
    ff_report(self->plan, &self->batch, self->candidates, results);
    end_stage(self, FF_STAGE_REPORT);
    if (!self->plan->refiner) return FF_OK;
    ff_refine_request request = {.curves = self->curves,
                                 .batch = &self->cleaned,
                                 .tempered = &self->batch,
                                 .search = ff_plan_search(self->plan, self->curves->period != NULL),
                                 .threads = self->plan->host_threads};
    FF_TRY(ff_refine(self->plan->refiner, &request, results, error));
    end_stage(self, FF_STAGE_REFINE);
    return FF_OK;
}

static ff_code run_whole(run *self, ff_results *results, ff_error *error) {
    ff_plan *plan = self->plan;
    FF_TRY(ff_results_alloc(results, self->curves->n_curves, ff_plan_shape(plan), error));
    FF_TRY(prepare(self, results->n_points, error));
    FF_TRY(ff_fit_candidates(plan, &plan->loaded, &self->batch, self->trials, plan->settings.keep,
                             self->candidates, error));
    end_fit(self);
    return conclude(self, results, error);
}

ff_code ff_plan_run(ff_plan *plan, const ff_curves *curves, ff_results *results, ff_tally *tally,
                    ff_error *error) {
    run self = begin_run(plan, curves, tally);
    ff_code code = run_whole(&self, results, error);
    end_run(&self);
    if (code != FF_OK) ff_results_free(results);
    return code;
}

ff_code ff_plan_execute(ff_plan *plan, const ff_curves *curves, ff_results *results,
                        ff_error *error) {
    ff_tally tally = {0};
    return ff_plan_run(plan, curves, results, &tally, error);
}

static ff_code run_part(run *self, int part_begin, int part_end, int n_parts, ff_hits *hits,
                        ff_error *error) {
    int32_t n_used;
    if (self->curves->n_curves != 1 || part_begin < 0 || part_begin > part_end ||
        part_end > n_parts || n_parts < 1)
        return ff_fail(error, FF_FAILED, "parts %d to %d of %d are not of one curve", part_begin,
                       part_end, n_parts);
    FF_TRY(prepare(self, &n_used, error));
    int64_t n_trials = self->trials->end;
    self->trials->begin = n_trials * part_begin / n_parts;
    self->trials->end = n_trials * part_end / n_parts;
    FF_TRY(ff_fit_contenders(self->plan, &self->batch, self->trials, hits, error));
    end_fit(self);
    return FF_OK;
}

ff_code ff_plan_fit_part(ff_plan *plan, const ff_curves *curve, int part_begin, int part_end,
                         int n_parts, ff_hits *hits, ff_tally *tally, ff_error *error) {
    ff_tally own = {0};
    *hits = (ff_hits){0};
    run self = begin_run(plan, curve, &own);
    ff_code code = run_part(&self, part_begin, part_end, n_parts, hits, error);
    end_run(&self);
    memset(own.warnings, 0, sizeof own.warnings);
    ff_tally_add(tally, &own);
    return code;
}

static ff_code run_finish(run *self, ff_hits *hits, ff_results *results, ff_error *error) {
    FF_TRY(ff_results_alloc(results, 1, ff_plan_shape(self->plan), error));
    if (self->curves->n_curves != 1)
        return ff_fail(error, FF_FAILED, "parts are finished one curve at a time");
    FF_TRY(prepare(self, results->n_points, error));
    ff_select_candidates(hits->hits, hits->n_hits, self->trials, self->batch.curves->span,
                         self->plan->settings.keep, self->candidates);
    return conclude(self, results, error);
}

ff_code ff_plan_finish(ff_plan *plan, const ff_curves *curve, ff_hits *hits, ff_results *results,
                       ff_tally *tally, ff_error *error) {
    run self = begin_run(plan, curve, tally);
    ff_code code = run_finish(&self, hits, results, error);
    end_run(&self);
    if (code != FF_OK) ff_results_free(results);
    return code;
}
