#include "engine/weigh/sampling.h"

#include <math.h>

#include "core/base/util.h"

/* Whether `beat` is up to `most` times `unit`, but not none. */
static bool is_multiple(double beat, double unit, int most, double tolerance) {
    double times = round(beat / unit);
    return times >= 1 && times <= most && fabs(beat - times * unit) < tolerance;
}

ff_alias ff_alias_between(double frequency, double other, double span_days) {
    double tolerance = 0.5 / span_days;
    if (fabs(other - 2 * frequency) < tolerance) return FF_ALIAS_HALF;
    if (fabs(2 * other - frequency) < tolerance) return FF_ALIAS_DOUBLE;
    /* A curve with two humps a cycle has its aliases at half the usual steps. */
    const double beats[] = {fabs(other - frequency), other + frequency};
    for (int i = 0; i < FF_COUNT(beats); i++)
        if (is_multiple(beats[i], 0.5, 8, tolerance) ||
            is_multiple(beats[i], 0.5 / FF_SIDEREAL_DAY, 8, tolerance))
            return FF_ALIAS_DAILY;
    return is_multiple(beats[0], 0.5 / FF_YEAR, 4, tolerance) ? FF_ALIAS_YEARLY : FF_ALIAS_NONE;
}

bool ff_is_ground_frequency(double frequency, double span_days) {
    double tolerance = 0.5 / span_days, days = round(frequency);
    if (days > 4) return false;
    /* The sidereal day is the day's beat with the year, and so is its harmonic with theirs. */
    double rest = frequency - days, years = round(rest * FF_YEAR);
    bool near_day = days > 0 ? years >= -1 && years <= days + 1 : years >= 1 && years <= 2;
    if (near_day && fabs(rest - years / FF_YEAR) < tolerance) return true;
    if (days == 0) return is_multiple(rest, 1 / FF_LUNATION, 2, tolerance);
    return days == 1 &&
           (is_multiple(fabs(rest), 1 / FF_LUNATION, 1, tolerance) ||
            is_multiple(fabs(frequency - 1 / FF_SIDEREAL_DAY), 1 / FF_LUNATION, 1, tolerance));
}
