/* Every use of MPI. Only a rank's main thread calls these, and they sleep while they wait, because
 * MPI's own blocking calls keep a core busy. */
#ifndef FF_CLUSTER_RANKS_H
#define FF_CLUSTER_RANKS_H

#include "cluster/message.h"

typedef struct {
    int rank, size;
    int local_rank, local_size; /* among the ranks of this node */
} ff_ranks;

/* Returns this process's rank. */
int ff_ranks_start(void);
void ff_ranks_stop(void);
int ff_ranks_own(void);

/* How long to sleep between polls: a small share of the time already spent idle. */
double ff_poll_pause(double idle_seconds);

/* ---- Collective: every rank makes the same calls in the same order. */

ff_ranks ff_ranks_locate(void);
/* From rank 0. */
void ff_ranks_broadcast(void *data, size_t bytes);
/* Into `all` on rank 0, in the order of the ranks. */
void ff_ranks_gather(const void *own, size_t bytes, void *all);
/* FF_OK if every rank's code is; otherwise all get the error of the lowest rank that failed. */
ff_code ff_ranks_agree(ff_code code, ff_error *error);

/* ---- Orders go from rank 0 to every rank, itself included, and reports come back. */

typedef enum { FF_ORDERS, FF_REPORTS } ff_channel;

/* The messages that this rank is still sending. Starts as {0}. */
typedef struct {
    struct ff_sending *first;
} ff_post;

/* Returns at once, and frees the message when it has gone. */
void ff_post_send(ff_post *post, ff_channel channel, int rank, ff_message *message);
/* Moves the sending on. True while some is left. */
bool ff_post_advance(ff_post *post);
/* Waits until all has gone. */
void ff_post_flush(ff_post *post);
/* NULL if nothing has arrived. */
ff_message *ff_post_receive(ff_channel channel, int *sender);

/* Where the ranks cannot even exchange a message, there is no orderly way out. */
_Noreturn void ff_ranks_abort(const char *cause);

#endif
