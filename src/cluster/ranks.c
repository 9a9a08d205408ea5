#include "cluster/ranks.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "core/util.h"

/* Open MPI never frees much of what it allocates. So LeakSanitizer looks away while it starts, and
 * makes its one check before Open MPI drops its pointers. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define UNDER_ASAN(call) call
/* These two leak later, as the ranks first reach each other. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:pmix_hash_fetch\nleak:mca_btl_tcp_proc_insert\n";
}
/* Ranks would otherwise list those on stderr. */
__attribute__((visibility("default"))) const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#else
#define UNDER_ASAN(call) (void)0
#endif

struct ff_sending {
    struct ff_sending *next;
    MPI_Request request;
    ff_message *message;
};

int ff_ranks_start(void) {
    /* Without a launcher, Open MPI would start a daemon of its own, for which it needs ssh. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    int provided;
    UNDER_ASAN(__lsan_disable());
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    UNDER_ASAN(__lsan_enable());
    if (provided < MPI_THREAD_FUNNELED) ff_ranks_abort("this MPI library allows no threads");
    return ff_ranks_own();
}

void ff_ranks_stop(void) {
    UNDER_ASAN(__lsan_do_leak_check());
    MPI_Finalize();
}

int ff_ranks_own(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void ff_ranks_abort(const char *cause) {
    fprintf(stderr, "foldfit: rank %d: %s\n", ff_ranks_own(), cause);
    MPI_Abort(MPI_COMM_WORLD, FF_FAILED);
    _exit(FF_FAILED);
}

double ff_poll_pause(double idle_seconds) {
    return FF_MIN(FF_MAX(idle_seconds / 8, 100e-6), 5e-3);
}

static void await_request(MPI_Request *request) {
    double start = ff_now();
    for (int done;; usleep((useconds_t)(1e6 * ff_poll_pause(ff_now() - start)))) {
        MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
        if (done) break;
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

ff_ranks ff_ranks_locate(void) {
    ff_ranks ranks = {.rank = ff_ranks_own()};
    MPI_Comm node;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, ranks.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &ranks.local_rank);
    MPI_Comm_size(node, &ranks.local_size);
    MPI_Comm_free(&node);
    return ranks;
}

void ff_ranks_broadcast(void *data, size_t bytes) {
    const size_t piece = 1 << 30; /* MPI counts in int */
    for (size_t sent = 0; sent < bytes; sent += piece) {
        MPI_Request request;
        MPI_Ibcast((char *)data + sent, (int)FF_MIN(piece, bytes - sent), MPI_BYTE, 0,
                   MPI_COMM_WORLD, &request);
        await_request(&request);
    }
}

void ff_ranks_gather(const void *own, size_t bytes, void *all) {
    MPI_Request request;
    MPI_Igather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    await_request(&request);
}

ff_code ff_ranks_agree(ff_code code, ff_error *error) {
    int own = code == FF_OK ? INT_MAX : ff_ranks_own(), first_failed;
    MPI_Request request;
    MPI_Iallreduce(&own, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    await_request(&request);
    if (first_failed == INT_MAX) return FF_OK;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, first_failed, MPI_COMM_WORLD);
    return error->code;
}

void ff_post_send(ff_post *post, ff_channel channel, int rank, ff_message *message) {
    size_t bytes = sizeof *message + message->payload_bytes;
    if (bytes > INT_MAX) ff_ranks_abort("a message is over 2 GiB long");
    struct ff_sending *sending = malloc(sizeof *sending);
    if (!sending) ff_ranks_abort("out of memory for a message");
    *sending = (struct ff_sending){.next = post->first, .message = message};
    post->first = sending;
    MPI_Isend(message, (int)bytes, MPI_BYTE, rank, channel, MPI_COMM_WORLD, &sending->request);
}

bool ff_post_advance(ff_post *post) {
    for (struct ff_sending **link = &post->first; *link;) {
        struct ff_sending *sending = *link;
        int done;
        MPI_Test(&sending->request, &done, MPI_STATUS_IGNORE);
        if (!done) {
            link = &sending->next;
            continue;
        }
        *link = sending->next;
        free(sending->message);
        free(sending);
    }
    return post->first != NULL;
}

void ff_post_flush(ff_post *post) {
    for (double start = ff_now(); ff_post_advance(post);)
        usleep((useconds_t)(1e6 * ff_poll_pause(ff_now() - start)));
}

ff_message *ff_post_receive(ff_channel channel, int *sender) {
    MPI_Status status;
    int arrived = 0, bytes;
    /* Open MPI looks at the network after a probe has failed, so it takes a second to see news. */
    for (int probe = 0; probe < 2 && !arrived; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, channel, MPI_COMM_WORLD, &arrived, &status);
    if (!arrived) return NULL;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    ff_message *message = malloc((size_t)bytes);
    if (!message) ff_ranks_abort("out of memory for a message");
    *sender = status.MPI_SOURCE;
    MPI_Recv(message, bytes, MPI_BYTE, *sender, channel, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
}
