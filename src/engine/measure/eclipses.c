#include "engine/measure/eclipses.h"

#include "engine/weigh/evidence.h"

enum { N_PHASES = 256 };
/* Contact to contact, over the width at half depth. */
#define WHOLE_WIDTH 1.6

/* The noise's standard error of the mean over a share of the cycle. */
static double error_over(const ff_batch_work *work, const ff_fit *fit, double share) {
    return sqrt(ff_quick_variance(fit) / fmax(share * work->series.curves[fit->curve].n_points, 1));
}

/* How far a phase lies below its neighbours `reach` away. */
static double dip_at(const double *shape, int phase, int reach) {
    return shape[phase % N_PHASES] -
           (shape[(phase + reach) % N_PHASES] + shape[(phase + N_PHASES - reach) % N_PHASES]) / 2;
}

/* No template has a narrow eclipse on every wave of reflection or spots, so a wave may lead by
 * taking that for outliers. */
static ff_eclipse_start start_at_dip(const ff_fit *fit, const double *shape) {
    const ff_dip dip = fit->result.dip;
    ff_eclipse_start start = {{fmax(dip.depth, 1e-3)},
                              {dip.phase, dip.phase + 0.5},
                              {1.3 * dip.width, 1.3 * dip.width},
                              .floor = 0.5};
    for (int k = 0; k < 4; k++)
        for (int p = 0; p < N_PHASES; p++)
            start.wave[k] +=
                2 * shape[p] / N_PHASES *
                cos(2 * M_PI *
                    ((1 + (k >> 1)) * (fit->faint_phase + (double)p / N_PHASES) - k % 2 / 4.0));
    return start;
}

ff_eclipse_start ff_find_eclipses(const ff_batch_work *work, const ff_fit *fit) {
    const ff_outline *outline = ff_outline_in(work, fit);
    double shape[N_PHASES];
    ff_sample_shape(fit, &work->series, fit->faint_phase, 1, N_PHASES, shape);
    if (fit->result.dip.sigmas > FF_OWN_DIP_SIGMAS && fit->result.dip.width < outline->width / 3 &&
        fit->result.dip.depth > ff_rms_of(fit) && outline->width > 0.15)
        return start_at_dip(fit, shape);
    double width = fmin(WHOLE_WIDTH * outline->width / (outline->likeness > 0.45 ? 2 : 1), 0.4);
    int reach = (int)ceil(width / 2 * N_PHASES), second = N_PHASES / 2;
    for (int p = 3 * reach; p < N_PHASES - 3 * reach; p++)
        if (dip_at(shape, p, reach) > 1.3 * fabs(dip_at(shape, second, reach))) second = p;
    ff_eclipse_start start = {{fmax(dip_at(shape, 0, reach), 1e-3), dip_at(shape, second, reach)},
                              {fit->faint_phase, fit->faint_phase + (double)second / N_PHASES},
                              {width, width},
                              .floor = 0.15};
    double sigmas = start.depth[1] / error_over(work, fit, width / 2);
    ff_dip dip = fit->result.dip;
    if (dip.sigmas > fmax(FF_DIP_SIGMAS, sigmas) &&
        fabs(remainder(dip.phase - fit->faint_phase, 1)) > width) {
        start.centre[1] = dip.phase, sigmas = dip.sigmas;
        start.depth[1] = dip.depth;
    }
    start.has_secondary = sigmas > FF_SECONDARY_SIGMAS;
    if (!start.has_secondary) start.centre[1] = fit->faint_phase + 0.5;
    start.depth[1] = fmax(start.depth[1], 0);
    return start;
}

static ff_measured measured(const ff_parameter *parameter) {
    return (ff_measured){parameter->value, parameter->spread > 0 ? parameter->error : NAN};
}

ff_eclipses ff_eclipses_of(const ff_batch_work *work, const ff_fit *fit) {
    double shape[N_PHASES / 4];
    ff_eclipses found = {.brightest = INFINITY};
    ff_sample_shape(fit, &work->series, FF_OF(fit, ECLIPSES, FF_CENTRE).value, 1, N_PHASES / 4,
                    shape);
    for (int p = 0; p < N_PHASES / 4; p++)
        found.brightest = fmin(found.brightest, shape[p]);
    for (int e = 0; e < 2; e++) {
        const ff_parameter *own = &FF_OF(fit, ECLIPSES, e * FF_ECLIPSE_SIZE);
        ff_sample_shape(fit, &work->series, own[FF_CENTRE].value, 1, 1, shape);
        /* A wide eclipse cannot be told from the tides, but the two together are well measured. */
        double error = own[FF_DEPTH].error, width = own[FF_WIDTH].value;
        if (width > FF_WIDE_ECLIPSE) error = fmin(error, error_over(work, fit, 0.15 * width));
        if (own[FF_DEPTH].error > 0.5 * own[FF_DEPTH].spread) error = NAN; /* no point shows it */
        found.depth[e] = (ff_measured){fmax(shape[0] - found.brightest, 0),
                                       hypot(error, error_over(work, fit, 0.5))};
        found.width[e] = measured(&own[FF_WIDTH]), found.centre[e] = measured(&own[FF_CENTRE]);
    }
    const ff_parameter *second = &FF_OF(fit, ECLIPSES, FF_ECLIPSE_SIZE);
    double own_depth =
        second[FF_WIDTH].value > FF_WIDE_ECLIPSE ? found.depth[1].value : second[FF_DEPTH].value;
    found.shows_secondary =
        second[FF_CENTRE].spread > 0 && own_depth > FF_SECONDARY_SIGMAS * found.depth[1].error;
    found.share = FF_OF(fit, ECLIPSES, FF_DEPTH).value / (found.depth[0].value + 1e-9);
    found.centre[0].error = found.centre[1].error;
    if (found.shows_secondary &&
        found.depth[1].value - found.depth[0].value >
            FF_DEEPER_SIGMAS * hypot(found.depth[0].error, found.depth[1].error))
        found = (ff_eclipses){{found.depth[1], found.depth[0]},
                              {found.width[1], found.width[0]},
                              {found.centre[1], found.centre[0]},
                              found.brightest,
                              found.share,
                              true};
    return found;
}

bool ff_is_binary(const ff_batch_work *work, const ff_star *star) {
    const ff_outline *outline =
        star->class_index < 0
            ? ff_outline_in(work, star->chosen->shape.fit)
            : &work->plan->outlines[star->chosen->match->best[star->class_index].template_index];
    return ff_has_eclipses(outline) || outline->likeness > 0 ||
           star->chosen->shape.fit->result.dip.sigmas > FF_OWN_DIP_SIGMAS;
}
