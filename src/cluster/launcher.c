#include "cluster/launcher.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/util.h"

static int number(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static bool has_terminal(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

/* After `srun --pty bash`, a command inherits the variables of a step whose other tasks do not run
 * it. That shell gives it a process group of its own. The tasks of a further srun inherit
 * SLURM_PTY_PORT too, but no terminal; and MPICH's mpirun sets MPI_LOCALNRANKS. */
static bool is_typed_in_a_step(void) {
    if (!getenv("SLURM_PTY_PORT") || getenv("MPI_LOCALNRANKS")) return false;
    pid_t task = number("SLURM_TASK_PID");
    return task <= 0 || (getpgid(task) != getpgrp() && has_terminal());
}

ff_launcher ff_launcher_find(void) {
    /* An mpirun within a Slurm job comes first, since its ranks inherit the step's variables. */
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return (ff_launcher){number("OMPI_COMM_WORLD_RANK"), number("OMPI_COMM_WORLD_SIZE"), true};
    if (is_typed_in_a_step()) return (ff_launcher){0, 1, false};
    if (getenv("PMI_SIZE")) return (ff_launcher){number("PMI_RANK"), number("PMI_SIZE"), true};
    enum { N_RANK_NAMES = 5 };
    static const char *const others[] = {"PMIX_RANK",   "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE",
                                         "MPIRUN_RANK", "PMI_FD",   "PMI_PORT"};
    bool has_pmi = false;
    int task = 0;
    for (int i = 0; i < FF_COUNT(others); i++) {
        has_pmi |= getenv(others[i]) != NULL;
        if (i < N_RANK_NAMES) task = FF_MAX(task, number(others[i]));
    }
    /* SLURM_NTASKS would count the job's tasks in a batch script too. */
    int n_tasks = number("SLURM_STEP_NUM_TASKS");
    if (n_tasks > 1) return (ff_launcher){number("SLURM_PROCID"), n_tasks, has_pmi};
    return (ff_launcher){task, has_pmi ? 0 : 1, has_pmi};
}

void ff_launcher_refuse(ff_launcher launcher, const char *reason) {
    if (launcher.n_tasks == 0)
        ff_log("several tasks were started, and %s", reason);
    else if (launcher.task == 0)
        ff_log("%d tasks were started, and %s", launcher.n_tasks, reason);
    else
        sleep(1); /* or the launcher might kill the first before it has spoken */
    if (launcher.task == 0) ff_tell_batch_script("exit=2");
    _exit(FF_BAD_INPUT);
}

static bool is_mpirun(pid_t process) {
    char path[64], name[64] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", (int)process);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool has_name = fgets(name, sizeof name, file);
    fclose(file);
    return has_name &&
           fnmatch("@(mpirun|mpiexec|orterun|prterun|prte)[.\n]*", name, FNM_EXTMATCH) == 0;
}

void ff_launcher_see_off(void) {
    enum { TICK_MICROSECONDS = 100000, PATIENT_TICKS = 100 };
    pid_t launcher = getppid();
    if (!getenv("OMPI_COMM_WORLD_SIZE") || !is_mpirun(launcher)) return;
    pid_t child = fork();
    /* mpirun kills a rank's process group, and waits for its pipes and sockets to close. The parent
     * moves the child too, which on a busy host may not have run by then. */
    if (child >= 0) setpgid(child, 0);
    if (child != 0) return;
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++)
        close(descriptor);
    for (int tick = 0; tick < PATIENT_TICKS; tick++) {
        usleep(TICK_MICROSECONDS);
        if (kill(launcher, 0) != 0) _exit(0);
    }
    kill(launcher, SIGKILL); /* a SIGTERM only repeats the wait */
    _exit(0);
}

void ff_tell_batch_script(const char *status) {
    const char *path = getenv("FOLDFIT_STATUS_FILE");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file) return;
    fprintf(file, "%s\n", status);
    fclose(file);
}
