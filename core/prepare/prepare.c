#include "core/prepare/prepare.h"

#include "configs/calibration.h"
#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/base/util.h"

/* Single precision holds the filter's numbers if values and variances stay within this. */
#define MOST_VALUE 1e5

/* One curve in the making. */
typedef struct {
    const ff_preparation *from;
    int64_t index;
    const ff_batch_curve *cleaned;
    const ff_batch_band *bands;
    bool has_errors;
    ff_series_curve *curve;
    ff_traits *traits;
    ff_series_set *sets;
    ff_observed_point *observed;
    ff_timed_point *points, *timed; /* in the batch's order, and in that of time */
    ff_keyed *keyed;
    double *room;
} builder;

void ff_series_memory_free(ff_series_memory *memory) {
    const ff_buffer buffers[] = {memory->curves,   memory->traits, memory->sets,
                                 memory->observed, memory->slots,  memory->scan_points,
                                 memory->timed,    memory->room};
    for (int i = 0; i < FF_COUNT(buffers); i++)
        free(buffers[i].data);
}

/* A chunk has at least a few points, and at most MOST_STEPS unless the curve is very long. */
static ff_chunks cut_into_chunks(int64_t n_points, int most_steps) {
    enum { MOST_STEPS = 128, MOST_LANES = 8192, MOST_LANES_IN_FEW_RUNS = 1024 };
    int n_lanes = FF_ROW;
    while (n_lanes < MOST_LANES &&
           n_points > (int64_t)n_lanes * (most_steps ? most_steps : MOST_STEPS))
        n_lanes *= 2;
    int n_steps = (int)FF_MAX(4, FF_CEIL_DIV(n_points, n_lanes));
    return (ff_chunks){(int)FF_CEIL_DIV(n_points, n_steps), n_lanes, n_steps,
                       n_lanes > MOST_LANES_IN_FEW_RUNS ? 4 * FF_ROW : FF_ROW};
}

int64_t ff_series_bytes(int64_t n_curves, int64_t n_points, bool has_groups) {
    int64_t n_slots = n_points + n_points / 32 + 4 * FF_ROW * n_curves;
    return n_curves * (int64_t)(sizeof(ff_series_curve) + FF_MAX_DIPS * sizeof(ff_scan_point)) +
           n_slots * (FF_HOST_SLOT_BYTES + FF_DEVICE_SLOT_BYTES) +
           n_points * (int64_t)(sizeof(ff_observed_point) + sizeof(ff_scan_point)) +
           (has_groups ? n_points : n_curves * FF_MAX_BANDS) * (int64_t)sizeof(ff_series_set);
}

/* Total fluxes become the asinh magnitudes of Lupton, Gunn and Szalay 1999. Those are magnitudes
 * for a bright star, and stay finite at a flux of zero or less. */
double ff_magnitude_of(const ff_series_set *set, const ff_traits *traits, double y) {
    if (set->free_level) return y;
    return asinh(FF_LOG_MAGNITUDE * y / traits->softening[set->band]) / FF_LOG_MAGNITUDE;
}

double ff_observed_value(const ff_series_set *set, const ff_traits *traits, double magnitude) {
    if (set->free_level) return magnitude;
    return sinh(FF_LOG_MAGNITUDE * magnitude) * traits->softening[set->band] / FF_LOG_MAGNITUDE;
}

/* The square of an error without the floor; 0 where errors are not used. */
static double stated_variance(const builder *self, double w) {
    double floor = self->from->settings->error_floor;
    return self->has_errors ? fmax(0, 1 / w - floor * floor) : 0;
}

/* A total flux is positive but for noise. */
static bool has_free_level(const builder *self, const ff_observed_point *points, int n,
                           double mean) {
    ff_flux_choice kind = ff_flux_kind(self->from->extras.flux, self->from->settings);
    kind = ff_band_flux_kind(kind, self->keyed[0].key);
    if (!self->curve->is_flux || kind != FF_FLUX_AUTO)
        return !self->curve->is_flux || kind == FF_FLUX_DIFFERENCE;
    int n_negative = 0, n_positive = 0;
    for (int j = 0; j < n; j++) {
        n_negative += -(points[j].y + mean) < -3 * sqrt(stated_variance(self, points[j].w));
        n_positive += -(points[j].y + mean) > 0;
    }
    return n_positive <= n / 2 || n_negative >= 2 + n / 50;
}

/* Lists a band's points group after group. */
static void add_sets(const builder *self, int b) {
    const ff_batch *batch = self->from->batch;
    const ff_batch_band *band = &self->bands[b];
    const int32_t *group = self->from->extras.group;
    ff_series_curve *curve = self->curve;
    int begin = (int)(band->begin - self->cleaned->begin), n = (int)(band->end - band->begin);
    if (group) group += self->from->curves->offset[self->index];
    for (int j = 0; j < n; j++)
        self->keyed[j] = (ff_keyed){group ? group[batch->source[band->begin + j]] : 0, begin + j};
    if (group) ff_sort_keyed(self->keyed, n);
    double unit = sqrt(self->cleaned->chi2_flat / self->cleaned->total_weight), noise = 0;
    for (int j = 0; j < n; j++) {
        int64_t from = self->cleaned->begin + self->keyed[j].index;
        self->observed[begin + j] = (ff_observed_point){
            batch->time[from] - curve->middle, batch->y[from] * unit,
            batch->w[from] * self->cleaned->total_weight, -1, (int32_t)self->keyed[j].index};
        noise += self->observed[begin + j].w / n;
    }
    ff_series_set set = {begin, begin, b, .mean = band->mean,
                         .free_level = has_free_level(self, self->observed + begin, n, band->mean)};
    self->traits->softening[b] =
        fmax(2 * FF_LOG_MAGNITUDE * sqrt(stated_variance(self, noise)), 1e-3);
    curve->are_differences |= curve->is_flux && set.free_level;
    int first = curve->n_sets, largest = first;
    for (int j = 0; j < n; j++) {
        if (j + 1 < n && self->keyed[j + 1].key == self->keyed[j].key) continue;
        set.begin = set.end, set.end = begin + j + 1;
        self->sets[curve->n_sets] = set;
        if (set.end - set.begin > self->sets[largest].end - self->sets[largest].begin)
            largest = curve->n_sets;
        curve->n_sets++;
    }
    for (int s = first; s < curve->n_sets; s++)
        self->sets[s].main_set = largest;
}

/* Each band's largest set gets a level, and then the largest of the others. A set that tells
 * nothing gets the level -1. */
static void deal_levels(const builder *self) {
    ff_series_curve *curve = self->curve;
    for (int s = 0; s < curve->n_sets; s++) {
        const ff_series_set *set = &self->sets[s];
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each set was filled
        self->keyed[s] = (ff_keyed){set->main_set == s ? -HUGE_VAL : set->begin - set->end, s};
    }
    ff_sort_keyed(self->keyed, curve->n_sets);
    for (int rank = 0; rank < curve->n_sets; rank++) {
        ff_series_set *set = &self->sets[self->keyed[rank].index];
        bool has_own = rank < FF_MAX_LEVELS && self->keyed[rank].key < -1;
        set->level = has_own ? curve->n_levels++ : self->sets[set->main_set].level;
        if (!has_own && set->end - set->begin < FF_FEWEST_LEVELLED_POINTS) set->level = -1;
    }
}

/* Fills the set's points in the batch's order, less their median. Returns the least step between
 * successive values. */
static double level_set(const builder *self, ff_series_set *set) {
    double least_step = INFINITY, floor = self->from->settings->error_floor, *values = self->room;
    int n = set->end - set->begin;
    for (int j = 0; j < n; j++) {
        ff_observed_point *own = &self->observed[set->begin + j];
        double variance = 1 / own->w, flux = -FF_LOG_MAGNITUDE * (own->y + set->mean);
        if (!set->free_level && self->has_errors)
            variance =
                floor * floor + stated_variance(self, own->w) /
                                    (flux * flux + pow(self->traits->softening[set->band], 2));
        values[j] = ff_magnitude_of(set, self->traits, own->y + set->mean);
        self->points[own->place] =
            (ff_timed_point){own->days, values[j], variance, set->band, set->level, set->begin + j};
        if (j > 0 && values[j] != values[j - 1])
            least_step = FF_MIN(least_step, fabs(values[j] - values[j - 1]));
    }
    set->median = ff_median(values, n);
    for (int j = 0; j < n; j++)
        self->points[self->observed[set->begin + j].place].value -= set->median;
    return least_step;
}

/* Merges the bands by time, without the sets that tell nothing. */
static int merge_bands(const builder *self) {
    int next[FF_MAX_BANDS] = {0}, end[FF_MAX_BANDS], n_bands = 0, n = 0;
    for (const ff_batch_band *band = self->bands; band < self->bands + self->from->batch->n_bands;
         band++) {
        next[n_bands] = (int)(band->begin - self->cleaned->begin);
        end[n_bands] = (int)(band->end - self->cleaned->begin);
        n_bands += band->begin < band->end;
    }
    for (int i = 0; i < self->curve->n_observed; i++) {
        int first = 0;
        double days = INFINITY;
        for (int b = 0; b < n_bands; b++) {
            double own = next[b] < end[b] ? self->points[next[b]].days : INFINITY;
            first = own < days ? b : first, days = FF_MIN(own, days);
        }
        self->timed[n] = self->points[next[first]++];
        n += self->timed[n].level >= 0;
    }
    return n;
}

/* Only many points that never come closer show that values are rounded. */
static double rounding_of(double least_step, int n_points) {
    return least_step * fmin(1, n_points / 50.0) / 2;
}

static void scale_points(const builder *self, double least_step) {
    ff_series_curve *curve = self->curve;
    int n = curve->n_points;
    double sizes = 0, weight = 0;
    for (int i = 0; i < n; i++) {
        sizes += fabs(self->room[i] = self->timed[i].value);
        weight += 1 / self->timed[i].variance;
        curve->band_points[self->timed[i].band]++;
    }
    double scale = ff_robust_scatter(self->room, n), typical = n / weight;
    curve->scale = scale = scale > 0.05 * sizes / n ? scale : sizes > 0 ? sizes / n : 1;
    for (int i = 0; i < n; i++) {
        self->timed[i].value = ff_clamp(self->timed[i].value / scale, -MOST_VALUE, MOST_VALUE);
        self->timed[i].variance =
            ff_clamp(self->timed[i].variance / typical, 1 / MOST_VALUE, MOST_VALUE);
    }
    double rounding = isfinite(least_step) ? rounding_of(least_step, n) : 0;
    double least = fmax(rounding * rounding, stated_variance(self, 1 / typical) /
                                                 (FF_MOST_ERROR_EXCESS * FF_MOST_ERROR_EXCESS));
    self->traits->least_white = (float)ff_clamp(least / (scale * scale), 1e-8, MOST_VALUE);
    curve->typical_variance =
        self->has_errors ? (float)ff_clamp(typical / (scale * scale), 1e-8, 1e8) : 1;
    for (int b = 0; b < FF_MAX_BANDS; b++)
        if (curve->band_points[b] > curve->band_points[self->traits->main_band])
            self->traits->main_band = b;
}

/* An instrument that gives one value over and over is coarse, not precise. */
static void describe_levels(const builder *self, const double *least_steps) {
    ff_series_curve *curve = self->curve;
    double weights[FF_MAX_LEVELS] = {0};
    int counts[FF_MAX_LEVELS] = {0};
    for (const ff_timed_point *own = self->timed; own < self->timed + curve->n_points; own++)
        weights[own->level] += 1 / own->variance, counts[own->level]++;
    for (int l = 0; l < curve->n_levels; l++) {
        const double rounding = rounding_of(fmin(least_steps[l] / curve->scale, 2), counts[l]);
        curve->levels[l] =
            (ff_series_level){(float)(weights[l] / curve->n_points),
                              fmaxf(self->traits->least_white,
                                    (float)(rounding * rounding * weights[l] / counts[l]))};
    }
}

/* An even cadence is searched up to its Nyquist frequency, and its aliases are tried afterwards. */
static void choose_frequencies(const builder *self) {
    const ff_settings *settings = self->from->settings;
    const double *exposure = self->from->extras.exposure;
    ff_traits *traits = self->traits;
    double days =
        exposure && isfinite(exposure[self->index]) ? fmax(exposure[self->index], 0) / 86400 : 0;
    self->curve->exposure = (float)fmin(days / self->curve->span, 0.1);
    double most = ff_clamp(FF_MOST_SEARCHED_CYCLES / self->curve->span, 1 / FF_SHORTEST_GRID_DAYS,
                           1 / FF_SHORTEST_PERIOD_DAYS);
    if (traits->cadence_days > 0)
        most = fmin(most, fmax((FF_MOST_MIRRORS + 0.5) / traits->cadence_days,
                               FF_LEAST_MIRRORED_FREQUENCY));
    traits->frequency_max = traits->mirror_max =
        settings->period_min > 0 ? 1 / settings->period_min : most;
    if (traits->cadence_days > 0 && settings->period_min == 0 &&
        (settings->period_max == 0 || settings->period_max > 4 * traits->cadence_days))
        traits->frequency_max = fmin(most, 0.5 / traits->cadence_days);
    /* Times that were rounded to the day have lost any shorter period. */
    if (traits->on_whole_days) traits->mirror_max = traits->frequency_max;
}

/* A scan point for each run of a band's points within `days`. The points' `level` becomes their
 * run's index. Returns the runs' number. */
static int bin_points(const builder *self, double days, ff_scan_point *scanned) {
    ff_timed_point *points = self->points;
    int n = 0;
    for (int begin = 0, end; begin < self->curve->n_observed; begin = end, n++) {
        double sum = 0;
        for (end = begin; end < self->curve->n_observed && points[end].band == points[begin].band &&
                          (end == begin || points[end].days - points[begin].days < days);
             end++)
            sum += points[end].days, points[end].level = n;
        double tick = (sum / (end - begin) / self->curve->span + 0.5) * 0x1p32;
        scanned[n] =
            (ff_scan_point){(uint32_t)ff_clamp(tick, 0, UINT32_MAX), .band = points[begin].band};
    }
    return n;
}

/* Bins of a sixth of the shortest period take under a tenth of its power. */
static void list_scan_points(const builder *self, ff_scan_point *scanned) {
    ff_series_curve *curve = self->curve;
    double days =
        curve->n_observed < FF_FEWEST_BINNED_POINTS ? 0 : 1 / (6 * self->traits->mirror_max);
    while ((curve->n_scanned = bin_points(self, days, scanned)) > FF_SIEVE_MAX_POINTS)
        days *= 1.3;
    if (self->from->settings->period_min == 0)
        self->traits->frequency_max = fmin(self->traits->frequency_max, 1 / (2 * days));
}

/* Fills the room with each point's crowding. */
static void count_crowds(const builder *self) {
    const int n = self->curve->n_points;
    double *sizes = (double *)self->keyed;
    int n_visits = 0;
    for (int begin = 0, end; begin < n; begin = end) {
        for (end = begin + 1;
             end < n && self->timed[end].days - self->timed[end - 1].days < FF_VISIT_GAP_DAYS;)
            end++;
        sizes[n_visits++] = end - begin;
        for (int i = begin; i < end; i++)
            self->room[i] = end - begin;
    }
    const double per_usual = self->traits->is_continuous ? 0 : 0.5 / ff_median(sizes, n_visits);
    for (int i = 0; i < n; i++)
        self->room[i] *= per_usual;
}

static void fill_slots(const builder *self, const ff_series *series) {
    const ff_series_curve *curve = self->curve;
    const ff_slots slots = ff_slots_of(series, curve);
    const ff_timed_point padding = {0};
    for (int chunk = 0, i = 0; chunk < curve->chunks.n_lanes; chunk++)
        for (int step = 0, lane = ff_lane_of(curve->chunks, chunk); step < curve->chunks.n_steps;
             step++, i++) {
            int slot = ff_slot_of(curve->chunks, lane, step);
            bool is_point = i < curve->n_points;
            const ff_timed_point *point = is_point ? &self->timed[i] : &padding;
            slots.time[slot] = point->days / curve->span;
            slots.value[slot] = (float)point->value, slots.variance[slot] = (float)point->variance;
            slots.gap[slot] = !is_point ? 0
                              : i       ? (float)FF_MIN(point->days - point[-1].days, 1e15)
                                        : 1e15F;
            slots.crowding[slot] = is_point ? (float)self->room[i] : 0;
            slots.band[slot] = point->band, slots.level[slot] = point->level;
            slots.place[slot] = is_point ? self->observed[point->place].place : 0;
            slots.bin[slot] = self->points[slots.place[slot]].level;
            if (is_point) self->observed[point->place].slot = slot;
        }
}

static bool mixes_groups(const builder *self) {
    if (!self->from->extras.group) return false;
    const int32_t *group = self->from->extras.group + self->from->curves->offset[self->index];
    const int32_t *source = self->from->batch->source + self->cleaned->begin;
    for (int j = 1; j < self->curve->n_observed; j++)
        if (group[source[j]] != group[source[0]]) return true;
    return false;
}

static void build_curve(const builder *self, const ff_series *series) {
    ff_series_curve *curve = self->curve;
    curve->n_observed = (int32_t)(self->cleaned->end - self->cleaned->begin);
    curve->span = self->cleaned->span;
    curve->middle = self->cleaned->first_time + curve->span / 2;
    for (int b = 0; b < self->from->batch->n_bands; b++)
        if (self->bands[b].begin < self->bands[b].end) add_sets(self, b);
    deal_levels(self);
    self->traits->has_groups = curve->n_levels > 1 && mixes_groups(self);
    double least_step = INFINITY, level_steps[FF_MAX_LEVELS];
    for (int l = 0; l < FF_MAX_LEVELS; l++)
        level_steps[l] = INFINITY;
    for (ff_series_set *set = self->sets; set < self->sets + curve->n_sets; set++) {
        const double step = level_set(self, set);
        least_step = fmin(least_step, step);
        if (set->level >= 0) level_steps[set->level] = fmin(level_steps[set->level], step);
    }
    curve->n_points = merge_bands(self);
    /* Leaving points out never takes more slots than all of them were given. */
    curve->chunks.n_chunks = FF_CEIL_DIV(curve->n_points, curve->chunks.n_steps);
    scale_points(self, least_step);
    if (curve->n_levels > 1) describe_levels(self, level_steps);
    ff_describe_sampling(self->traits, self->timed, curve->n_points, self->room);
    ff_describe_values(self->traits, self->timed, curve->n_points, self->room);
    choose_frequencies(self);
    list_scan_points(self, series->scan_points + curve->scan_begin);
    count_crowds(self);
    fill_slots(self, series);
}

static bool is_fitted(const ff_batch_curve *curve) {
    return curve->status == FF_STATUS_PENDING && curve->span > 0;
}

/* Gives each curve its place, and returns the most points that one has. */
static int64_t place_curves(ff_series *series, const ff_preparation *from,
                            ff_series_curve *curves) {
    int64_t most_points = 0;
    for (int64_t c = 0; c < series->n_curves; c++) {
        const ff_batch_curve *cleaned = &from->batch->curves[c];
        int64_t n = is_fitted(cleaned) ? cleaned->end - cleaned->begin : 0;
        curves[c] =
            (ff_series_curve){series->n_slots, .scan_begin = series->n_scan_points,
                              .point_begin = cleaned->begin, .is_flux = from->curves->is_flux};
        if (n > 0) curves[c].chunks = cut_into_chunks(n, from->most_steps);
        series->n_slots += ff_count_slots(curves[c].chunks);
        series->n_scan_points += n > 0 ? n + FF_MAX_DIPS : 0;
        most_points = FF_MAX(most_points, n);
    }
    return most_points;
}

ff_code ff_prepare_series(ff_series *series, const ff_preparation *from, ff_series_memory *memory,
                          ff_error *error) {
    const ff_batch *batch = from->batch;
    const ff_templates *bank = from->templates;
    *series = (ff_series){
        batch->n_curves,
        .n_points = batch->n_points,
        .batch_bands = batch->bands,
        .batch_w = batch->w,
        .batch_y = batch->y,
        .bank = {bank->n_templates, bank->n_bands, bank->n_phases, bank->samples, bank->coarse}};
    ff_series_curve *curves = FF_RESERVE(&memory->curves, ff_series_curve, batch->n_curves);
    if (!curves) return ff_no_memory(error);
    int64_t most = place_curves(series, from, curves);
    ff_traits *traits = FF_RESERVE(&memory->traits, ff_traits, batch->n_curves);
    ff_observed_point *observed = FF_RESERVE(&memory->observed, ff_observed_point, batch->n_points);
    ff_timed_point *points = FF_RESERVE(&memory->timed, ff_timed_point, 2 * most);
    ff_keyed *room = FF_RESERVE(&memory->room, ff_keyed, 2 * most);
    char *slots = FF_RESERVE(&memory->slots, char,
                             64 + series->n_slots * (FF_HOST_SLOT_BYTES + FF_DEVICE_SLOT_BYTES));
    series->scan_points = FF_RESERVE(&memory->scan_points, ff_scan_point, series->n_scan_points);
    if (!traits || !observed || !points || !room || !slots || !series->scan_points)
        return ff_no_memory(error);
    series->curves = curves, series->observed = observed;
    series->slots = ff_lay_out_slots(slots + -(uintptr_t)slots % 64, series->n_slots);
    for (int64_t c = 0; c < batch->n_curves; c++) {
        const ff_batch_curve *cleaned = &batch->curves[c];
        int64_t most_sets = from->extras.group ? cleaned->end - cleaned->begin : batch->n_bands;
        ff_series_set *sets = FF_RESERVE(&memory->sets, ff_series_set, series->n_sets + most_sets);
        if (!sets) return ff_no_memory(error);
        series->sets = sets, curves[c].set_begin = series->n_sets;
        traits[c] = (ff_traits){0};
        if (!is_fitted(cleaned)) continue;
        bool has_errors = from->curves->value_err && from->settings->weights == FF_WEIGHTS_ERRORS;
        build_curve(&(builder){from, c, cleaned, batch->bands + c * batch->n_bands, has_errors,
                               &curves[c], &traits[c], sets + series->n_sets,
                               observed + cleaned->begin, points, points + most, room,
                               (double *)(room + most)},
                    series);
        series->n_sets += curves[c].n_sets;
    }
    return FF_OK;
}
