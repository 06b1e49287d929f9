/* The learned metric (Theta in Zhu et al., Eq. 14): maps from the features to the classes and
 * scores. Visits are compared by where the maps send them. */
#ifndef CORE_METRIC_METRIC_H
#define CORE_METRIC_METRIC_H

#include "core/metric/forest.h"
#include "core/metric/radial.h"

enum map {
    MAP_LINEAR,   /* ridge regression */
    MAP_RELEVANT, /* the same, with features weighted by their use, and the targets pooled */
    MAP_MODAL,    /* a sum of RBF kernels, one a modality, along the linear map's directions */
    MAP_LOCAL,    /* a narrow RBF kernel on all features */
    MAP_FOREST,
    MAP_COUNT /* then a linear map for each modality alone */
};

/* The maps for targets that nearly the same rows know. A complete cohort has one such set. */
struct map_set {
    size_t width;
    size_t targets[MAX_TARGETS]; /* which ones */
    double mean[MAX_TARGETS];
    double scale[MAX_TARGETS]; /* from the lesson's units back to the targets' */
    double *centre;            /* per feature */
    struct matrix linear;      /* each a row per target and a column per feature */
    struct matrix relevant;
    struct matrix separate; /* the modalities' own maps, side by side */
    struct landmarks landmarks;
    struct radial radials[RADIALS]; /* MAP_MODAL's, then MAP_LOCAL's */
    struct forest forest;
};

struct metric {
    size_t classes;
    size_t scores;
    size_t modalities;
    size_t modality_start[MAX_MODALITIES + 1];
    size_t set_count;
    struct map_set *sets;
};

/* A projection is a row of targets from each map in turn. Each is a deviation from the training
 * mean, and is zero for a target that too few people know. */
static inline size_t metric_width(const struct metric *metric)
{
    return (MAP_COUNT + metric->modalities) * (metric->classes + metric->scores);
}

/* Completes `metric`, whose classes, scores and modalities are set, from complete standardised
 * rows. `placed` comes zeroed and gets each row's projection by maps that left its person out:
 * in-sample projections would look better separated than any new subject's. */
MUST_USE enum status metric_fit(struct metric *metric, struct matrix placed, struct arena *arena,
                                struct matrix features, const struct targets *targets,
                                struct error *error);

/* `spare` is working room for one row of features. */
void metric_project(double *out, const struct metric *metric, const double *features,
                    double *spare);

void metric_archive(struct archive *archive, struct metric *metric);

#endif
