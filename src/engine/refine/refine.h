/* From a curve's candidates to its reported fit and catalogue columns. See docs/refinement.md. */
#ifndef FF_ENGINE_REFINE_REFINE_H
#define FF_ENGINE_REFINE_REFINE_H

#include "core/backend.h"
#include "core/settings.h"

/* A copy of `batch` with its wildest values pulled in, for the search and the sampled fit. It
 * shares the times and weights of `batch`, and owns the rest. */
ff_code ff_temper(const ff_batch *batch, int threads, ff_batch *tempered, ff_error *error);
void ff_tempered_free(ff_batch *tempered);

/* The parts of a plan that refinement uses. They must outlive the refiner. */
typedef struct {
    const ff_settings *settings;
    const ff_backend *backend;
    ff_device *device;
    const ff_templates *templates;
    const ff_device_bank *device_bank;
    int n_classes;
    const int *class_of; /* [template] */
} ff_refine_plan;

typedef struct ff_refiner ff_refiner;

ff_code ff_refiner_create(ff_refiner **refiner, const ff_refine_plan *plan, ff_error *error);
void ff_refiner_destroy(ff_refiner *refiner);

typedef struct {
    const ff_curves *curves;  /* as observed */
    const ff_batch *batch;    /* cleaned */
    const ff_batch *tempered; /* what gave the candidates; `batch` itself with outliers off */
    ff_search_choice search;  /* where the trial periods came from */
    int threads;
} ff_refine_request;

/* Reads the candidates of every row whose status is ok, and writes the rest of that row. Any
 * number of threads may use one refiner at once. */
ff_code ff_refine(const ff_refiner *refiner, const ff_refine_request *request, ff_results *results,
                  ff_error *error);

#endif
