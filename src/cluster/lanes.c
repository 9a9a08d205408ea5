#include "cluster/lanes.h"

#include <string.h>

#include "core/columns.h"
#include "core/error.h"
#include "core/util.h"

/* Runs the engine. What it gives is in `hits` for a part, and otherwise in `results`. */
static ff_code compute(ff_plan *plan, const ff_curves *curves, ff_message *order, ff_hits *hits,
                       ff_results *results) {
    const ff_unit *unit = &order->unit;
    if (order->kind == FF_MESSAGE_CURVES)
        return ff_plan_run(plan, curves, results, &order->tally, &order->error);
    if (order->kind == FF_MESSAGE_PART)
        return ff_plan_fit_part(plan, curves, unit->part_begin, unit->part_end, FF_N_PARTS, hits,
                                &order->tally, &order->error);
    ff_hits joined = {(int64_t)(order->payload_bytes / sizeof(ff_hit)), (ff_hit *)order->payload};
    return ff_plan_finish(plan, curves, &joined, results, &order->tally, &order->error);
}

/* A run of constant or empty curves must not pass for speed, or the next unit would take hours. */
static double cost_done(const ff_message *order, const ff_results *results) {
    if (order->kind == FF_MESSAGE_FINISH || order->tally.n_jobs == 0) return 0;
    if (order->kind == FF_MESSAGE_PART) return order->unit.cost;
    int64_t n_fitted = 0;
    for (int64_t i = 0; i < results->n_curves; i++)
        n_fitted += results->status[i] == FF_STATUS_OK || results->status[i] == FF_STATUS_NO_FIT;
    return order->unit.cost * (double)n_fitted / (double)results->n_curves;
}

static ff_code replace_payload(ff_message **message, const void *payload, size_t bytes) {
    ff_message *resized = realloc(*message, sizeof *resized + bytes);
    if (!resized) return ff_no_memory(&(*message)->error);
    if (bytes > 0) memcpy(resized->payload, payload, bytes);
    resized->payload_bytes = bytes;
    *message = resized;
    return FF_OK;
}

/* Turns an order into its report, so that a failure can be reported without memory. */
static ff_code carry_out(const ff_job *job, ff_reader *reader, ff_message **message) {
    ff_message *order = *message;
    const ff_unit *unit = &order->unit;
    double start = ff_now();
    FF_TRY(ff_reader_select(reader, job, unit->survey, &order->error));
    FF_TRY(ff_survey_read(reader->survey, unit->begin, unit->end, &reader->rows, &order->error));
    order->read_seconds = ff_now() - start;

    ff_hits hits = {0};
    ff_results results = {0};
    ff_code code = compute(job->plan, &reader->rows.curves, order, &hits, &results);
    order->seconds = ff_now() - start;
    if (code == FF_OK) order->cost_done = cost_done(order, &results);
    if (code != FF_OK)
        ff_wrap(&order->error, "%s, from curve %lld", ff_job_path(job, unit->survey),
                (long long)unit->begin);
    else if (order->kind == FF_MESSAGE_PART)
        code = replace_payload(message, hits.hits, (size_t)hits.n_hits * sizeof(ff_hit));
    else
        code = replace_payload(message, ff_results_block(&results),
                               ff_results_bytes(results.n_curves, results.shape));
    free(hits.hits);
    ff_results_free(&results);
    return code;
}

static void *run_lane(void *argument) {
    ff_lanes *lanes = argument;
    ff_reader reader = {0};
    while (ff_queue_await_message(&lanes->orders, 60)) {
        ff_message *message = ff_queue_pop(&lanes->orders);
        if (!message) continue;
        if (carry_out(lanes->job, &reader, &message) != FF_OK) {
            message->payload_bytes = 0;
            ff_job_blame(lanes->job, &message->error);
        }
        ff_queue_push(&lanes->reports, message);
    }
    ff_reader_free(&reader);
    return NULL;
}

ff_code ff_lanes_start(ff_lanes *lanes, const ff_job *job, ff_error *error) {
    int n_lanes = ff_plan_get_info(job->plan)->device.n_lanes;
    *lanes = (ff_lanes){.job = job, .threads = FF_NEW(pthread_t, n_lanes)};
    ff_queue_init(&lanes->orders);
    ff_queue_init(&lanes->reports);
    if (!lanes->threads) return ff_no_memory(error);
    for (; lanes->n_threads < n_lanes; lanes->n_threads++)
        FF_TRY(ff_thread_start(&lanes->threads[lanes->n_threads], run_lane, lanes, error));
    return FF_OK;
}

void ff_lanes_stop(ff_lanes *lanes) {
    ff_queue_close(&lanes->orders);
    for (int i = 0; i < lanes->n_threads; i++)
        pthread_join(lanes->threads[i], NULL);
    ff_queue_destroy(&lanes->orders);
    ff_queue_destroy(&lanes->reports);
    free(lanes->threads);
}
