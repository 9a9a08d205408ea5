/* Fits surveys over the ranks of an MPI job.
 *
 * Every rank calls ff_cluster_join. Rank 0 then gives the orders, and the others obey them in
 * ff_cluster_follow until rank 0 leaves. An error on any rank is returned on rank 0. */
#ifndef FF_CLUSTER_CLUSTER_H
#define FF_CLUSTER_CLUSTER_H

#include "core/backend.h"
#include "core/settings.h"
#include "io/output.h"

typedef struct {
    const char *const *surveys;
    const char *const *survey_names; /* to record in place of the paths; may be NULL */
    int n_surveys;
    const char *bank_path; /* NULL for the built-in bank */
    ff_settings settings;
    ff_destination destination;
    bool resume;
    const ff_backend *backend; /* of rank 0; NULL for the one that the settings choose */
} ff_request;

/* Starts MPI and returns this process's rank. */
int ff_cluster_join(void);
/* On the other ranks. Returns the code with which rank 0 left. */
ff_code ff_cluster_follow(const ff_backend *backend);
/* The last call on every rank. */
void ff_cluster_leave(ff_code code);

/* Returns FF_STOPPED if a signal or the time limit left rows pending. */
ff_code ff_cluster_fit(const ff_request *request, ff_error *error);
/* Checks the request, times a sample, and prints what the whole run would take. Writes no file. */
ff_code ff_cluster_estimate(const ff_request *request, ff_error *error);

#endif
