/* The model's likelihood, errors and evidence agree with whole matrices, for every term. */
#include "core/base/util.h"
#include "core/model/outliers.h"
#include "support/dense_model.h"
#include "support/fitting.h"
#include "support/series.h"
#include "support/synthetic.h"

enum { N_BANDS = 2, N_CURVES = 3 };
static const int SIZES[N_CURVES] = {19, 130, 333};

typedef struct {
    ff_bank bank;
    test_survey survey;
    staged batch;
} scene;

/* Visits of one to three points on a sinusoid and a drift, with an outlier in every thirty. */
static int make_scene(void **state) {
    scene *self = *state = FF_NEW(scene, 1);
    ff_random random = ff_random_stream(1, 0);
    random_bank(&self->bank, &random, 3, N_BANDS, 256);
    self->survey = survey_new(N_BANDS);
    for (int c = 0; c < N_CURVES; c++) {
        survey_add_curve(&self->survey);
        double time = 58000;
        for (int i = 0; i < SIZES[c]; i++) {
            time += ff_random_uniform(&random, 0, ff_random_below(&random, 2) ? 0.05 : 2);
            double error = ff_random_uniform(&random, 0.03, 0.08),
                   wild = i % 30 == 7 ? ff_random_uniform(&random, -3, 3) : 0;
            survey_add_point(&self->survey, time,
                             15 + 0.2 * sin(3 * time) + 0.1 * sin(time / 9) +
                                 error * ff_random_normal(&random) + wild,
                             error, i % 3 == 0);
        }
    }
    ff_settings settings = sampled_settings();
    set(&settings, "refine", "on"), set(&settings, "slow_variation", "on");
    ff_curves curves = survey_curves(&self->survey);
    curves.period = NULL;
    stage_until(&self->batch, "load", &self->bank, &settings, &curves);
    return 0;
}

static int free_scene(void **state) {
    scene *self = *state;
    unstage(&self->batch);
    survey_free(&self->survey);
    ff_bank_free(&self->bank);
    free(self);
    return 0;
}

static void add_noise(ff_fit *fit, const ff_subject *subject, int kind) {
    if (kind == 1 || kind == 2 || kind == 3) ff_add_walks(fit, subject, 0.4, 20, 0.1);
    if (kind == 2) ff_add_oscillator(fit, subject, 0.3, 7, 0.65);
    if (kind == 3) ff_add_colour(fit, subject, (double[]){6.2, 6.5});
    if (kind == 4) ff_add_rotation(fit, subject, 0.5, 4, 0.2);
    if (kind % 2) fit->fits_error_scales = true, fit->error_scale[1] = 2.5F;
    fit->loading[1] = 1.3F, fit->fits_loadings = false;
}

static void add_mean(ff_fit *fit, const ff_subject *subject, const ff_plan *plan, int kind) {
    if (kind == 0) return;
    if (kind == 1)
        return ff_add_event(fit, subject, (ff_excursion){-1.5F, 0.1F, 0.03F, .fall = 0.08F});
    const int k = kind == 2 ? 0 : 2; /* a sinusoid, or an eclipse */
    ff_add_template(fit, subject, &plan->outlines[k],
                    (ff_placing){k, 0.2, subject->curve->span * 0.477, 0.3, 0.7});
    ff_add_harmonics(fit, FF_TERM_HARMONICS, 3, 2);
    if (kind == 2) ff_add_mode(fit, 31.3, true), ff_add_modulation(fit, 3.7, true);
    if (kind == 3) ff_add_alternation(fit);
    if (kind == 4)
        ff_add_eclipses(
            fit, subject,
            &(ff_eclipse_start){{2, 1}, {0.1, 0.55}, {0.3, 0.2}, 0.3, .has_secondary = true});
}

/* No parameter stays at a value, such as 0, that would hide its term. */
static void stir(ff_fit *fit, ff_random *random) {
    for (int p = 0; p < fit->first[FF_FIRST_NOISE_TERM]; p++) {
        ff_parameter *own = &fit->parameters[p];
        own->spread = fminf(own->spread, 3);
        own->centre = own->value = ff_clamp(own->value + fmin(own->spread, fmin(own->reach, 0.3)) *
                                                             ff_random_uniform(random, 0.1, 0.3),
                                            own->low, own->high);
    }
}

static void compare(scene *self, ff_fit *start, const char *what) {
    ff_batch_work *work = &self->batch.work;
    ff_error error;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    ff_add_fit(&fits, start);
    assert_ok(ff_tasks_run(&fits, work, &error), &error);
    const ff_fit *fit = ff_task_at(&fits, 0);
    const dense_result wanted = dense_fit(&work->series, start);
    const double tolerance = 0.01 + 1e-4 * fabs(wanted.log_likelihood);
    double log_prior = fit->has_outliers ? ff_log_outlier_prior(fit->outliers) : 0;
    if (!(fabs(fit->result.log_likelihood - wanted.log_likelihood) < tolerance))
        fail_msg("%s: ln(likelihood) is %.4f, not %.4f", what, fit->result.log_likelihood,
                 wanted.log_likelihood);
    assert_close(fit->result.log_evidence,
                 wanted.log_likelihood + log_prior - wanted.log_determinant / 2, tolerance + 0.1);
    assert_close(fit->result.n_outliers, wanted.n_outliers, 0.02);
    for (int p = 0; p < fit->first[FF_FIRST_NOISE_TERM]; p++)
        if (!(fabs(fit->parameters[p].error - wanted.errors[p]) <= 0.05 * wanted.errors[p]))
            fail_msg("%s: parameter %d has the error %g, not %g", what, p, fit->parameters[p].error,
                     wanted.errors[p]);
}

static void every_term_agrees_with_whole_matrices(void **state) {
    scene *self = *state;
    ff_random random = ff_random_stream(2, 0);
    bool has_term[FF_N_TERMS] = {false};
    for (int i = 0; i < 2 * 5 * 5; i++) {
        const ff_subject subject = ff_subject_of(&self->batch.work, i % N_CURVES);
        ff_draft draft;
        ff_fit *fit = ff_draft_white(&draft, &subject, 0.6);
        add_noise(fit, &subject, i % 5);
        add_mean(fit, &subject, self->batch.plan, i / 5 % 5);
        stir(fit, &random);
        fit->has_outliers = i >= 25, fit->most_iterations = 0;
        if (!fit->has_outliers) FF_OF(fit, WHITE, 0).value = 10;
        for (ff_term_kind kind = 0; kind < FF_N_TERMS; kind++)
            has_term[kind] |= ff_count(fit, kind) > 0;
        char what[32];
        snprintf(what, sizeof what, "model %d", i);
        compare(self, fit, what);
    }
    for (ff_term_kind kind = 0; kind < FF_N_TERMS; kind++)
        if (!has_term[kind]) fail_msg("no model has term %d", kind);
}

/* The curve's own sinusoid has an rms of 0.2 / sqrt(2), and its errors are right. */
static void the_optimiser_finds_the_truth_from_afar(void **state) {
    scene *self = *state;
    ff_batch_work *work = &self->batch.work;
    const ff_subject subject = ff_subject_of(work, N_CURVES - 1);
    const double cycles = subject.curve->span * 3 / (2 * M_PI);
    ff_draft draft;
    ff_fit *fit = ff_draft_white(&draft, &subject, 3);
    fit->has_outliers = fit->fits_error_scales = true, fit->most_iterations = 30;
    fit->error_scale[1] = 20;
    ff_add_walks(fit, &subject, 0.02, 3, 0.1);
    ff_add_mode(fit, cycles + 0.15, true);
    ff_error error;
    ff_tasks fits = ff_tasks_begin(work, FF_TASK_FIT);
    ff_add_fit(&fits, fit);
    assert_ok(ff_tasks_run(&fits, work, &error), &error);
    fit = ff_task_at(&fits, 0);
    const ff_parameter *mode = &FF_OF(fit, MODES, 0);
    assert_close(mode->value, cycles, 3 * mode->error);
    assert_close(subject.curve->scale * hypot(mode[1].value, mode[2].value), 0.2, 0.015);
    assert_close(FF_OF(fit, WHITE, 0).value / subject.curve->typical_variance, 1, 0.25);
    assert_close(log((double)fit->error_scale[1] / fit->error_scale[0]), 0, 0.5);
    assert_close(fit->result.n_outliers, 11, 2);
}

/* As a long curve is cut: in several rows, whose chunks are joined in runs. */
static int cut_finely(void **state) {
    scene *self = *state;
    ff_batch_work *work = &self->batch.work;
    const ff_plan *plan = work->plan;
    const ff_preparation from = {&work->batch,    &work->curves,    work->extras,
                                 &plan->settings, &plan->templates, 4};
    ff_error error;
    assert_ok(ff_prepare_series(&work->series, &from, &work->scratch->series, &error), &error);
    assert_int_equal(work->series.curves[2].chunks.n_lanes, 4 * FF_ROW);
    assert_ok(plan->backend->load_series(work->resident, plan->device_bank, &work->series, &error),
              &error);
    return 0;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_term_agrees_with_whole_matrices),
        cmocka_unit_test(the_optimiser_finds_the_truth_from_afar),
        cmocka_unit_test_setup(every_term_agrees_with_whole_matrices, cut_finely),
        cmocka_unit_test(the_optimiser_finds_the_truth_from_afar)};
    int status = choose_backend(argc, argv);
    return status ? status : cmocka_run_group_tests(tests, make_scene, free_scene);
}
