#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/util.h"
#include "io/output.h"

/* Ranks outlive a killed mpirun by about a second. */
static const double patience_seconds = 3;
enum { RETRY_MICROSECONDS = 20000 };

/* The last holder removes the file, perhaps after this process opened it. */
static bool is_still_named(const ff_lock *lock) {
    struct stat opened, named;
    return fstat(lock->descriptor, &opened) == 0 && stat(lock->path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

ff_code ff_lock_take(ff_lock *lock, const char *output, ff_error *error) {
    FF_TRY(ff_output_sibling(output, ".lock", lock->path, error));
    for (double start = ff_now(); ff_now() - start < patience_seconds; usleep(RETRY_MICROSECONDS)) {
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (lock->descriptor < 0)
            return ff_fail(error, FF_BAD_INPUT, "cannot create %s: %s", lock->path,
                           strerror(errno));
        struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        if (fcntl(lock->descriptor, F_SETLK, &whole) == 0) {
            lock->held = is_still_named(lock);
        } else if (errno != EACCES && errno != EAGAIN && errno != EINTR) {
            ff_warn("cannot lock %s (%s): take care that only one job writes %s", lock->path,
                    strerror(errno), output);
            lock->held = true;
        }
        if (lock->held) return FF_OK;
        close(lock->descriptor);
    }
    return ff_fail(error, FF_BAD_INPUT, "another job is writing %s: it holds the lock %s", output,
                   lock->path);
}

void ff_lock_release(ff_lock *lock) {
    if (!lock->held) return;
    /* A file with anything in it was there for some other purpose. */
    struct stat status;
    if (fstat(lock->descriptor, &status) == 0 && status.st_size == 0) unlink(lock->path);
    close(lock->descriptor);
    lock->held = false;
}

bool ff_lock_is_held(const char *output) {
    char path[PATH_MAX];
    ff_error too_long;
    if (ff_output_sibling(output, ".lock", path, &too_long) != FF_OK) return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    struct flock whole = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    bool held = fcntl(descriptor, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
    close(descriptor);
    return held;
}
