/* An evaluation's report. docs/evaluation.md describes both forms. */
#ifndef API_EVALUATION_REPORT_H
#define API_EVALUATION_REPORT_H

#include <jansson.h>
#include <stdio.h>

#include "core/evaluation/evaluation.h"

#define EVALUATION_NOTICE                                                                          \
    "For research and decision support. neurodx is not a cleared medical device."

/* Names no person. The caller owns the result, which is NULL if memory ran out. */
json_t *evaluation_render(const struct evaluation *evaluation);

/* For a model's card: the lines of an evaluation whose one table is the `withheld` sweep. */
json_t *evaluation_render_brief(const struct evaluation *evaluation);

/* The report as tables to read. False if memory ran out. */
MUST_USE bool evaluation_write(FILE *stream, const struct evaluation *evaluation);

/* held_out.c: the answers for one visit in one repeat; see trial_slot(). */
json_t *evaluation_render_prediction(const struct trial *trial, size_t slot);

/* The report with the main trial's folds and all its answers. */
json_t *evaluation_render_whole(const struct evaluation *evaluation);

#endif
