/* How to read a table: the options that both flags and presets give, as text. */
#ifndef FF_IO_IMPORT_RECIPE_H
#define FF_IO_IMPORT_RECIPE_H

#include "io/table/table.h"

typedef enum {
    FF_KEY_COLUMNS,
    FF_KEY_TIME,
    FF_KEY_MAG,
    FF_KEY_MAG_ERR,
    FF_KEY_FLUX,
    FF_KEY_FLUX_ERR,
    FF_KEY_BAND,
    FF_KEY_ID,
    FF_KEY_RA,
    FF_KEY_DEC,
    FF_KEY_STAR,
    FF_KEY_BAND_NAME,
    FF_KEY_FROM_PATH,
    FF_KEY_RENAME_BANDS,
    FF_KEY_RADIUS,
    FF_KEY_TIME_OFFSET,
    FF_KEY_TIME_SYSTEM,
    FF_KEY_ZERO_POINT,
    FF_KEY_DEFAULT_ERROR,
    FF_KEY_MISSING,
    FF_KEY_REQUIRE,
    FF_KEY_QUALITY,
    FF_N_FLAG_KEYS,
    /* Those that only presets have. */
    FF_KEY_HEADER = FF_N_FLAG_KEYS,
    FF_KEY_PATH,
    FF_KEY_TITLE,
    FF_N_KEYS
} ff_key;

typedef struct {
    const char *name; /* as a flag; a preset has '_' for '-' */
    const char *value, *help;
} ff_key_info;

extern const ff_key_info ff_keys[FF_N_KEYS];

typedef struct {
    const char *text[FF_N_KEYS]; /* NULL where not given */
} ff_recipe;

enum { FF_MAX_PRESETS = 32, FF_MAX_ITEMS = 128, FF_MAX_LIST_BYTES = 2048 };

typedef struct {
    ff_name name;
    ff_recipe recipe;
} ff_preset;

typedef struct {
    ff_preset presets[FF_MAX_PRESETS];
    int count;
} ff_presets;

/* Those of configs/import/presets.ini. Free them even if this fails. */
ff_code ff_presets_load(ff_presets *presets, ff_error *error);
void ff_presets_free(ff_presets *presets);
/* `preset` becomes NULL for "none". */
ff_code ff_presets_find(const ff_presets *presets, const char *name, const ff_preset **preset,
                        ff_error *error);
/* NULL if none recognises the table. */
const ff_preset *ff_presets_recognise(const ff_presets *presets, const ff_table *table,
                                      const char *absolute_path);

/* The flags over the preset, less whatever of the preset they make untrue. */
ff_recipe ff_recipe_combine(const ff_recipe *flags, const ff_preset *preset);

/* A key's comma-separated items, without their padding. */
typedef struct {
    int count;
    char *items[FF_MAX_ITEMS];
    char text[FF_MAX_LIST_BYTES];
} ff_items;

/* No items if the key is not given or is "none". */
ff_code ff_recipe_items(const ff_recipe *recipe, ff_key key, ff_items *items, ff_error *error);
/* Leaves `value` alone if the key is not given; "none" gives NaN. */
ff_code ff_recipe_number(const ff_recipe *recipe, ff_key key, double *value, ff_error *error);

/* Cuts the spaces off both ends, in place. */
char *ff_trim(char *text);

#endif
