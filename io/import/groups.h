/* The groups of an import: points of one kind of table, and one file or instrument. A star's points
 * of one band and group share an offset. */
#ifndef FF_IO_IMPORT_GROUPS_H
#define FF_IO_IMPORT_GROUPS_H

#include "io/import/names.h"

/* What parts a group from the others of its kind of table. */
typedef enum { FF_BY_KIND, FF_BY_FILE, FF_BY_COLUMN, FF_AS_ASKED } ff_group_basis;

typedef struct {
    uint32_t kind; /* the group of all tables of its kind */
    uint8_t basis, time_system;
    bool is_difference;
    float exposure_seconds; /* the shortest, or 0 if a table does not say */
    /* In the star that is being numbered. */
    uint32_t star, n_points, n_sets, number;
    uint64_t bands;
} ff_group;

/* Start from {0}. */
typedef struct {
    ff_names labels;
    ff_group *list;
    uint32_t n_kinds, n_numbered;
    int64_t n_pooled_stars;
} ff_groups;

/* Finds the group of this label, or adds it as a copy of `group`. */
ff_code ff_groups_add(ff_groups *groups, const char *label, ff_group group, uint32_t *index,
                      ff_error *error);

/* Turns each of a star's points from (group << 8 | band) into its group's number within the star.
 * With `marks_differences`, those of differences are negative. */
void ff_groups_number(ff_groups *groups, uint32_t *points, int64_t n_points,
                      bool marks_differences);

void ff_groups_free(ff_groups *groups);

#endif
