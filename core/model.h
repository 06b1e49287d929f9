/* A fitted cohort. HTTP, the command line and cross-validation all come through model_fit() and
 * model_predict(), so a subject gets the same numbers by every door. */
#ifndef CORE_MODEL_H
#define CORE_MODEL_H

#include "core/mbk/mbk.h"
#include "core/prediction.h"
#include "core/preprocess/adjuster.h"

/* A fit needs this many people with features and a diagnosis or score. */
enum {
    MIN_PEOPLE = 6
};

/* A zeroed struct gives the defaults. */
struct fit_options {
    struct method method;
    size_t threads; /* 0 is one; the model is the same for any number */
    /* Called with the share done, from any of the fit's threads but one at a time. Returning false
     * ends the fit with STATUS_CANCELLED. May be NULL. */
    bool (*progress)(void *context, double done);
    void *context;
};

/* Performance on the inner folds. Tuning saw those folds, so it is a little optimistic. */
struct internal_result {
    double log_loss; /* NaN without classes */
    double rmse[MAX_SCORES];
};

/* What a model knows, with every list sorted by name. */
struct model_summary {
    struct names classes; /* empty for a cohort with scores only */
    struct names scores;
    struct names modalities;
    struct names features; /* "modality:feature" */
    size_t people;
    size_t visits;
    size_t unlabelled_visits;
    size_t class_people[MAX_CLASSES];
    double prior[MAX_CLASSES];
    struct hyperparameters hyperparameters;
    double modality_weights[MAX_MODALITIES];
    const double *feature_weights; /* MBK's */
    size_t modality_features[MAX_MODALITIES];
    size_t modality_visits[MAX_MODALITIES]; /* that have any cell of it */
    size_t modality_cells[MAX_MODALITIES];  /* in all those visits */
    uint64_t confounded_modalities;         /* unused, as some class hardly has them */
    size_t faulty_visits;                   /* of which some value was set aside */
    struct names sites;
    const size_t *site_people;
    size_t harmonised_sites; /* how many */
    size_t harmonised_tools;
    unsigned adjusted_for; /* a bit a covariate */
    unsigned risk_factors;
    double age_low; /* NaN if no visit has an age */
    double age_high;
    size_t reference; /* the class behind the norms, or NO_INDEX if they describe everyone */
    uint32_t unskilled[ENGINE_COUNT]; /* as in a prediction from every feature */
    bool converged; /* false if the stored hypergraph or MBK's message passing met its limit */
    size_t energy_count;
    const double
        *energy; /* the hypergraph's objective per vertex, after each of its first sweeps */
    size_t b_step_count;
    const struct b_step *b_steps; /* MBK's B-step, from equal weights to the chosen ones */
    struct internal_result internal[ENGINE_COUNT];
    struct internal_result internal_prior; /* of always answering the prior and the mean scores */
};

struct model;

/* Call once, before any thread starts. Fails if OpenBLAS is a build that is unsafe in threads. */
MUST_USE enum status model_library_init(struct error *error);

/* Fits every engine. Each visit needs a subject id and a name, and the pair must be unique. Row
 * and column order do not matter. Too few people, or nothing to learn, is STATUS_INVALID. The
 * model keeps nothing of `cohort`; release it with model_free(). */
MUST_USE enum status model_fit(struct model **out, const struct table *cohort,
                               const struct fit_options *options, struct error *error);

/* Scores one visit of `subjects`, matching features by name. Its diagnosis and scores are never
 * read. Safe from many threads at once. */
MUST_USE enum status model_predict(struct prediction *out, const struct model *model,
                                   const struct table *subjects, size_t row,
                                   const struct question *question, struct error *error);

/* Scores every visit of `subjects` as Zhu et al. do: the hypergraph is built afresh around the
 * whole batch, with alpha free. One subject's answer then depends on the others. */
MUST_USE enum status model_predict_jointly(struct prediction *out, const struct model *model,
                                           const struct table *subjects,
                                           const struct question *question, struct error *error);

/* Fits the patterns that `predecessor` last used, if the two models have the same features. No
 * answer changes. One that fails or is cancelled is left until it is needed. */
void model_inherit_patterns(const struct model *model, const struct model *predecessor,
                            const struct fit_options *options);

struct inspector {
    /* The findings' indices are into `features` and `modalities`. */
    void (*report)(void *context, size_t row, const struct findings *findings,
                   const struct names *features, const struct names *modalities);
    void *context;
};

/* Reports each visit of which a fit would set something aside, judged by the model's cohort, or by
 * the table's own visits if `model` is NULL. */
MUST_USE enum status model_inspect(const struct model *model, const struct table *visits,
                                   const struct inspector *inspector, struct error *error);

/* Borrowed; valid until model_free(). */
const struct model_summary *model_summary(const struct model *model);

/* The model as named, checksummed arrays. The caller frees `*bytes` with free(). */
MUST_USE enum status model_encode(unsigned char **bytes, size_t *size, const struct model *model,
                                  struct error *error);

/* The reverse; STATUS_DAMAGED if a name, length or checksum is wrong. */
MUST_USE enum status model_decode(struct model **out, const unsigned char *bytes, size_t size,
                                  struct error *error);

void model_free(struct model *model);

#endif
