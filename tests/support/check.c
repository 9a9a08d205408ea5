#include "support/check.h"

#include <math.h>
#include <string.h>

void check_close(double got, double wanted, double tolerance, const char *file, int line) {
    if (fabs(got - wanted) <= tolerance) return;
    print_error("%.17g is not within %g of %.17g\n", got, tolerance, wanted);
    _fail(file, line);
}

void check_ok(ff_code code, const ff_error *error, const char *file, int line) {
    if (code == FF_OK) return;
    print_error("%s\n", error->message);
    _fail(file, line);
}

void check_refused(ff_code code, const ff_error *error, const char *words, const char *file,
                   int line) {
    if (code == FF_BAD_INPUT && strstr(error->message, words)) return;
    print_error("wanted a refusal with '%s', got %d: %s\n", words, code,
                code ? error->message : "");
    _fail(file, line);
}
