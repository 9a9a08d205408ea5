/* A portrait's normal equations under correlated noise, and their solution by a team. C and CUDA.
 */
#ifndef FF_CORE_PORTRAIT_EQUATIONS_H
#define FF_CORE_PORTRAIT_EQUATIONS_H

#include "core/portrait/noise.h"

/* Points are taken a tile at a time, and columns a chunk at a time. */
enum { FF_TILE = 64, FF_CHUNK = 8 };

/* A team's memory. Columns 0 up to n_free are the free parameters', and the residual's is next. */
typedef struct {
    int32_t n_free, stride;
    int16_t column[FF_N_PARAMETERS], parameter[FF_N_PARAMETERS];
    double trial[FF_N_PARAMETERS], step[FF_N_PARAMETERS], root[FF_N_PARAMETERS];
    double costs[FF_N_WALKS];
    double promise; /* the fall in chi2 that the whole step would bring */
    /* Rows of `stride` numbers, which follow this struct. */
    double *walks, *tile, *matrix, *inverse;
} ff_easel;

FF_SHARED int ff_count_free(const ff_portrait *portrait) {
    int n_free = 0;
    for (int p = 0; p < FF_N_PARAMETERS; p++)
        n_free += portrait->spread[p] > 0;
    return n_free;
}

/* Whole chunks, and one number more, which spreads a column over the banks of shared memory. */
FF_SHARED int ff_easel_stride(int n_free) {
    return (n_free + 2 + FF_CHUNK - 1) / FF_CHUNK * FF_CHUNK + 1;
}

/* Enough for any of these portraits. */
static inline int64_t ff_easel_bytes(const ff_portrait *portraits, int64_t n) {
    int64_t stride = 0;
    for (int64_t i = 0; i < n; i++) {
        int own = ff_easel_stride(ff_count_free(&portraits[i]));
        if (own > stride) stride = own;
    }
    return (int64_t)sizeof(ff_easel) +
           stride * (1 + FF_TILE + 2 * stride) * (int64_t)sizeof(double);
}

FF_SHARED void ff_set_easel(ff_easel *easel, const ff_portrait *portrait) {
    easel->n_free = ff_count_free(portrait);
    int stride = easel->stride = ff_easel_stride(easel->n_free);
    for (int p = 0, next = 0; p < FF_N_PARAMETERS; p++) {
        bool is_free = portrait->spread[p] > 0;
        easel->column[p] = (int16_t)(is_free ? next : easel->n_free + 1);
        if (is_free) easel->parameter[next++] = (int16_t)p;
        easel->trial[p] = portrait->at[p];
    }
    easel->walks = (double *)(easel + 1);
    easel->tile = easel->walks + stride;
    easel->matrix = easel->tile + FF_TILE * stride;
    easel->inverse = easel->matrix + stride * stride;
}

/* nvcc would make single bytes of a memcpy. */
FF_SHARED void ff_copy_chunk(double *to, const double *from) {
    FF_UNROLL
    for (int k = 0; k < FF_CHUNK; k++)
        to[k] = from[k];
}

/* The filter is linear, so it whitens each parameter's slopes as it does the residuals. */
FF_SHARED void ff_whiten(const ff_easel *easel, const ff_point_fit *fits, int n_rows, int first,
                         bool times_surprise) {
    double walks[FF_CHUNK], *row = easel->tile + first;
    int stride = easel->stride;
    ff_copy_chunk(walks, easel->walks + first);
    for (int i = 0; i < n_rows; i++, row += stride) {
        double decay = fits[i].decay, pull = fits[i].pull;
        double factor = fits[i].precision * (times_surprise ? (double)fits[i].surprise : 1.0);
        FF_UNROLL
        for (int k = 0; k < FF_CHUNK; k++) {
            double expected = decay * walks[k], surprise = row[k] - expected;
            walks[k] = expected + pull * surprise;
            row[k] = factor * surprise;
        }
        for (int k = 0; times_surprise && i > 0 && fits[i].joins_visit && k < FF_CHUNK; k++) {
            row[k] += row[k - stride];
            row[k - stride] = 0;
        }
    }
    ff_copy_chunk(easel->walks + first, walks);
}

FF_SHARED void ff_add_products(const ff_easel *easel, int n_rows, int j, int first) {
    double sums[FF_CHUNK], *entries = easel->matrix + j * easel->stride + first;
    ff_copy_chunk(sums, entries);
    for (int i = 0; i < n_rows; i++) {
        const double *row = easel->tile + i * easel->stride;
        FF_UNROLL
        for (int k = 0; k < FF_CHUNK; k++)
            sums[k] += row[j] * row[first + k];
    }
    ff_copy_chunk(entries, sums);
}

/* The lower triangle of the columns' products, at the trial parameters. With `times_surprise`, each
 * visit counts by its own squared residual, which gives the scatter of the gradient. */
FF_SHARED void ff_sum_equations(const ff_series *series, const ff_portrait *portrait,
                                ff_easel *easel, bool times_surprise) {
    const ff_series_curve *curve = &series->curves[portrait->curve];
    int stride = easel->stride, n_chunks = stride / FF_CHUNK, n_free = easel->n_free;
    FF_TEAM_FOR (i, stride * stride)
        easel->matrix[i] = 0;
    FF_TEAM_FOR (i, stride)
        easel->walks[i] = 0;
    for (int32_t begin = 0; begin < curve->n_points; begin += FF_TILE) {
        int n_rows = curve->n_points - begin < FF_TILE ? curve->n_points - begin : FF_TILE;
        FF_TEAM_FOR (i, n_rows) {
            const ff_series_point *point = &series->points[curve->begin + begin + i];
            ff_fetch_fit(series, curve, begin + i); /* for the whitening */
            ff_fetch_fit(series, curve, begin + i + FF_TILE);
            ff_slopes slopes = {easel->tile + i * stride, easel->column};
            for (int k = 0; k < stride; k++)
                slopes.row[k] = 0;
            double value = ff_portray_point(series, portrait, easel->trial, point, slopes).value;
            slopes.row[n_free] = point->value - value;
        }
        FF_TEAM_MEET();
        FF_TEAM_FOR (chunk, n_chunks)
            ff_whiten(easel, ff_point_fits(series, portrait->curve) + begin, n_rows,
                      chunk * FF_CHUNK, times_surprise);
        FF_TEAM_MEET();
        FF_TEAM_FOR (item, (n_free + 1) * n_chunks) {
            int j = item % (n_free + 1), first = item / (n_free + 1) * FF_CHUNK;
            if (first <= j) ff_add_products(easel, n_rows, j, first);
        }
        FF_TEAM_MEET();
    }
}

/* Adds the priors. With `holds`, a parameter that presses against its limit stays there. */
FF_SHARED void ff_add_priors(const ff_portrait *portrait, ff_easel *easel, bool holds) {
    double *gradient = easel->matrix + easel->n_free * easel->stride;
    for (int j = 0; j < easel->n_free; j++) {
        int p = easel->parameter[j];
        double firmness = 1 / ((double)portrait->spread[p] * portrait->spread[p]);
        double at = easel->trial[p], pull = portrait->centre[p] - at;
        double *diagonal = &easel->matrix[j * easel->stride + j];
        *diagonal += firmness;
        gradient[j] += firmness * pull;
        gradient[easel->n_free] += firmness * pull * pull;
        double pressed = at + (gradient[j] > 0 ? 1e-9 : -1e-9);
        if (holds && ff_allowed(p, pressed) != pressed) *diagonal *= 1e20;
    }
}

/* Cholesky's method. The factor's diagonal goes in `root`, and the residual's row becomes the
 * gradient divided by the factor. */
FF_SHARED void ff_factor(ff_easel *easel) {
    for (int j = 0; j < easel->n_free; j++) {
        const double *own = easel->matrix + j * easel->stride;
        double rest = own[j];
        for (int k = 0; k < j; k++)
            rest -= own[k] * own[k];
        double root = sqrt(fmax(rest, 1e-13 * own[j]));
        if (FF_TEAM_LEADS) easel->root[j] = root;
        FF_TEAM_FOR (below, easel->n_free - j) {
            double *row = easel->matrix + (j + 1 + below) * easel->stride, entry = row[j];
            for (int k = 0; k < j; k++)
                entry -= row[k] * own[k];
            row[j] = entry / root;
        }
        FF_TEAM_MEET();
    }
}

FF_SHARED void ff_substitute_forward(const ff_easel *easel, double *vector) {
    for (int j = 0; j < easel->n_free; j++) {
        double rest = vector[j];
        for (int k = 0; k < j; k++)
            rest -= easel->matrix[j * easel->stride + k] * vector[k];
        vector[j] = rest / easel->root[j];
    }
}

FF_SHARED void ff_substitute_back(const ff_easel *easel, double *vector) {
    for (int j = easel->n_free - 1; j >= 0; j--) {
        double solved = vector[j] /= easel->root[j];
        for (int k = 0; k < j; k++)
            vector[k] -= easel->matrix[j * easel->stride + k] * solved;
    }
}

FF_SHARED double ff_squared_length(const double *vector, int n) {
    double sum = 0;
    for (int j = 0; j < n; j++)
        sum += vector[j] * vector[j];
    return sum;
}

#endif
