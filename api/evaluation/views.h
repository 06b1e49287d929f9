/* Each way to show an exhibit's lines as text. */
#ifndef API_EVALUATION_VIEWS_H
#define API_EVALUATION_VIEWS_H

#include "api/evaluation/tabular.h"
#include "core/evaluation/evaluation.h"

struct printout {
    FILE *stream;
    struct tabular table;
};

void view_exhibit(struct printout *page, const struct exhibit *exhibit);

/* How often one line's most probable class was right, by its probability. */
void view_calibration(struct printout *page, const struct line *line);

/* The paired test of each line against each later one. */
void view_pairs(struct printout *page, const struct exhibit *exhibit);

#endif
