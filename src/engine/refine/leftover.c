#include "engine/refine/leftover.h"

#include <math.h>

#include "core/util.h"

enum { FEWEST_KNOTS = 16, MOST_KNOTS = 256, MIN_POINTS_A_KNOT = 3 };
/* In units of the residuals' variance: six standard deviations. */
#define BEYOND_CHANCE 36.0

/* Weighted sums at knots even in phase; a point is shared between its two nearest. */
typedef struct {
    int n_knots;
    double weight[MOST_KNOTS + 2], sum[MOST_KNOTS + 2];
    const double *phase;
} smoother;

static void deposit(smoother *curve, const ff_star *star, int64_t i, double sign) {
    double position = curve->phase[i] * curve->n_knots;
    int below = (int)position;
    for (int side = 0; side < 2; side++) {
        double share = sign * star->w[i] * (side ? position - below : 1 - (position - below));
        int knot = (below + side) & (curve->n_knots - 1);
        curve->weight[knot] += share;
        curve->sum[knot] += share * star->terms[i].residual;
    }
}

/* `prior_weight` draws the prediction to zero where few points lie. */
static double predict(const smoother *curve, int64_t i, double prior_weight) {
    double position = curve->phase[i] * curve->n_knots, sum = 0, weight = prior_weight;
    int below = (int)position;
    for (int side = 0; side < 2; side++) {
        double share = side ? position - below : 1 - (position - below);
        int knot = (below + side) & (curve->n_knots - 1);
        weight += share * curve->weight[knot];
        sum += share * curve->sum[knot];
    }
    return sum / weight;
}

static double predicted_chi2(const ff_star *star, smoother *curve, double night_days) {
    double mean_weight = 0, cross = 0, power = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        deposit(curve, star, i, 1);
        mean_weight += star->w[i] / (double)star->n_points;
    }
    for (int64_t first = 0, end; first < star->n_points; first = end) {
        end = ff_group_end(star->order, star->n_points, first, night_days);
        for (int64_t j = first; j < end; j++)
            deposit(curve, star, star->order[j].index, -1);
        for (int64_t j = first; j < end; j++) {
            int64_t i = star->order[j].index;
            double prediction = predict(curve, i, mean_weight / 2);
            cross += star->w[i] * prediction * star->terms[i].residual;
            power += star->w[i] * prediction * prediction;
        }
        for (int64_t j = first; j < end; j++)
            deposit(curve, star, star->order[j].index, 1);
    }
    return cross > 0 ? cross * (cross / power) : 0;
}

double ff_repeating_chi2(ff_star *star, const ff_fit *fit) {
    double *phase = star->scratch[0], most = 0;
    for (int64_t i = 0; i < star->n_points; i++) {
        double cycles = fit->phase + fit->frequency * star->time[i];
        phase[i] = cycles - floor(cycles);
    }
    for (int n = FEWEST_KNOTS; n <= MOST_KNOTS && n * MIN_POINTS_A_KNOT <= star->n_points; n *= 2) {
        /* Points of one cycle predict each other at any period. */
        smoother curve = {.n_knots = n, .phase = phase};
        double days = fmax(FF_NIGHT_DAYS, 0.5 / fit->frequency);
        most = fmax(most, predicted_chi2(star, &curve, days));
    }
    return most > BEYOND_CHANCE * fit->chi2 / (double)star->n_points ? most : 0;
}
