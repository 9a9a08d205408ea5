#include "engine/select.h"

/* The hits form a heap with the best on top, since only the first few are ever wanted in order. */
static void sift_down(ff_hit *heap, int64_t n, int64_t at) {
    ff_hit moved = heap[at];
    for (int64_t child = 2 * at + 1; child < n; at = child, child = 2 * at + 1) {
        child += child + 1 < n && ff_hit_beats(&heap[child + 1], &heap[child]);
        if (!ff_hit_beats(&heap[child], &moved)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Takes hits best first, skipping any within `separation` / span of one already taken. */
static int take_apart(ff_hit *hits, int64_t n_hits, const ff_trials *trials, double span_days,
                      double separation, int keep, ff_candidate *taken) {
    double frequencies[FF_MAX_KEEP];
    int n_taken = 0;
    for (int64_t at = n_hits / 2 - 1; at >= 0; at--)
        sift_down(hits, n_hits, at);
    for (int64_t n_left = n_hits - 1; n_left >= 0 && n_taken < keep; n_left--) {
        ff_hit best = hits[0];
        hits[0] = hits[n_left];
        hits[n_left] = best;
        if (n_left > 0) sift_down(hits, n_left, 0);
        double period = ff_trial_period(trials, best.job), frequency = 1 / period;
        bool apart = true;
        for (int i = 0; i < n_taken && apart; i++)
            apart = fabs(frequency - frequencies[i]) * span_days >= separation;
        if (!apart) continue;
        frequencies[n_taken] = frequency;
        taken[n_taken++] = (ff_candidate){period, best.score, best.template_index, best.shift};
    }
    return n_taken;
}

void ff_select_candidates(ff_hit *hits, int64_t n_hits, const ff_trials *trials, double span_days,
                          int keep, ff_candidate *candidates) {
    for (int i = take_apart(hits, n_hits, trials, span_days, FF_DISTINCT, keep, candidates);
         i < keep; i++)
        candidates[i] = (ff_candidate){.period = NAN, .template_index = -1, .shift = -1};
}

double ff_select_contenders(ff_hit *hits, int64_t *n_hits, const ff_trials *trials,
                            double span_days, int keep) {
    ff_candidate taken[FF_MAX_KEEP];
    int n_taken = take_apart(hits, *n_hits, trials, span_days, FF_INDEPENDENT, keep, taken);
    if (n_taken == 0 || n_taken < keep) return 0;
    double threshold = taken[n_taken - 1].score;
    int64_t n_kept = 0;
    for (int64_t i = 0; i < *n_hits; i++)
        if (hits[i].score >= threshold) hits[n_kept++] = hits[i];
    *n_hits = n_kept;
    return threshold;
}
