/* Extremely randomised trees (Geurts et al. 2006) on all of a lesson's targets at once. They find
 * the thresholds and interactions that the smooth maps miss. */
#ifndef CORE_METRIC_FOREST_H
#define CORE_METRIC_FOREST_H

#include "core/metric/lesson.h"

enum {
    TREES = 100,
    MAX_TREE_ROWS = 2000
};

#define LEAF UINT16_MAX

/* A leaf answers the mean of three rows of the forest's `sums`. Most leaves hold so few visits that
 * these can be the visits' own, and the blank. A larger leaf has a row to itself. */
struct node {
    union {
        float threshold;    /* a greater value goes right */
        uint16_t others[2]; /* a leaf's second and third rows */
    };
    uint16_t feature; /* or LEAF */
    uint16_t next; /* within its tree: the left child, with the right after it; or the first row */
};

struct forest {
    size_t width;
    size_t blank; /* the row of zeros, after the visits' rows and before the large leaves' */
    uint32_t first_node[TREES + 1];
    /* How many the trees before each have. A leaf's row beyond the blank is offset by this. */
    uint32_t large_leaves[TREES + 1];
    struct node *nodes;
    float *sums; /* per row: a weight, then the weighted targets */
};

/* Each tree leaves out some people, and `held_out`, which comes zeroed, gets each row's mean over
 * the trees that left it out. False when memory runs out. */
MUST_USE bool forest_fit(struct forest *out, struct matrix held_out, struct arena *arena,
                         const struct lesson *lesson);

void forest_apply(double *out, const struct forest *forest, const double *features);

void forest_archive(struct archive *archive, struct forest *forest);

#endif
