/* A rank's worker threads. Each lane reads its own unit and calls the engine, so one lane's reading
 * and cleaning overlap with another's kernels. */
#ifndef FF_CLUSTER_LANES_H
#define FF_CLUSTER_LANES_H

#include "cluster/job.h"

typedef struct {
    const ff_job *job;
    ff_queue orders, reports;
    pthread_t *threads;
    int n_threads;
} ff_lanes;

/* Stop the lanes even if this fails. */
ff_code ff_lanes_start(ff_lanes *lanes, const ff_job *job, ff_error *error);
void ff_lanes_stop(ff_lanes *lanes);

#endif
