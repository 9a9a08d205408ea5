#include "engine/weigh/finalists.h"

#include "core/base/error.h"
#include "core/base/numeric.h"
#include "core/base/util.h"
#include "engine/sampled_fit.h"
#include "engine/weigh/chirps.h"
#include "engine/weigh/gates.h"

enum { ZOOM_STEPS = 12 }; /* on each side of a given period or a grid's, out to half a cycle */

void ff_add_match(ff_tasks *matches, const ff_batch_work *work, int32_t index, int label,
                  double cycles, double bend) {
    const ff_match match = {index,
                            label,
                            (float)work->plan->settings.min_coverage,
                            (float)bend,
                            .faint_phase = NAN,
                            .cycles = cycles};
    ff_tasks_add(matches, &match, sizeof match, ff_match_bytes(work->plan->n_classes));
}

int ff_best_class(const ff_batch_work *work, const ff_match *match, double view_rms) {
    int best = -1;
    double most = -INFINITY;
    for (int c = 0; c < work->plan->n_classes; c++) {
        if (match->best[c].template_index < 0) continue;
        double promise = ff_promise_of(work, match, c, view_rms) +
                         ff_log_colours(work, work->stars[match->curve].noise, c);
        if (promise > most) best = c, most = promise;
    }
    return best;
}

/* The template takes over its share of the variance. The white noise starts wide, so that no point
 * is an outlier for the template's being rough. */
static void share_out_noise(ff_fit *fit, double variance, double score, bool is_detrended) {
    double left = fmax(1 - score, 0) + FF_MATCH_MISFIT;
    for (ff_term_kind kind = FF_TERM_OSCILLATOR; kind < FF_N_TERMS; kind++) {
        if (!ff_count(fit, kind) || (is_detrended && kind != FF_TERM_NIGHT)) continue;
        ff_parameter *own = &fit->parameters[fit->first[kind]];
        own->value = fmin(own->value, left * variance) + 0.03 * left * variance;
    }
    ff_parameter *white = &FF_OF(fit, WHITE, 0);
    white->value = fmin(white->value, left * variance) + 0.1 * left * variance;
}

ff_fit *ff_draft_periodic(ff_draft *draft, const ff_batch_work *work, const ff_fit *from,
                          const ff_match *match, int class_index, int most_harmonics) {
    const ff_star *star = &work->stars[match->curve];
    const ff_subject subject = ff_subject_of(work, match->curve);
    const ff_placing placing =
        ff_placing_of_match(match, class_index, sqrt((double)star->view.variance));
    const ff_outline *outline = &work->plan->outlines[placing.template_index];
    ff_fit *fit = ff_draft_from(draft, from);
    ff_remove_period(fit);
    ff_add_template(fit, &subject, outline, placing);
    ff_parameter *cycles = &FF_OF(fit, EPHEMERIS, FF_CYCLES);
    cycles->low = fmax(cycles->low, fmin(star->least_cycles, placing.cycles));
    if (placing.cycles <= star->most_cycles * (1 + 1e-9))
        cycles->high = fmin(cycles->high, fmax(star->most_cycles, placing.cycles));
    double gain =
        -subject.curve->n_points / 2.0 * log(fmax(1 - match->best[class_index].score, 1e-3));
    ff_add_harmonics(fit, FF_TERM_HARMONICS,
                     ff_affordable_harmonics(&subject, gain, most_harmonics),
                     FF_OF(fit, TEMPLATE, FF_AMPLITUDE).value);
    return fit;
}

static bool was_fitted(const ff_star *star, const ff_match *match, int class_index) {
    for (const ff_periodic *own = star->periodic; own < star->periodic + star->n_periodic; own++)
        if (own->fit->template_index == match->best[class_index].template_index &&
            ff_same_period(match->cycles, ff_cycles_of(own->fit)) &&
            ff_count(own->fit, FF_TERM_EVENT) == ff_count(star->null, FF_TERM_EVENT))
            return true;
    return false;
}

/* The second search has seen an eclipse's points winsorised, so it may be as deep as the outliers
 * are. */
static void add_deeper(ff_tasks *fits, const ff_batch_work *work, ff_fit *fit) {
    const ff_templates *templates = &work->plan->templates;
    const double depth = ff_templates_range(templates, fit->template_index, fit->main_band) *
                         fit->template_unit[fit->main_band];
    ff_parameter *rms = &FF_OF(fit, TEMPLATE, FF_AMPLITUDE);
    const double deeper = 0.7 * fit->outliers.width / depth;
    if (!ff_has_eclipses(ff_outline_in(work, fit)) || deeper < 2 * rms->value ||
        fit->outliers.share[0] * (float)work->series.curves[fit->curve].n_points <
            FF_FEWEST_DEEP_POINTS)
        return;
    rms->value = rms->centre = deeper, rms->reach = (float)(2 * deeper);
    ff_remove_term(fit, FF_TERM_HARMONICS);
    ff_add_harmonics(fit, FF_TERM_HARMONICS, 2, deeper);
    ff_add_fit(fits, fit);
}

/* Of one curve's matches. `order` has room for each class of each, and one more row. */
static void add_promising(ff_tasks *fits, const ff_batch_work *work, const ff_tasks *matches,
                          int64_t first, int n, bool is_detrended, ff_keyed *order) {
    const int32_t index = ((const ff_match *)ff_task_at(matches, first))->curve;
    const ff_star *star = &work->stars[index];
    const int n_classes = work->plan->n_classes, n_points = work->series.curves[index].n_points;
    int n_listed = 0, n_fits = 0, n_fitted[FF_MAX_FINALISTS] = {0};
    for (int c = 0; c < n_classes; c++) {
        double colours = ff_log_colours(work, star->noise, c);
        for (int m = 0; m < n; m++) {
            double promise = ff_promise_of(work, ff_task_at(matches, first + m), c,
                                           sqrt((double)star->view.variance));
            if (isfinite(promise))
                order[n_listed++] = (ff_keyed){-promise - colours, m * n_classes + c};
        }
    }
    ff_sort_keyed(order, n_listed);
    /* Errors that a night's points share raise the promise of slow periods alone, so the sampled
     * fit's own winner is always fitted if it is fast. */
    for (int i = 0; i < n_listed; i++) {
        int m = (int)order[i].index / n_classes, c = (int)order[i].index % n_classes;
        const ff_match *match = ff_task_at(matches, first + m);
        bool trails = n_fits >= (n_points > FF_SPARSE_POINTS ? FF_DENSE_FITS : FF_SPARSE_FITS) ||
                      order[i].key - order->key >
                          FF_TRAILING_SHARE * fmax(-order->key, 0) + FF_TRAILING_LOG_ODDS;
        if (trails && (m > 0 || n_fitted[0] > 0 ||
                       match->cycles < FF_FAST_FREQUENCY * work->series.curves[index].span))
            continue;
        if (n_fitted[m]++ >= (n_fits < 2 * FF_CLASSES_A_PERIOD - 1 || n_points <= FF_SPARSE_POINTS
                                  ? FF_CLASSES_A_PERIOD
                                  : 1) ||
            was_fitted(star, match, c))
            continue;
        ff_draft draft;
        ff_fit *fit = ff_draft_periodic(&draft, work, is_detrended ? star->null : star->noise,
                                        match, c, FF_FIRST_HARMONICS);
        share_out_noise(fit, star->view.variance, match->best[c].score, is_detrended);
        ff_add_fit(fits, fit);
        if (n_fits++ < FF_CLASSES_A_PERIOD && is_detrended) add_deeper(fits, work, fit);
    }
}

static ff_code fit_promising(ff_batch_work *work, const ff_tasks *matches, bool is_detrended,
                             ff_error *error) {
    ff_keyed *order =
        FF_RESERVE(&work->scratch->values, ff_keyed, (FF_MAX_FINALISTS * work->plan->n_classes));
    if (!order) return ff_no_memory(error);
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    for (int64_t first = 0, end = 0; first < matches->n; first = end) {
        const ff_match *match = ff_task_at(matches, first);
        bool is_quiet = true;
        for (const ff_match *own; (own = ff_task_at(matches, end)) && own->curve == match->curve;
             end++)
            is_quiet = is_quiet && ff_match_is_quiet(work, own);
        if (is_quiet)
            work->stars[match->curve].is_open = false;
        else
            add_promising(&fits, work, matches, first, (int)(end - first), is_detrended, order);
    }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits)
    ff_enter(work, fit);
    return FF_OK;
}

/* A given period or a grid's may lie anywhere in its peak. */
static ff_code zoom(ff_batch_work *work, ff_error *error) {
    const int keep = work->plan->settings.keep, most = keep * (2 * ZOOM_STEPS + 1);
    double *periods = FF_RESERVE(&work->scratch->found, double, (work->batch.n_curves * most));
    if (!periods) return ff_no_memory(error);
    for (int64_t i = 0; i < work->batch.n_curves; i++, periods += most) {
        const ff_candidate *candidates = work->candidates + i * keep;
        const ff_star *star = &work->stars[i];
        double span = work->batch.curves[i].span;
        int n = 0;
        for (int rank = 0; star->is_open && rank < keep && candidates[rank].score > 0; rank++)
            for (int step = -ZOOM_STEPS; step <= ZOOM_STEPS; step++) {
                double centre = span / candidates[rank].period,
                       cycles = centre + 0.5 * step / ZOOM_STEPS;
                if (step == 0 ||
                    (cycles > fmax(star->least_cycles, centre / 2) && cycles < star->most_cycles))
                    periods[n++] = span / cycles;
            }
        work->trials[i] = (ff_trials){.end = n, .period = periods};
        work->batch.curves[i].origin =
            work->series.curves[i].middle; /* so no time system matters */
    }
    return ff_fit_candidates(work, error);
}

static ff_finalists list_finalists(const ff_batch_work *work, int32_t index, bool is_detrended) {
    const ff_star *star = &work->stars[index];
    const ff_trials *trials = &work->trials[index];
    const ff_candidate *candidates = work->candidates + (int64_t)index * work->plan->settings.keep;
    ff_finalists list = {0};
    for (int rank = 0; rank < FF_MIN(work->plan->settings.keep, 16) && candidates[rank].score > 0;
         rank++) {
        double cycles = work->series.curves[index].span / candidates[rank].period;
        ff_add_finalist(&list, star, cycles, 0);
        if (rank >= FF_DOUBLED_CANDIDATES) continue;
        ff_add_finalist(&list, star, 2 * cycles, 0);
        ff_add_finalist(&list, star, cycles / 2, 0);
    }
    for (int i = 0;
         i < FF_LONG_PERIODS && !is_detrended && !star->given && ff_is_slower_than_run(work, star);
         i++)
        ff_add_finalist(&list, star, 1.1 * pow(1.2, i), 0);
    for (int i = 0; i < trials->n_peaks; i++)
        ff_add_finalist(&list, star, trials->peaks[i], 0);
    return list;
}

ff_code ff_weigh_candidates(ff_batch_work *work, bool is_detrended, ff_error *error) {
    if (work->search != FF_SEARCH_AUTO) FF_TRY(zoom(work, error));
    ff_finalists *lists = FF_RESERVE(&work->scratch->finalists, ff_finalists, work->batch.n_curves);
    if (!lists) return ff_no_memory(error);
    for (int32_t i = 0; i < work->batch.n_curves; i++) {
        lists[i].n = 0;
        if (work->stars[i].is_open && work->batch.curves[i].status == FF_STATUS_PENDING)
            lists[i] = list_finalists(work, i, is_detrended);
    }
    FF_TRY(ff_add_chirps(work, lists, error));
    ff_tasks matches = ff_tasks_begin(work, FF_TASK_MATCH);
    FF_EACH_STAR (star, i, work)
        for (int f = 0; f < lists[i].n; f++)
            ff_add_match(&matches, work, i, 0, lists[i].cycles[f], lists[i].bend[f]);
    FF_TRY(ff_tasks_run(&matches, work, error));
    return fit_promising(work, &matches, is_detrended, error);
}
