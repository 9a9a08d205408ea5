/* The terms, in the order in which they act on a point. Each has its file in terms/.
 * docs/architecture.md says how to add one. */
#ifndef FF_CORE_MODEL_TERM_LIST_H
#define FF_CORE_MODEL_TERM_LIST_H

// clang-format off
/* These set the phase and the scale. ff_NAME_term does that, and ff_NAME_slopes gives their slopes
 * once the shape is known. */
#define FF_FRAME_TERMS(TERM) \
    TERM(EPHEMERIS, ephemeris) TERM(GAINS, gains) TERM(MODULATION, modulation)

/* ff_NAME_term adds to the offset or the shape, and gives its slopes. */
#define FF_MEAN_TERMS(TERM) \
    TERM(OFFSETS, offsets) TERM(TEMPLATE, template) TERM(HARMONICS, harmonics) \
    TERM(ODD_HARMONICS, odd_harmonics) TERM(ECLIPSES, eclipses) TERM(MODES, modes) \
    TERM(EVENT, event)

/* ff_NAME_term gives a white variance, from its one parameter. */
#define FF_WHITE_TERMS(TERM) TERM(WHITE, white) TERM(MISFIT, misfit)

/* ff_NAME_term adds processes to the noise. Oscillators come first. */
#define FF_RED_TERMS(TERM) \
    TERM(OSCILLATOR, oscillator) TERM(ROTATION, rotation) TERM(WALK, walk) TERM(NIGHT, night) \
    TERM(COLOUR, colour)
// clang-format on

#endif
