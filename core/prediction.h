/* What a model can be asked, and what it answers. */
#ifndef CORE_PREDICTION_H
#define CORE_PREDICTION_H

#include "core/method.h"
#include "core/preprocess/screen.h"

#define DEFAULT_LEVEL 0.9

struct class_share {
    const char *name;
    double share; /* positive */
};

struct score_scale {
    const char *name;  /* of the score */
    const char *title; /* of the test, for a reader */
    double low;
    double high;
};

/* A zeroed struct gives the defaults. */
struct question {
    enum engine engine;
    double level; /* of plausible sets and intervals, below 1; 0 is DEFAULT_LEVEL */
    /* The clinic's class frequencies. A class that is not listed keeps its share of the cohort. */
    const struct class_share *prevalence;
    size_t prevalence_count;
    const struct score_scale *scales; /* estimates and intervals stay inside these */
    size_t scale_count;
    /* Fitting a new pattern of missing modalities and covariates takes a good part of a whole fit's
     * time. With this, a subject who needs that gets STATUS_BUSY instead. */
    bool cannot_wait;
};

enum caveat {
    CAVEAT_ENROLLED = 1U << 0,        /* answered by the inner fit that never saw this person */
    CAVEAT_NOT_CONVERGED = 1U << 1,   /* the hypergraph was frozen at its sweep limit */
    CAVEAT_UNSEEN_SITE = 1U << 2,     /* the site has too few people in the cohort, or none */
    CAVEAT_AGE_OUTSIDE = 1U << 3,     /* adjusted as the nearest age that the cohort has */
    CAVEAT_ICV_IMPLAUSIBLE = 1U << 4, /* the head size counted as absent */
    /* The reasons for abstaining: */
    CAVEAT_NO_FEATURES = 1U << 5,      /* none of the model's features was given */
    CAVEAT_NOTHING_USABLE = 1U << 6,   /* all that was given was set aside */
    CAVEAT_TOO_LITTLE = 1U << 7,       /* what is left does not beat the prior; more would */
    CAVEAT_MISTAKEN_IDENTITY = 1U << 8 /* one enrolled person's id with another's features */
};

/* Classes, scores, modalities and features are indexed as in the model's summary. */
struct prediction {
    double level;
    double frequencies[MAX_CLASSES]; /* that the probabilities assume */
    enum engine engine;
    bool frequencies_stated; /* by the question, and not the cohort's own */
    bool abstained;          /* if so, there is no diagnosis, probability or score */

    size_t diagnosis; /* the most probable class, or NO_INDEX */
    double probabilities[MAX_CLASSES];
    uint32_t plausible; /* a bit a class */
    uint32_t too_small; /* those of them with too few people ever to be ruled out */
    double scores[MAX_SCORES];
    double low[MAX_SCORES]; /* infinite with too few people and no scale */
    double high[MAX_SCORES];
    const struct score_scale *scales[MAX_SCORES]; /* borrowed from the question, or NULL */

    unsigned caveats;
    uint32_t unskilled;    /* no better than the prior: bit 0 the classes, then a bit a score */
    size_t features_given; /* of the model's features */
    size_t features_used;  /* those that were not set aside */
    uint64_t missing_modalities;    /* bit m: no feature of modality m was given */
    uint64_t confounded_modalities; /* given, but the cohort has it for some classes only */
    uint64_t unseen_tools;          /* from a tool or version that too few of the cohort share */
    struct findings findings;
    double novelty; /* the root mean square of the standardised features: about 1 in the cohort */
    size_t sweeps;  /* of the hypergraph */
};

#endif
