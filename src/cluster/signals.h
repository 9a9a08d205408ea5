/* The signals that ask a run to stop. Handlers only make a note, which the ranks poll. */
#ifndef FF_CLUSTER_SIGNALS_H
#define FF_CLUSTER_SIGNALS_H

#include <stdbool.h>

/* SIGUSR1. It is caught from the very start, since a batch script may send it at any time. */
void ff_signals_catch_warning(void);
/* SIGTERM and SIGINT, once there are rows to save. A second SIGINT ends the process. */
void ff_signals_catch_termination(void);

/* The last one caught, or 0. */
int ff_signal_caught(void);
/* Whether this signal means that the process is about to be killed. */
bool ff_signal_is_urgent(int signal);
const char *ff_signal_name(int signal);

#endif
