/* A fresh working folder for each test that writes files. */
#ifndef FF_TESTS_SCRATCH_H
#define FF_TESTS_SCRATCH_H

int scratch_enter(void **state);
int scratch_leave(void **state);
/* The number of files in the working folder. */
int scratch_count(void);

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

#endif
