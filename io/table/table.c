#include "io/table/table.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

#include "core/error.h"
#include "core/headings.h"
#include "core/util.h"
#include "io/table/readers.h"

#define PYTHON_ADVICE "convert it with foldfit-survey (docs/python.md)"

typedef enum { TEXT_FILE, FITS_FILE, OTHER_FILE } file_kind;

static const struct {
    const char *pattern;
    file_kind kind;
    const char *advice;
} endings[] = {
    {"*.fit?(s)?(.gz)", FITS_FILE, NULL},
    {"*.fts", FITS_FILE, NULL},
    {"*.@(parquet|parq|pq)", OTHER_FILE, "this is Parquet: " PYTHON_ADVICE},
    {"*.@(xml|vot|votable)", OTHER_FILE, "this is XML: if it is a VOTable, " PYTHON_ADVICE},
    {"*.@(gz|bz2|xz|zst|zip)", OTHER_FILE, "this is compressed: unpack it, or pipe it in"},
    {"*.@(xls|xlsx|ods)", OTHER_FILE, "this is a workbook: save it as CSV"},
};

ff_code ff_table_open(ff_table **table, const char *path, const ff_table_options *options,
                      ff_error *error) {
    *table = NULL;
    file_kind kind = TEXT_FILE;
    for (int i = 0; i < FF_COUNT(endings) && kind == TEXT_FILE; i++) {
        if (fnmatch(endings[i].pattern, path, FNM_CASEFOLD | FNM_EXTMATCH) != 0) continue;
        kind = endings[i].kind;
        if (kind == OTHER_FILE)
            return ff_fail(error, FF_BAD_INPUT, "%s: %s", path, endings[i].advice);
    }

    ff_code code;
    if (kind == FITS_FILE) {
        code = ff_fits_table_open(table, path, error);
    } else {
        bool is_stdin = strcmp(path, "-") == 0;
        FILE *stream = is_stdin ? stdin : fopen(path, "rb");
        if (!stream) return ff_fail(error, FF_BAD_INPUT, "%s: %s", path, strerror(errno));
        code = ff_text_table_open(table, stream, is_stdin ? "standard input" : path,
                                  options ? options : &(ff_table_options){0}, error);
    }
    if (code != FF_OK) {
        ff_table_close(*table);
        *table = NULL;
    }
    return code;
}

void ff_table_close(ff_table *table) {
    if (!table) return;
    table->reader->close(table);
    for (int i = 0; i < table->n_columns; i++) {
        free(table->headings[i]);
        free(table->units[i]);
    }
    free(table->headings);
    free(table->units);
    free(table->title);
    free(table);
}

ff_code ff_table_add_column(ff_table *table, const char *heading, const char *unit,
                            ff_error *error) {
    int n = table->n_columns;
    char **headings = reallocarray(table->headings, n + 1, sizeof *headings);
    if (headings) table->headings = headings;
    char **units = reallocarray(table->units, n + 1, sizeof *units);
    if (units) table->units = units;
    if (!headings || !units) return ff_no_memory(error);
    table->n_columns++;
    headings[n] = strdup(heading);
    units[n] = strdup(unit);
    return headings[n] && units[n] ? FF_OK : ff_no_memory(error);
}

ff_code ff_table_rename(ff_table *table, const char *const *headings, ff_error *error) {
    for (int i = 0; i < table->n_columns; i++) {
        char *heading = strdup(headings[i]);
        if (!heading) return ff_no_memory(error);
        free(table->headings[i]);
        table->headings[i] = heading;
    }
    table->has_header = true;
    return FF_OK;
}

int ff_table_find(const ff_table *table, const char *name) {
    for (int i = 0; i < table->n_columns; i++)
        if (strcmp(table->headings[i], name) == 0) return i;
    for (int i = 0; i < table->n_columns; i++)
        if (ff_heading_equal(table->headings[i], name)) return i;
    return -1;
}

void ff_table_list_headings(const ff_table *table, char *text, size_t size) {
    size_t used = 0;
    text[0] = '\0';
    for (int i = 0; i < table->n_columns && used < size; i++)
        used += snprintf(text + used, size - used, "%s%s", i ? ", " : "", table->headings[i]);
    if (used >= size) memcpy(text + size - sizeof "...", "...", sizeof "...");
}

ff_code ff_table_fail(const ff_table *table, ff_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return ff_fail(error, FF_BAD_INPUT, "%s, %s %lld: %s", table->path, table->row_word,
                   (long long)table->row, cause);
}

ff_code ff_table_refuse_number(ff_table *table, int column, const char *why, ff_error *error) {
    const char *heading = table->headings[column], *text = ff_table_text(table, column);
    int shown = (int)strnlen(text, 40);
    while (shown > 0 && (text[shown] & 0xC0) == 0x80) /* never part of a character */
        shown--;
    return ff_table_fail(table, error, "\"%.*s\" in column %d%s%.200s%s %s", shown, text,
                         column + 1, *heading ? " (" : "", heading, *heading ? ")" : "", why);
}
