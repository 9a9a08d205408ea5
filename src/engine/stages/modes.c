/* Prewhitening: the strongest peak or modulation that a star's model leaves joins it, and all is
 * fitted again, until none is significant. */
#include "core/base/error.h"
#include "core/base/util.h"
#include "engine/measure/combinations.h"
#include "engine/search/search.h"
#include "engine/weigh/evidence.h"

enum {
    SPARE_PARAMETERS = 32, /* for the last mode, a modulation, and later stages */
    STEPS_A_CYCLE = 4
};
enum { STRONGEST, PEAK, OVERTONE, MODULATION, WANDER };

static bool is_on(const ff_settings *settings) {
    return settings->refine && settings->portrait;
}

static double cost(const ff_plan *plan, const ff_curve_size *size) {
    (void)plan;
    return size->n_jobs > 0 ? 0.003 * size->n_scanned + 2 * ff_model_cost(size) : 0;
}

static int count_modes(const ff_star *star, bool independent) {
    int n = 0;
    for (int m = 0; m < ff_count(star->full, FF_TERM_MODES) / FF_MODE_SIZE; m++)
        n += star->modes[m].is_independent == independent;
    return n;
}

static bool has_points_to_spare(const ff_batch_work *work, const ff_star *star) {
    return work->series.curves[star->full->curve].n_points - star->full->result.n_absorbed >
           FF_FEWEST_SPARE_POINTS;
}

static bool seeks_mode(const ff_batch_work *work, const ff_star *star) {
    int n_sought = (int)work->plan->settings.modes - 1, n_spare = count_modes(star, false);
    return count_modes(star, true) < n_sought && n_spare <= FF_SPARE_PEAKS + n_sought &&
           n_spare + n_sought < FF_MAX_PREWHITENED &&
           star->full->first[FF_N_TERMS] < FF_MAX_PARAMETERS - SPARE_PARAMETERS;
}

/* Red noise that changes within hours has followed the modes that the model still lacks. */
static bool holds_modes(const ff_batch_work *work, const ff_fit *fit) {
    return work->traits[fit->curve].is_continuous && ff_slow_ratio(fit) > 1 &&
           ff_slow_days(fit) < FF_NIGHT_DAYS;
}

static void keep_residuals(ff_tasks *fits, const ff_batch_work *work, ff_fit *fit) {
    fit->is_kept = true;
    fit->view =
        FF_VIEW | FF_LESS_SIGNAL | FF_LESS_OUTLIERS | (holds_modes(work, fit) ? 0 : FF_LESS_SLOW);
    ff_add_fit(fits, fit);
}

/* The best description so far, with as many harmonics as it can show and a bend. */
static void start_full_model(ff_tasks *fits, const ff_batch_work *work, ff_star *star) {
    const ff_fit *best = NULL;
    double most = -INFINITY;
    for (int m = 0; m < FF_N_MULTIPLES; m++) {
        const ff_multiple *own = &star->multiples[m];
        const ff_fit *both[] = {own->match ? own->shape.fit : NULL, own->eclipses};
        for (int k = 0; k < 2; k++)
            if (both[k] && both[k]->result.log_evidence - FF_TWICE_LOG_PRICE * m > most)
                best = both[k], star->full_multiple = m,
                most = best->result.log_evidence - FF_TWICE_LOG_PRICE * m;
    }
    if (!best) return;
    const ff_subject subject = ff_subject_of(work, best->curve);
    ff_draft draft;
    ff_fit *fit = ff_draft_from(&draft, best);
    if (!ff_count(fit, FF_TERM_ECLIPSES))
        ff_add_harmonics(
            fit, FF_TERM_HARMONICS,
            ff_affordable_harmonics(&subject, ff_gain_of(star, best), FF_FULL_HARMONICS),
            ff_rms_of(fit));
    ff_free_bend(fit);
    /* A transit's host has its harmonics among the modes already. */
    for (int m = 0; m < ff_count(fit, FF_TERM_MODES) / FF_MODE_SIZE; m++)
        star->modes[m] = (ff_mode_note){star->host_log_false_alarms,
                                        .is_independent = m == 0 && work->plan->settings.modes > 1};
    keep_residuals(fits, work, fit);
}

static void add_window(ff_tasks *windows, int32_t index, int label, double low, double high) {
    ff_periodogram window = {index,
                             label,
                             label >= MODULATION ? FF_OF_MODULATIONS : FF_OF_RESIDUALS,
                             1 + (int)ceil((high - low) * STEPS_A_CYCLE),
                             low,
                             .step = 1.0 / STEPS_A_CYCLE};
    ff_tasks_add(windows, &window, sizeof window, sizeof window);
}

/* A phase that wanders has more power at slow modulations, so each stretch has its own background.
 */
static void add_first_windows(ff_tasks *windows, const ff_batch_work *work, const ff_star *star) {
    const ff_series_curve *curve = &work->series.curves[star->full->curve];
    double fastest = fmin(ff_fastest_modulation(work, star), 2e8 / curve->n_points);
    add_window(windows, star->full->curve, WANDER, FF_WANDER_CYCLES);
    for (double low = 1; low < fastest && !ff_count(star->full, FF_TERM_MODULATION);
         low = 3 * low + 12)
        add_window(windows, star->full->curve, MODULATION, low, fmin(3 * low + 12, fastest));
    double hump = ff_cycles_of(star->full) * (star->full_multiple + 1), days = curve->span / hump;
    if (ff_count(star->full, FF_TERM_MODES) || days < FF_SHORTEST_RRD_DAYS ||
        days > FF_LONGEST_RRD_DAYS)
        return;
    if (days < FF_LONGEST_OVERTONE_DAYS)
        add_window(windows, star->full->curve, OVERTONE, FF_LEAST_RRD_RATIO * hump,
                   FF_MOST_RRD_RATIO * hump);
    else
        add_window(windows, star->full->curve, OVERTONE, hump / FF_MOST_RRD_RATIO,
                   hump / FF_LEAST_RRD_RATIO);
}

typedef struct {
    double cycles, log_prior; /* the latter for each cycle */
    double excess_noise;      /* about the peak, over what the model's noise says */
    double log_odds, rank;
    bool is_modulation, is_independent;
} finding;

/* ln of one over the false alarms, by Rice's count of peaks over the prior's range. */
static double log_odds_of(finding found, double gain) {
    gain /= found.excess_noise;
    return gain + found.log_prior - (found.is_modulation ? 1.5 : 0.5) * log(fmax(gain, 1));
}

static void note_odds(ff_star *star, finding found) {
    if (found.is_modulation)
        star->modulation_log_odds = fmax(star->modulation_log_odds, found.log_odds);
    if (found.is_independent) star->mode_log_odds = fmax(star->mode_log_odds, found.log_odds);
}

/* By the rise in ln(likelihood) that the peak promises. */
static finding judge(const ff_batch_work *work, const ff_periodogram *window) {
    ff_star *star = &work->stars[window->curve];
    const double n = work->series.curves[window->curve].n_points,
                 doubt = 1.5 * sqrt((double)STEPS_A_CYCLE / window->n_steps);
    finding found = {window->cycles, .excess_noise = fmax(1, window->background - doubt),
                     .is_modulation = window->label == MODULATION};
    if (found.is_modulation) {
        found.log_prior = -log(window->cycles * fmax(1, log(ff_fastest_modulation(work, star))));
    } else {
        ff_peak_prior prior = ff_judge_peak(work, star, window->cycles);
        found.log_prior = log(prior.density), found.is_independent = prior.is_independent;
    }
    if (window->label == OVERTONE) {
        star->overtone_excess =
            fmax(0, window->power - log1p((double)window->n_steps / STEPS_A_CYCLE));
        star->overtone_size = 2 * sqrt(star->overtone_excess * star->view.variance /
                                       (n * star->full->result.seen + 1e-9));
    }
    found.log_odds = log_odds_of(found, -(n - star->full->result.n_absorbed - 2) / 2 *
                                            log1p(-fmin(2 * window->power / n, 0.99)));
    note_odds(star, found);
    if (window->label == STRONGEST && holds_modes(work, star->full))
        found.log_odds = INFINITY, found.excess_noise = 1;
    if (!found.is_modulation && !seeks_mode(work, star)) found.log_odds = -INFINITY;
    return found;
}

static ff_fit *draft_with(ff_draft *draft, const ff_star *star, finding found) {
    ff_fit *fit = ff_draft_from(draft, star->full);
    if (found.is_modulation) return ff_add_modulation(fit, found.cycles, true), fit;
    for (int k = 0, n = ff_count(fit, FF_TERM_MODES); k < n - (FF_FREE_MODES - 1) * FF_MODE_SIZE;
         k++)
        FF_OF(fit, MODES, k).spread = 0;
    ff_add_mode(fit, found.cycles, true);
    return fit;
}

/* The stars that go on are pending in the batch. */
static ff_code list_windows(ff_batch_work *work, const ff_tasks *fits, ff_tasks *windows,
                            ff_error *error) {
    for (int64_t i = 0; i < work->batch.n_curves; i++)
        work->batch.curves[i].status = FF_STATUS_OK;
    FF_EACH_TASK(ff_fit, fit, fits) {
        ff_star *star = &work->stars[fit->curve];
        star->full = fit, star->fastest_mode = ff_fastest_mode(work, star);
        if (has_points_to_spare(work, star) && seeks_mode(work, star))
            work->batch.curves[fit->curve].status = FF_STATUS_PENDING;
    }
    FF_TRY(ff_search_residuals(work, error));
    *windows = ff_tasks_begin(work, FF_TASK_PERIODOGRAM);
    FF_EACH_TASK(ff_fit, fit, fits) {
        const ff_trials *trials = &work->trials[fit->curve];
        if (!has_points_to_spare(work, &work->stars[fit->curve])) continue;
        add_first_windows(windows, work, &work->stars[fit->curve]);
        for (int p = 0; p < trials->n_peaks; p++)
            add_window(windows, fit->curve, p ? PEAK : STRONGEST,
                       fmax(trials->peaks[p] - FF_WINDOW_CYCLES, 1),
                       trials->peaks[p] + FF_WINDOW_CYCLES);
    }
    return ff_tasks_run(windows, work, error);
}

/* One star's promising findings, the best first. */
typedef struct {
    int n;
    finding found[FF_MOST_RIVAL_PEAKS], best;
    const ff_fit *fit; /* with the best, if that is significant */
} rivals;

static void add_rival(rivals *own, finding found) {
    if (!(found.log_odds > FF_PROMISING_PEAK_LOG_ODDS)) return;
    for (int r = 0; r < own->n; r++)
        if (own->found[r].is_modulation == found.is_modulation &&
            fabs(own->found[r].cycles - found.cycles) < 1)
            return;
    int place = own->n;
    while (place > 0 && found.log_odds > own->found[place - 1].log_odds)
        place--;
    if (place == FF_MOST_RIVAL_PEAKS) return;
    own->n = FF_MIN(own->n + 1, FF_MOST_RIVAL_PEAKS);
    memmove(own->found + place + 1, own->found + place,
            (size_t)(own->n - 1 - place) * sizeof found);
    own->found[place] = found;
}

/* Red noise takes much of a missing mode, and more of one daily alias than of another. So only fits
 * can judge them. */
static ff_code fit_rivals(ff_batch_work *work, rivals *all, ff_error *error) {
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work)
        for (int r = 0; r < all[i].n &&
                        all[i].found[r].log_odds >= FF_RIVAL_PEAK_SHARE * all[i].found->log_odds;
             r++) {
            ff_draft draft;
            draft_with(&draft, star, all[i].found[r])->label = r;
            ff_add_fit(&fits, &draft.fit);
            if (work->traits[i].is_continuous) break; /* which has no aliases */
        }
    FF_TRY(ff_tasks_run(&fits, work, error));
    FF_EACH_TASK(ff_fit, fit, &fits) {
        ff_star *star = &work->stars[fit->curve];
        rivals *own = &all[fit->curve];
        finding found = own->found[fit->label];
        /* Bartlett's correction, since the noise is fitted too. */
        const double gain =
            (fit->result.log_likelihood - star->full->result.log_likelihood) *
            (1 - fit->result.n_absorbed / (double)work->series.curves[fit->curve].n_points);
        found.log_odds = log_odds_of(found, gain);
        note_odds(star, found);
        /* A strong peak raises its own background, which therefore only judges its significance. */
        found.rank = log_odds_of(found, found.excess_noise * gain);
        if (found.log_odds > -log(FF_SIGNIFICANT) && (!own->fit || found.rank > own->best.rank))
            own->fit = fit, own->best = found;
    }
    return FF_OK;
}

static ff_code add_findings(ff_batch_work *work, const ff_tasks *windows, ff_tasks *fits,
                            ff_error *error) {
    rivals *all = FF_RESERVE(&work->scratch->finalists, rivals, work->batch.n_curves);
    if (!all) return ff_no_memory(error);
    memset(all, 0, (size_t)work->batch.n_curves * sizeof *all);
    FF_EACH_TASK(ff_periodogram, window, windows)
    if (window->label == WANDER)
        work->stars[window->curve].wander = window->background;
    else
        add_rival(&all[window->curve], judge(work, window));
    FF_TRY(fit_rivals(work, all, error));
    *fits = ff_tasks_begin(work, FF_TASK_FIT);
    FF_EACH_STAR (star, i, work) {
        if (!all[i].fit) continue;
        const finding best = all[i].best;
        if (!best.is_modulation)
            star->modes[ff_count(star->full, FF_TERM_MODES) / FF_MODE_SIZE] =
                (ff_mode_note){(float)-best.log_odds, best.is_independent};
        ff_draft draft;
        keep_residuals(fits, work, ff_draft_from(&draft, all[i].fit));
    }
    return FF_OK;
}

static ff_code run(const void *state, ff_batch_work *work, ff_error *error) {
    (void)state;
    int room = (int)FF_MIN(2 * work->plan->settings.modes + FF_SPARE_PEAKS + 1 + FF_HOST_HARMONICS,
                           FF_MAX_PREWHITENED);
    ff_mode_note *notes =
        FF_RESERVE(&work->scratch->modes, ff_mode_note, (work->batch.n_curves * room));
    if (!notes) return ff_no_memory(error);
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT), windows;
    FF_EACH_STAR (star, i, work) {
        star->modes = notes + (int64_t)i * room;
        if (ff_is_significant(star) && !star->wanders) start_full_model(&fits, work, star);
    }
    for (;;) {
        FF_TRY(ff_run_views(&fits, work, error));
        if (fits.n == 0) return FF_OK;
        FF_TRY(list_windows(work, &fits, &windows, error));
        FF_TRY(add_findings(work, &windows, &fits, error));
    }
}

const ff_stage ff_modes_stage = {
    .name = "modes",
    .about =
        "Gives a significant star a rate of period change, and prewhitens it for further modes "
        "and a modulation",
    .settings = "portrait modes modulation",
    .is_on = is_on,
    .cost = cost,
    .run = run};
