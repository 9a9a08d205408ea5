#include "engine/search/peaks.h"

#include "core/scan_math.h"
#include "core/util.h"

/* Frequencies here count cycles a span. */
static const double PEAK_WIDTH = 0.5;       /* two maxima closer than this are one peak */
static const double ZOOM_SPACING = 1.0 / 3; /* of the step of the grid that found the peak */

typedef struct {
    double cycles, step;
    uint32_t key;
} peak;

typedef struct {
    int n_peaks, capacity;
    peak peaks[FF_MAX(FF_FOLD_PEAKS, FF_SHAPE_PEAKS)]; /* highest first */
} peak_list;

/* A new peak must beat this. */
static uint32_t entry_key(const peak_list *list) {
    return list->n_peaks < list->capacity ? 0 : list->peaks[list->n_peaks - 1].key;
}

/* The peak, which beats the entry key, replaces its lower neighbour or else the lowest of all. */
static void add_peak(peak_list *list, peak added) {
    int slot = 0;
    while (slot < list->n_peaks && fabs(list->peaks[slot].cycles - added.cycles) >= PEAK_WIDTH)
        slot++;
    if (slot < list->n_peaks && list->peaks[slot].key >= added.key) return;
    if (slot == list->capacity) slot--;
    if (slot == list->n_peaks) list->n_peaks++;
    for (; slot > 0 && list->peaks[slot - 1].key < added.key; slot--)
        list->peaks[slot] = list->peaks[slot - 1];
    list->peaks[slot] = added;
}

static void find_peaks(const ff_sweep *sweep, const ff_scan_cell *cells, int statistic,
                       peak_list *list) {
    uint32_t entry = entry_key(list);
    for (int64_t cell = sweep->cell_begin; cell < sweep->cell_begin + sweep->n_cells; cell++) {
        uint32_t key = cells[cell].key[statistic];
        if (key <= entry) continue;
        uint64_t frequency = ff_sweep_frequency(sweep, cell, ff_key_place(key));
        add_peak(list, (peak){ldexp((double)frequency, -32),
                              ldexp((double)sweep->frequency_step, -32), key});
        entry = entry_key(list);
    }
}

typedef struct {
    double cycles, spacing;
} trial;

static int add_zoom(trial *trials, int n_trials, const peak *centre, double multiple) {
    double spacing = multiple * centre->step * ZOOM_SPACING;
    for (int k = -FF_ZOOM_TRIALS / 2; k <= FF_ZOOM_TRIALS / 2; k++)
        trials[n_trials++] = (trial){multiple * centre->cycles + k * spacing, spacing};
    return n_trials;
}

static int compare_trials(const void *left, const void *right) {
    const trial *a = left, *b = right;
    if (a->cycles != b->cycles) return a->cycles < b->cycles ? -1 : 1;
    return (a->spacing > b->spacing) - (a->spacing < b->spacing);
}

int ff_trials_at_peaks(const ff_sweep *sweeps, int n_sweeps, const ff_scan_cell *cells,
                       double span_days, ff_frequency_range range, double periods[FF_MAX_TRIALS]) {
    trial trials[FF_MAX_TRIALS];
    int n_trials = 0;
    for (int statistic = 0; statistic < FF_N_STATISTICS; statistic++) {
        bool folded = statistic != FF_STATISTIC_SHAPE;
        peak_list list = {.capacity = folded ? FF_FOLD_PEAKS : FF_SHAPE_PEAKS};
        for (int s = 0; s < n_sweeps; s++)
            if (folded == (sweeps[s].n_bins > 0)) find_peaks(&sweeps[s], cells, statistic, &list);
        for (int p = 0; p < list.n_peaks; p++) {
            n_trials = add_zoom(trials, n_trials, &list.peaks[p], 1);
            if (!folded) continue;
            n_trials = add_zoom(trials, n_trials, &list.peaks[p], 0.5);
            n_trials = add_zoom(trials, n_trials, &list.peaks[p], 2);
        }
    }
    /* The statistics often agree, so many trials nearly repeat one another. */
    qsort(trials, n_trials, sizeof(trial), compare_trials);
    int n_periods = 0;
    double last = -INFINITY;
    for (int i = 0; i < n_trials; i++) {
        double frequency = trials[i].cycles / span_days;
        if (frequency <= range.low || frequency >= range.high) continue;
        if (trials[i].cycles - last < trials[i].spacing / 2) continue;
        last = trials[i].cycles;
        periods[n_periods++] = 1 / frequency;
    }
    return n_periods;
}
