/* Keeps a second job from writing an output. The lock dies with its process, so a dead job never
 * blocks a resume. */
#ifndef FF_IO_LOCK_H
#define FF_IO_LOCK_H

#include <limits.h>

#include "foldfit.h"

/* {0} is a lock not held. */
typedef struct {
    bool held;
    int descriptor;
    char path[PATH_MAX];
} ff_lock;

/* Locks OUTPUT.lock. Where the file system has no locks, warns and succeeds. */
ff_code ff_lock_take(ff_lock *lock, const char *output, ff_error *error);
void ff_lock_release(ff_lock *lock);
/* Whether another process is known to hold the lock. */
bool ff_lock_is_held(const char *output);

#endif
