#include "cli/survey_inputs.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/util.h"
#include "io/import/import.h"
#include "io/import/paths.h"

/* A file named as HDF5 is a survey unopened, which spares a list of thousands a pass. */
static bool is_table(const char *path) {
    static const char signature[] = "\x89HDF";
    struct stat status;
    if (strcmp(path, "-") == 0) return true;
    if (fnmatch("*.h?(df)5", path, FNM_CASEFOLD | FNM_EXTMATCH) == 0 || stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) return true;
    char start[sizeof signature] = "";
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    size_t length = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return length < sizeof start - 1 || strcmp(start, signature) != 0;
}

/* The output must not be a table inside one of the folders either. */
static ff_code check_output(const ff_import_options *options, const char *path, ff_error *error) {
    ff_file_list files = {0};
    ff_code code = FF_OK;
    for (int i = 0; i < options->n_operands && code == FF_OK; i++)
        code = ff_file_list_add(&files, options->operands[i], error);
    if (code == FF_OK)
        code = ff_destination_check(&(ff_destination){path, true, files.paths, files.count}, error);
    ff_file_list_free(&files);
    return code;
}

static ff_code import_tables(ff_survey_inputs *inputs, const ff_import_options *options,
                             const char *output_path, ff_error *error) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    if (output_path) {
        FF_TRY(check_output(options, output_path, error));
        FF_TRY(ff_output_sibling(output_path, ".import-XXXXXX", path, error));
    } else {
        snprintf(path, sizeof path, "%s/foldfit-import-XXXXXX", folder ? folder : P_tmpdir);
    }
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        return ff_fail(error, FF_FAILED, "cannot create %s: %s", path, strerror(errno));
    close(descriptor);
    memcpy(inputs->imported, path, sizeof path);

    snprintf(inputs->imported_name, PATH_MAX, options->n_operands > 1 ? "%s (and %d more)" : "%s",
             options->operands[0], options->n_operands - 1);

    ff_code code = ff_import(options, path, true, error);
    if (code != FF_BAD_INPUT || !strstr(error->message, " --")) return code;
    ff_error cause = *error;
    return ff_fail(error, code, "%s (these are flags of `foldfit import`: run it first)",
                   cause.message);
}

ff_code ff_survey_inputs_prepare(ff_survey_inputs *inputs, const char *const *operands, int count,
                                 const ff_destination *output, FILE *report, ff_error *error) {
    const char **tables = FF_NEW(const char *, count);
    ff_import_options options = {.operands = tables, .report = report};
    inputs->paths = FF_NEW(const char *, count);
    inputs->names = FF_NEW(const char *, count);
    ff_code code = tables && inputs->paths && inputs->names ? FF_OK : ff_no_memory(error);
    for (int i = 0; i < count && code == FF_OK; i++) {
        bool needs_import = is_table(operands[i]);
        if (needs_import) tables[options.n_operands++] = operands[i];
        if (needs_import && options.n_operands > 1) continue;
        inputs->names[inputs->count] = needs_import ? inputs->imported_name : operands[i];
        inputs->paths[inputs->count++] = needs_import ? inputs->imported : operands[i];
    }
    if (options.n_operands > 0) code = import_tables(inputs, &options, output->path, error);
    free(tables);
    return code;
}

void ff_survey_inputs_free(ff_survey_inputs *inputs) {
    if (inputs->imported[0]) unlink(inputs->imported);
    free(inputs->paths);
    free(inputs->names);
}
