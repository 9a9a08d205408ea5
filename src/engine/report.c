#include "engine/report.h"

#include "core/direct.h"

enum { MIN_PARALLEL_POINTS = 20000 };

/* `slope` is the best candidate's factor on the prepared template, in true units. */
static void report_fit(const ff_plan *plan, const ff_batch *batch, int64_t i,
                       const ff_candidate *best, const ff_direct_sums *sums, double slope,
                       ff_results *results) {
    const ff_templates *templates = &plan->loaded.templates;
    const ff_batch_curve *curve = &batch->curves[i];
    int64_t first = i * results->shape.keep;
    double phase = (best->shift + 0.5) / templates->n_phases;
    double middle = curve->first_time + curve->span / 2;
    results->period[i] = best->period;
    results->epoch[i] = (round(middle / best->period - phase) + phase) * best->period;
    results->template_index[i] = best->template_index;
    results->amplitude[i] = results->candidate_amplitude[first];
    results->chi2[i] = results->candidate_chi2[first];
    results->chi2_flat[i] = curve->chi2_flat;
    results->fvu[i] = results->chi2[i] / curve->chi2_flat;
    const double *mean = templates->mean + (int64_t)best->template_index * batch->n_bands;
    for (int b = 0; b < batch->n_bands; b++) {
        const ff_batch_band *band = &batch->bands[i * batch->n_bands + b];
        if (band->begin == band->end) continue;
        double level = slope * sums->level[b] + results->amplitude[i] * mean[b];
        results->offset[i * batch->n_bands + b] = band->unit * (band->mean - level);
    }
}

static void report_curve(const ff_plan *plan, const ff_batch *batch, int64_t i,
                         const ff_candidate *candidates, ff_results *results) {
    const ff_templates *templates = &plan->loaded.templates;
    const ff_batch_curve *curve = &batch->curves[i];
    int keep = results->shape.keep;
    results->status[i] = curve->status != FF_STATUS_PENDING ? curve->status
                         : candidates->score > 0            ? FF_STATUS_OK
                                                            : FF_STATUS_NO_FIT;
    for (int rank = 0; rank < keep && candidates[rank].score > 0; rank++) {
        const ff_candidate *candidate = &candidates[rank];
        ff_direct_sums sums;
        ff_direct_sum(batch, i, templates, candidate->period, candidate->template_index,
                      candidate->shift, &sums);
        double slope = sums.num / sums.den * sqrt(curve->chi2_flat / curve->total_weight);
        int64_t at = i * keep + rank;
        results->candidate_period[at] = candidate->period;
        results->candidate_template[at] = candidate->template_index;
        results->candidate_shift[at] = candidate->shift;
        results->candidate_amplitude[at] = slope / templates->scale[candidate->template_index];
        results->candidate_chi2[at] = curve->chi2_flat * fmax(0, 1 - candidate->score);
        if (rank == 0) report_fit(plan, batch, i, candidate, &sums, slope, results);
    }
}

void ff_report(const ff_plan *plan, const ff_batch *batch, const ff_candidate *candidates,
               ff_results *results) {
#pragma omp parallel for schedule(guided, 4)                                                       \
    num_threads(plan->host_threads) if (batch->n_points >= MIN_PARALLEL_POINTS)
    for (int64_t i = 0; i < batch->n_curves; i++)
        report_curve(plan, batch, i, candidates + i * results->shape.keep, results);
}
