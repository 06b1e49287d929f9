/* The engines, and the settings that turn them into each variant in the two papers. */
#ifndef CORE_METHOD_H
#define CORE_METHOD_H

#include <stdbool.h>

#include "core/conversion.h"

/* The linear engine is calibrated ridge regression: the baseline that the others must beat. */
enum engine {
    ENGINE_FUSED,
    ENGINE_HYPERGRAPH,
    ENGINE_MBK,
    ENGINE_LINEAR,
    ENGINE_COUNT
};

extern const char *const engine_names[ENGINE_COUNT];

enum graph_kind {
    GRAPH_DYNAMIC, /* Zhu et al., II.B and II.C */
    GRAPH_STATIC,  /* II.A: a fixed hypergraph per view */
    GRAPH_SIMPLE   /* dynamic, without hyperedges */
};

enum learning {
    LEARN_JOINTLY,
    LEARN_LABELS,
    LEARN_SCORES
};

/* What MBK takes for one biomarker. */
enum grouping {
    GROUP_NONE,     /* each feature */
    GROUP_MODALITY, /* all features of a modality */
    GROUP_REGION    /* the features with one name, across modalities */
};

enum covariate_use {
    COVARIATES_USE,    /* adjust the features, and weigh age, sex and education as risks */
    COVARIATES_ADJUST, /* only adjust */
    COVARIATES_IGNORE
};

/* Puts a feature ("modality:feature") in a named biomarker, whatever the grouping. */
struct group_member {
    const char *feature;
    const char *group;
};

/* docs/methods.md gives their units. */
struct hyperparameters {
    size_t neighbours; /* k: 1 to 100 */
    double beta;       /* beta, gamma and delta: 0 to 1000 */
    double gamma;
    double delta;
    double xi; /* 0 to 10 */
};

enum hyperparameter {
    NEIGHBOURS,
    BETA,
    GAMMA,
    DELTA,
    XI,
    HYPERPARAMETER_COUNT
};

/* A zeroed struct is the default method. */
struct method {
    enum graph_kind graph;
    bool without_metric; /* the graph compares each modality's plain features */
    enum learning learning;
    bool paper_grid; /* search beta, gamma and delta over every decade from 0.001 to 1000 */
    unsigned fixed;  /* bit h: take hyperparameter h from `values` and do not search it */
    struct hyperparameters values;
    enum grouping grouping;
    const struct group_member *group_members; /* borrowed for the fit */
    size_t group_member_count;
    bool mbk_as_printed; /* the paper's own B- and M-steps: unshrunk and uncalibrated */
    unsigned skipped;    /* bit e: engine e is not wanted. It saves time, and that engine refuses */
    struct conversion_rule conversion;
    enum covariate_use covariates;
    bool without_harmonising;    /* leave sites and tools' versions as they are */
    const char *reference_class; /* borrowed for the fit; NULL is the one named as healthy */
};

MUST_USE enum status method_check(const struct method *method, struct error *error);

/* The healthy class: the one chosen, or if that is NULL the usual one. May be NO_INDEX. */
size_t method_find_reference(const struct names *classes, const char *chosen);

/* What every door does to a cohort before model_fit(): checks that the groups name its features,
 * and derives MCI-C and MCI-NC, in place. */
MUST_USE enum status method_prepare(struct conversion *out, struct table *cohort,
                                    const struct method *method, struct error *error);

#endif
