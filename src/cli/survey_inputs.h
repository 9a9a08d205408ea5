/* The surveys that a command was given. Tables among them are imported on the way, together, into
 * one temporary survey that takes the place of the first. */
#ifndef FF_CLI_SURVEY_INPUTS_H
#define FF_CLI_SURVEY_INPUTS_H

#include "io/output.h"

/* Starts as {0}. */
typedef struct {
    int count;
    const char **paths; /* to open */
    const char **names; /* as the user gave them */
    char imported[PATH_MAX], imported_name[PATH_MAX];
} ff_survey_inputs;

/* The temporary survey lies beside the command's output, where every rank can read it, or in the
 * folder for temporary files if there is no output. `report` may be NULL. */
ff_code ff_survey_inputs_prepare(ff_survey_inputs *inputs, const char *const *operands, int count,
                                 const ff_destination *output, FILE *report, ff_error *error);
/* Removes the temporary survey. */
void ff_survey_inputs_free(ff_survey_inputs *inputs);

#endif
