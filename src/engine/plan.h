/* The inside of a plan, for the engine's own files. */
#ifndef FF_ENGINE_PLAN_H
#define FF_ENGINE_PLAN_H

#include <pthread.h>

#include "core/buffer.h"
#include "engine/engine.h"
#include "engine/refine/refine.h"
#include "engine/search/search.h"

enum { FF_MAX_CLASSES = 1024 };

/* A bank on the plan's device. It must not move while loaded. */
typedef struct {
    ff_templates templates;
    ff_device_bank *device_bank;
} ff_loaded_bank;

/* The buffers of one call in flight, kept for the next. */
typedef struct ff_scratch {
    struct ff_scratch *next;
    ff_buffer band_map, curves, bands, points; /* cleaning */
    ff_buffer found, trials, candidates;       /* executing */
    ff_buffer job_begin, period, hit_begin;    /* one request to the back end */
} ff_scratch;

struct ff_plan {
    ff_settings settings;
    ff_plan_info info;
    int host_threads; /* for the parallel loops of one call */
    const ff_backend *backend;
    ff_device *device;

    ff_bank bank;
    ff_loaded_bank loaded;
    ff_search *search; /* under search = auto */
    int n_bands, n_classes;
    ff_name band_names[FF_MAX_BANDS];
    ff_name *class_names; /* in order of first appearance in the bank */
    int *template_class;  /* [template]: an index into class_names */
    ff_refiner *refiner;  /* NULL with refine = off */

    pthread_mutex_t spare_lock;
    ff_scratch *spare;
};

/* Chooses the back end and opens its device. */
ff_code ff_plan_open_device(ff_plan *plan, ff_placement placement, ff_error *error);

/* `bank` has the plan's bands, or one for all. Unloading is safe after a failure and on zeros. */
ff_code ff_plan_load_bank(const ff_plan *plan, const ff_bank *bank, ff_loaded_bank *loaded,
                          ff_error *error);
void ff_plan_unload_bank(const ff_plan *plan, ff_loaded_bank *loaded);

/* The index among the plan's bands, or -1. */
int ff_plan_find_band(const ff_plan *plan, const ff_name *name);

/* NULL without memory. */
ff_scratch *ff_scratch_take(ff_plan *plan);
void ff_scratch_return(ff_plan *plan, ff_scratch *scratch);

#endif
