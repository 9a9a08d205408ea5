#include "cli/bank_save.h"

ff_code ff_bank_save(ff_bank *bank, ff_code code, const ff_destination *destination,
                     ff_error *error) {
    if (code == FF_OK) code = ff_bank_check(bank, error);
    if (code == FF_OK) code = ff_bank_write(bank, destination, error);
    if (code == FF_OK)
        printf("%s: templates %d, bands %d, phases %d\n", destination->path, bank->n_templates,
               bank->n_bands, bank->n_phases);
    ff_bank_free(bank);
    return code;
}
