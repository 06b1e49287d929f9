/* Kernel ridge maps on landmarks (Nystrom). In a small cohort every row is a landmark, and the map
 * is exact. */
#ifndef CORE_METRIC_RADIAL_H
#define CORE_METRIC_RADIAL_H

#include "core/metric/lesson.h"

enum {
    MAX_LANDMARKS = 640,
    RADIALS = 2 /* maps that share their landmarks */
};

/* Stored in tiles: for each run of 64 landmarks, a row of 64 per feature. */
struct landmarks {
    size_t count;
    size_t features;
    float *tiles;
};

/* The kernel is the sum over blocks b of share_b exp(-sum_f weight_f (x_f - y_f)^2), f in b. */
struct radial {
    size_t blocks;
    size_t block_start[MAX_MODALITIES + 1];
    double block_share[MAX_MODALITIES];
    float *weights;
    float *squares;             /* per block and landmark: the sum of weight_f y_f^2 */
    double *centre;             /* per landmark: the kernel's mean over the lesson */
    struct matrix coefficients; /* a row per target, a column per landmark */
};

/* Evenly spaced rows of the lesson. False when memory runs out. */
MUST_USE bool landmarks_choose(struct landmarks *out, struct arena *arena,
                               const struct lesson *lesson);

/* Completes `radial`, whose kernel is set, and gives the held-out answers in `scratch`. */
MUST_USE enum status radial_fit(struct radial *radial, struct matrix *held_out, struct arena *arena,
                                struct arena *scratch, const struct landmarks *landmarks,
                                const struct lesson *lesson, struct error *error);

/* Writes each map's answers in turn. */
void radials_apply(double *out, const struct radial radials[RADIALS],
                   const struct landmarks *landmarks, const double *features);

void landmarks_archive(struct archive *archive, struct landmarks *landmarks);
void radial_archive(struct archive *archive, struct radial *radial,
                    const struct landmarks *landmarks);

#endif
