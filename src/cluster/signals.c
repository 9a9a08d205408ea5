#include "cluster/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int caught; /* a handler can reach nothing but a global */

static void note(int signal) {
    caught = signal;
}

static void catch_signal(int signal, int flags) {
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART | flags};
    sigaction(signal, &action, NULL);
}

void ff_signals_catch_warning(void) {
    catch_signal(SIGUSR1, 0);
}

void ff_signals_catch_termination(void) {
    catch_signal(SIGTERM, 0);
    catch_signal(SIGINT, (int)SA_RESETHAND);
}

int ff_signal_caught(void) {
    return caught;
}

bool ff_signal_is_urgent(int signal) {
    return signal == SIGTERM || signal == SIGINT;
}

const char *ff_signal_name(int signal) {
    return signal == SIGTERM ? "SIGTERM" : signal == SIGINT ? "SIGINT" : "SIGUSR1";
}
