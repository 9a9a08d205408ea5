#include "support/scratch.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/foldfit-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int scratch_leave(void **state) {
    (void)state;
    glob_t files = {0};
    glob("*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        remove(files.gl_pathv[i]);
    globfree(&files);
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) && chdir("..") == 0 ? rmdir(folder) : -1;
}

int scratch_count(void) {
    glob_t files = {0};
    glob("*", 0, NULL, &files);
    int count = (int)files.gl_pathc;
    globfree(&files);
    return count;
}
