/* The cells that a glance folds first, and the cutting down of a sweep. */
#include "engine/search/sieving.h"
#include "support/check.h"

enum { N_CELLS = 10, BEFORE = 2, N_KEPT = BEFORE + N_CELLS };

typedef struct {
    int32_t kept[N_KEPT + N_CELLS];
    float evidence[N_KEPT];
    ff_sieve_request sieve;
    ff_sweep sweep;
} sieved;

/* The first cells are another sweep's. */
static void set_up(sieved *self) {
    *self = (sieved){
        {7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19},
        {99, 99, 3, 9, 1, 4, 8, 2, 7, 5, 6, 0},
        {.n_kept = N_KEPT, .kept = self->kept, .evidence = self->evidence},
        {.n_cells = N_CELLS, .n_bins = FF_SCAN_MIN_BINS, .sieved = true, .kept_begin = BEFORE}};
}

static void a_glance_takes_the_best_fifth_and_its_ties(void **state) {
    (void)state;
    sieved self;
    set_up(&self);
    assert_true(ff_leading_evidence(&self.sieve, &self.sweep) == 8);
    self.evidence[N_KEPT - 1] = 8;
    ff_keep_cells_from(&self.sieve, &self.sweep, ff_leading_evidence(&self.sieve, &self.sweep));
    const int32_t expected[] = {11, 14, 19};
    assert_int_equal(self.sweep.n_cells, 3);
    assert_memory_equal(self.kept + self.sweep.kept_begin, expected, sizeof expected);
}

static void a_glance_leaves_every_cell_for_the_full_search(void **state) {
    (void)state;
    sieved self;
    set_up(&self);
    ff_sieve_request for_glance = self.sieve;
    ff_sweep glanced = self.sweep;
    ff_keep_cells_from(&for_glance, &glanced, 8);
    ff_keep_cells_from(&self.sieve, &self.sweep, 0);
    assert_int_equal(self.sweep.n_cells, N_CELLS);
    for (int k = 0; k < N_CELLS; k++)
        assert_int_equal(self.kept[self.sweep.kept_begin + k], 10 + k);
}

static void shapes_and_unsieved_sweeps_stay_whole(void **state) {
    (void)state;
    for (int is_shape = 0; is_shape < 2; is_shape++) {
        sieved self;
        set_up(&self);
        self.sweep.sieved = is_shape, self.sweep.n_bins *= !is_shape;
        ff_keep_cells_from(&self.sieve, &self.sweep, 8);
        assert_int_equal(self.sweep.n_cells, N_CELLS);
        assert_int_equal(self.sweep.kept_begin, BEFORE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_glance_takes_the_best_fifth_and_its_ties),
        cmocka_unit_test(a_glance_leaves_every_cell_for_the_full_search),
        cmocka_unit_test(shapes_and_unsieved_sweeps_stay_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
