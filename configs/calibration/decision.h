/* Whether a star repeats, and how sure its type and its period are. */
#ifndef FF_CONFIGS_CALIBRATION_DECISION_H
#define FF_CONFIGS_CALIBRATION_DECISION_H

/* ---- Significance. bench/calibration.py checks these on noise, and bench/accuracy.py on
 * Catalina's field stars and SDSS's quasars. */

/* The most that one visit, and one cycle, adds to ln(likelihood). */
#define FF_MOST_VISIT_GAIN 8.0F
#define FF_MOST_CYCLE_GAIN 10.0F
/* From space there are no bad nights, and an event has taken the strongest dip already. Each
 * further one may add so many times more. */
#define FF_TRUST_BESIDE_EVENT 2.0F
/* A dip's gain is divided by 1 plus this times the share of the noise that is red, or from space,
 * that rings. */
#define FF_DIP_DISCOUNT 0.6
/* The same for any gain where a slow variation leads, by the share of it that is left. From the
 * ground this fades beyond so many cycles: red noise mimics only a few (Vaughan et al. 2016). */
#define FF_SLOW_DISCOUNT 1.5
#define FF_MIMICKED_CYCLES 20.0
/* The same where the noise rings. A giant's modes gather their power in about a fifth of the bump
 * that stands for them. */
#define FF_COMB_DISCOUNT 4.0
/* A limited gain counts up to this share of the whole one. */
#define FF_MOST_LIMITED_SHARE 1.2
/* From this power in the daily or the yearly window on, a beat with it passes for a slow variation;
 * with the day, up to so many cycles a day. */
#define FF_ALIASING_WINDOW 0.6
#define FF_MOST_DAILY_BEAT 2.5
/* Noise reaches the odds B, at a gain of g in 2 ln(likelihood), with the chance FF_FALSE_ALARMS /
 * (B g), by Rice's count of a random field's peaks. It is four times that at FF_FEW_POINTS. */
#define FF_FALSE_ALARMS 0.055
#define FF_FEW_POINTS 40.0
/* That chance halves where a walk leads the noise up to so many cycles a span, and falls by at most
 * the second. Fitted to the walks of bench/calibration.py. */
#define FF_RELIEVING_RED_CYCLES 45.0
#define FF_MOST_RED_RELIEF 5.0
/* From the ground, a few bad points or nights line up as a dip far more often: by this in place of
 * FF_FALSE_ALARMS, and twice that at FF_FEW_POINTS. */
#define FF_DIP_FALSE_ALARMS 1.1
/* And as a rotation, with the chance of this over B. */
#define FF_ROTATION_FALSE_ALARMS 0.11
/* As logarithms of false alarms: a period under the first is in no doubt, and the shape of a dense
 * curve over the second is not described, since that of noise says nothing. */
#define FF_DECISIVE_LOG_FALSE_ALARMS (-30.0)
#define FF_HOPELESS_LOG_FALSE_ALARMS (-1.0)
/* An event is significant from this ln(odds) against the null model. */
#define FF_EVENT_LOG_ODDS 10.0
/* The moon, the airmass and the seasons move a magnitude by less than this, peak to peak. */
#define FF_GREATEST_SYSTEMATIC_MAG 0.5

/* ---- The decision. By design. */

/* The share of its odds that a type keeps at a period that its templates do not reach. The type
 * model knows the periods better: massive contact binaries lie beyond the bank's, for one. */
#define FF_NO_TEMPLATE_CHANCE 0.3
/* The share of its probability that a period keeps when a flag doubts it. */
#define FF_FLAGGED_CHANCE 0.5
/* Half or twice the period leaves a doubt from this chance on. */
#define FF_DOUBT_CHANCE 0.02
/* The row has a template of the type's family if that explains this share of what the best does. */
#define FF_LEAST_FAMILY_SHARE 0.5
/* The times gather in one phase from this power in their window on. */
#define FF_ONE_PHASE_WINDOW 0.7
/* Residuals follow the phase from so many standard errors, and this share of their variance. */
#define FF_POOR_FIT_SIGMAS 8.0
#define FF_POOR_FIT_SHARE 0.15
/* A period below the range is a rival unless it trails by this much in ln(odds), or 100 to 1. */
#define FF_SHORT_PERIOD_LAG 4.6
/* A type that is less probable is weighed as if its kind were unknown, which saves time. */
#define FF_NEGLIGIBLE_TYPE_CHANCE 1e-3

#endif
