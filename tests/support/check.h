/* cmocka with the headers that it needs first, and a comparison that NaN fails. */
#ifndef FF_TESTS_CHECK_H
#define FF_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "foldfit.h"

/* CTest shows a program that exits with this as skipped. */
enum { EXIT_SKIPPED = 77 };

/* These end the test if they fail. */
void check_close(double got, double wanted, double tolerance, const char *file, int line);
void check_ok(ff_code code, const ff_error *error, const char *file, int line);
/* Wants bad input, with these words in the message. */
void check_refused(ff_code code, const ff_error *error, const char *words, const char *file,
                   int line);

#define assert_close(got, wanted, tolerance) check_close(got, wanted, tolerance, __FILE__, __LINE__)
#define assert_ok(call, error) check_ok(call, error, __FILE__, __LINE__)
#define assert_refused(call, error, words) check_refused(call, error, words, __FILE__, __LINE__)

#endif
