#include "models/convention.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/util.h"

/* The usual catalogue labels; a subtype may follow, as in "EA/RS". */
static const char *const ECLIPSING[] = {"E", "EA", "EB", "EW", "EC", "ED", "ESD", "ECL", "ELL"};

static bool is_eclipsing(const char *class_name) {
    size_t length = strcspn(class_name, "/:+|_- ");
    for (int i = 0; i < FF_COUNT(ECLIPSING); i++)
        if (strlen(ECLIPSING[i]) == length && strncasecmp(class_name, ECLIPSING[i], length) == 0)
            return true;
    return false;
}

static double *band_samples(ff_bank *bank, int template_index, int band) {
    return bank->samples + ((int64_t)template_index * bank->n_bands + band) * bank->n_phases;
}

void ff_template_normalise(ff_bank *bank, int template_index) {
    double widest = 0;
    for (int b = 0; b < bank->n_bands; b++) {
        double *cycle = band_samples(bank, template_index, b);
        double mean = 0, low = INFINITY, high = -INFINITY;
        for (int p = 0; p < bank->n_phases; p++) {
            mean += cycle[p] / bank->n_phases;
            low = fmin(low, cycle[p]);
            high = fmax(high, cycle[p]);
        }
        for (int p = 0; p < bank->n_phases; p++)
            cycle[p] -= mean;
        widest = fmax(widest, high - low);
    }
    double *samples = band_samples(bank, template_index, 0);
    for (int i = 0; widest > 0 && i < bank->n_bands * bank->n_phases; i++)
        samples[i] /= widest;
}

void ff_template_align(ff_bank *bank, int template_index) {
    double sign = is_eclipsing(bank->classes[template_index].text) ? 1 : -1, extreme = -INFINITY;
    int origin = 0;
    for (int p = 0; p < bank->n_phases; p++) {
        double sum = 0;
        for (int b = 0; b < bank->n_bands; b++)
            sum += sign * band_samples(bank, template_index, b)[p];
        if (sum > extreme) {
            extreme = sum;
            origin = p;
        }
    }
    for (int b = 0; b < bank->n_bands; b++) {
        double *cycle = band_samples(bank, template_index, b), rotated[FF_MAX_PHASES];
        for (int p = 0; p < bank->n_phases; p++)
            rotated[p] = cycle[(p + origin) % bank->n_phases];
        memcpy(cycle, rotated, bank->n_phases * sizeof *cycle);
    }
}
