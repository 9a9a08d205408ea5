#include "core/model/traits.h"

#include "configs/calibration.h"
#include "core/base/calendar.h"
#include "core/base/numeric.h"
#include "core/base/util.h"

enum { MOST_SAMPLED = 128 }; /* points that stand for all in a median or a window */

/* The k-th of them. An even stride would beat with an even cadence. */
static int sampled(int k, int n) {
    const double golden = k * 0.6180339887498949;
    return n <= MOST_SAMPLED ? k : (int)((k + golden - (int)golden) * n / MOST_SAMPLED);
}

/* |mean exp(2 pi i t / period)|^2. */
static double window_at(const ff_timed_point *points, int n, double period) {
    const int count = FF_MIN(n, MOST_SAMPLED);
    float cosines = 0, sines = 0;
    for (int k = 0; k < count; k++) {
        double cycles = points[sampled(k, n)].days / period;
        float angle = (float)(2 * M_PI * (cycles - floor(cycles)));
        cosines += cosf(angle), sines += sinf(angle);
    }
    return (cosines * cosines + sines * sines) / (float)(count * count);
}

/* Counts the cadences from point to point, and fits a line through the times. */
static double refine_step(const ff_timed_point *points, int n, double step) {
    double count = 0, sums[4] = {0};
    for (int i = 1; i < n; i++) {
        double days = points[i].days - points->days;
        count += round((points[i].days - points[i - 1].days) / step);
        if (count >= 16) step = days / count;
        sums[0] += count, sums[1] += days, sums[2] += count * count, sums[3] += count * days;
    }
    return (n * sums[3] - sums[0] * sums[1]) / (n * sums[2] - sums[0] * sums[0]);
}

static bool are_multiples(const ff_timed_point *points, int n, double step, double tolerance) {
    for (int i = 1; i < n; i++) {
        double steps = (points[i].days - points[i - 1].days) / step;
        if (fabs(steps - round(steps)) > tolerance) return false;
    }
    return true;
}

/* Nightly visits gather at one time of day too, so a long step must be exact. A spacecraft's short
 * one may wander with its orbit. */
static double find_cadence(const ff_timed_point *points, int n, double *gaps) {
    int n_gaps = 0;
    for (int k = 0; k < FF_MIN(n - 1, MOST_SAMPLED); k++) {
        const ff_timed_point *own = points + sampled(k, n - 1);
        if (own[1].days > own->days) gaps[n_gaps++] = own[1].days - own->days;
    }
    if (n_gaps < 8) return 0;
    double step = ff_nth_least(gaps, n_gaps, n_gaps / 8);
    for (int parts = 1; parts <= 4; parts *= 2)
        if (are_multiples(points, n, step / parts, 1e-3))
            return refine_step(points, n, step / parts);
    if (step > FF_PAUSE_DAYS || !are_multiples(points + n / 2, FF_MIN(n / 2, 4), step, 0.05))
        return 0;
    step = refine_step(points, n, step);
    return window_at(points, n, step) > 0.5 ? step : 0;
}

void ff_describe_sampling(ff_traits *traits, const ff_timed_point *points, int n, double *room) {
    double watched = 0;
    for (int i = 1; i < n; i++) {
        const double gap = points[i].days - points[i - 1].days;
        watched += FF_MIN(gap, FF_PAUSE_DAYS);
        traits->night_days += gap > FF_DAYTIME_GAP_DAYS ? 0 : (float)gap;
    }
    int64_t n_pairs = 0;
    for (int i = 0, first = 0; i < n; n_pairs += i++ - first)
        while (points[i].days - points[first].days > 1.0 / 24)
            first++;
    traits->visit_points = 1 + 2 * (float)n_pairs / (float)n;
    traits->on_whole_days = are_multiples(points, n, 1, 1e-6);
    traits->cadence_days = traits->on_whole_days ? 1 : find_cadence(points, n, room);
    if (traits->cadence_days > 0)
        traits->cadence_jitter = fmax(1 - window_at(points, n, traits->cadence_days) - 1e-5, 0);
    traits->daily_window = (float)window_at(points, n, 1);
    if (points[n - 1].days - points->days > 2 * FF_YEAR)
        traits->yearly_window = (float)window_at(points, n, FF_YEAR);
    traits->is_nightly = traits->daily_window > FF_NIGHTLY_WINDOW;
    traits->is_continuous = n >= FF_CONTINUOUS_POINTS && watched > FF_CONTINUOUS_DAYS &&
                            !traits->is_nightly &&
                            watched > FF_CONTINUOUS_SHARE * (points[n - 1].days - points->days) &&
                            watched < FF_CONTINUOUS_STEP_DAYS * n;
}

/* The times at which `smooth` falls to half of its peak on either side. */
static void find_half_times(const ff_timed_point *points, const double *smooth, int n, int peak,
                            double half_days[2]) {
    for (int side = 0, way = -1; side < 2; side++, way = 1) {
        int i = peak;
        while (i + way >= 0 && i + way < n && smooth[i + way] / smooth[peak] > 0.5)
            i += way;
        half_days[side] = (points[i].days + points[FF_MAX(0, FF_MIN(i + way, n - 1))].days) / 2;
    }
}

static ff_excursion find_excursion(const ff_timed_point *points, const double *smooth, int n,
                                   double sign) {
    int peak = 0;
    for (int i = 1; i < n; i++)
        if (sign * smooth[i] > sign * smooth[peak]) peak = i;
    double size = sign * smooth[peak], span = points[n - 1].days - points->days, half[2];
    if (!(size > 0)) return (ff_excursion){0};
    find_half_times(points, smooth, n, peak, half);
    double top =
        ff_clamp(points[peak].days, 0.8 * half[0] + 0.2 * half[1], 0.2 * half[0] + 0.8 * half[1]);
    ff_excursion found = {(float)smooth[peak],
                          (float)(top / span),
                          (float)((top - half[0]) / span),
                          (float)((half[1] - top) / span),
                          0,
                          0};
    bool is_inside = false;
    for (int i = 0; i < n; i++) {
        bool is_high = sign * smooth[i] > (is_inside ? 0.25 : 0.5) * size;
        found.n_like += is_high && !is_inside;
        found.like_share += (float)(is_inside = is_high);
    }
    found.like_share /= (float)n;
    return found;
}

void ff_describe_values(ff_traits *traits, const ff_timed_point *points, int n, double *room) {
    double weight = 0, squares = 0, cubes = 0, fourths = 0, stated = 0;
    for (int i = 0; i < n; i++) {
        double value = FF_MAX(-8, FF_MIN(points[i].value, 8)),
               w = 1 / FF_MAX(points[i].variance, 1);
        double square = w * value * value;
        weight += w, squares += square, cubes += square * value, fourths += square * value * value;
        stated += FF_MIN(points[i].variance, FF_MOST_COUNTED_VARIANCE);
    }
    double variance = squares / weight + 1e-12;
    traits->variance = (float)variance, traits->mean_stated = (float)(stated / n);
    traits->skewness = (float)(cubes / weight / (variance * sqrt(variance)));
    traits->kurtosis = (float)(fourths / weight / (variance * variance));
    const int n_steps = FF_MIN(n - 1, MOST_SAMPLED);
    for (int k = 0; k < n_steps; k++) {
        const ff_timed_point *own = points + sampled(k, n - 1);
        room[k] = own[1].value - own->value;
    }
    traits->step_variance = (float)(pow(ff_robust_scatter(room, n_steps), 2) / 2);
    for (int i = 0; i < n; i++) { /* the median of three, which no lone outlier moves */
        int middle = FF_MAX(n > 1, FF_MIN(i, n - 2));
        double a = points[FF_MAX(middle - 1, 0)].value, b = points[middle].value;
        double c = points[FF_MIN(middle + 1, n - 1)].value;
        room[i] = FF_MAX(FF_MIN(a, b), FF_MIN(FF_MAX(a, b), c));
    }
    for (int side = 0; side < 2; side++)
        traits->excursions[side] = find_excursion(points, room, n, side ? -1 : 1);
}
