/* Progress on stderr: a bar on a terminal, and a line now and then in a log. */
#ifndef FF_CLUSTER_PROGRESS_H
#define FF_CLUSTER_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t n_curves, n_done_before;
    double start_time, next_time;
    bool is_terminal, bar_is_drawn;
} ff_progress;

ff_progress ff_progress_start(int64_t n_curves, int64_t n_done_before);
/* Prints only when it is time to. `n_done` counts from the start, and in fractions of a curve. */
void ff_progress_update(ff_progress *progress, double n_done);
/* Makes room for other text. */
void ff_progress_clear(ff_progress *progress);

/* Quantities as people read them. The text lasts to the end of the calling expression. */
typedef struct {
    char text[32];
} ff_phrase;

ff_phrase ff_duration_phrase(double seconds); /* "0.42 s", "3:07:12" */
ff_phrase ff_amount_phrase(double amount);    /* "12.5", "3.48 G" */

#endif
