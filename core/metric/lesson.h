/* What one set of maps learns from: rows that all know the same targets. */
#ifndef CORE_METRIC_LESSON_H
#define CORE_METRIC_LESSON_H

#include "core/archive.h"
#include "core/targets.h"

/* A standardised score counts this much beside the one-hot classes. */
#define SCORE_WEIGHT 0.4

/* A kernel map holds two numbers for each row and each landmark. A lesson may pass this by the last
 * person's visits. */
enum {
    MAX_LESSON_ROWS = 20000
};

struct lesson {
    /* Complete and centred. The scores have a standard deviation of SCORE_WEIGHT. */
    struct targets targets;
    struct matrix features; /* complete and centred */
    double people;          /* the sum of the weights */
    size_t modalities;
    const size_t *modality_start; /* modalities + 1 offsets into the features */
};

#endif
