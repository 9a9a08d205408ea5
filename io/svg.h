/* Draws figures as SVG. Positions are in pixels from the top left; data go through a panel's axes.
 * Write errors show in the stream, where ff_output_close finds them. */
#ifndef FF_IO_SVG_H
#define FF_IO_SVG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    double start, end; /* at the left or bottom, and opposite: start > end for magnitudes */
    const char *title; /* may be NULL */
    bool logarithmic, unnumbered;
} ff_axis;

typedef struct {
    double left, top, width, height;
    ff_axis x, y;
} ff_panel;

typedef enum { FF_ALIGN_LEFT, FF_ALIGN_CENTRE, FF_ALIGN_RIGHT } ff_align;

typedef struct {
    double size;
    ff_align align;
    const char *colour; /* NULL for black */
    bool bold, upright; /* upright text reads upwards */
    double room;        /* if not 0, text that may be wider than this is cut short */
} ff_font;

void ff_svg_begin(FILE *svg, double width, double height, const char *title);
void ff_svg_end(FILE *svg);

/* Any bytes stay text. `y` is the baseline. */
void ff_svg_text(FILE *svg, double x, double y, ff_font font, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
/* An entry of a legend: a dot and a name. Returns about how wide it is. */
double ff_svg_key(FILE *svg, double x, double y, double size, const char *colour, const char *name);

/* An axis from `start` to `end` with a margin, which has some length even if they are equal. */
ff_axis ff_axis_around(double start, double end, const char *title);

/* The frame with its ticks, numbers and titles, which need about 5 font sizes on the left and 3.5
 * below. Draw it after the data. */
void ff_svg_frame(FILE *svg, const ff_panel *panel, double font_size);
/* Held within the panel. */
void ff_svg_line(FILE *svg, const ff_panel *panel, const double *x, const double *y, int64_t n,
                 const char *colour, double thickness);

typedef struct {
    int64_t n;
    const double *x, *y, *y_err; /* y_err may be NULL */
    const char *colour;
    double radius, opacity;
} ff_dots;

/* A point above or below the panel becomes a triangle at that edge; one beside it is left out. */
void ff_svg_dots(FILE *svg, const ff_panel *panel, const ff_dots *dots);

enum { FF_N_COLOURS = 12 };
/* The first seven can be told apart with any colour vision. They repeat after FF_N_COLOURS. */
const char *ff_colour(int index);

#endif
