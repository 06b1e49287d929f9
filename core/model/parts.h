/* What a model is made of.
 *
 * Everything learned exists six times: once without each inner fold, and once on all rows. The
 * inner fits give the held-out opinions that tuning and calibration need, and they answer for the
 * people whom they never saw. Scaling, adjusting and MBK's kernels serve any features (a stage);
 * the maps, the graph and the calibration are fitted for the features that a subject has (a
 * pattern). */
#ifndef CORE_MODEL_PARTS_H
#define CORE_MODEL_PARTS_H

#include <pthread.h>

#include "core/conformal.h"
#include "core/hypergraph/hypergraph.h"
#include "core/mbk/mbk.h"
#include "core/model.h"
#include "core/model/dataset.h"
#include "core/norms.h"
#include "core/parallel.h"
#include "core/preprocess/imputer.h"
#include "core/preprocess/scaler.h"
#include "core/risk.h"

enum {
    WHOLE = INNER_FOLDS,
    FITS,
    MAX_CACHED_PATTERNS = 16
};

struct stage {
    struct arena arena;
    struct scaler scaler;
    struct adjuster adjuster;
    struct risk risk;
    struct imputer imputer;
    struct mbk mbk;
};

struct pattern_fit {
    struct arena arena;
    /* A pattern with the complete one's features borrows its maps, and must not outlive it. */
    struct metric metric;
    struct matrix placed;    /* in the complete pattern: the maps' held-out places for their rows */
    struct hypergraph graph; /* without vertices if fewer than two people have the pattern */
};

/* What a subject brings. */
struct outline {
    size_t feature_count;
    size_t *features; /* ascending indices into the dataset's */
    unsigned unknown; /* the circumstances that the model relies on and the subject lacks */
};

struct pattern {
    struct arena arena;
    struct outline outline;
    struct pattern_fit fits[FITS];
    double blend[MAP_COUNT][MAX_TARGETS]; /* from the maps to a vertex's first coordinates */
    struct calibration calibrations[ENGINE_COUNT];
    struct conformal conformals[ENGINE_COUNT];
    struct internal_result internal[ENGINE_COUNT + 1]; /* the last is the prior's */
    size_t row_count;
    size_t *rows;           /* of the dataset: those that have any of the features */
    struct matrix opinions; /* on each of them, by the inner fit that left it out */
    size_t users;           /* guarded by the cache's lock */
};

struct pattern_cache {
    pthread_mutex_t fitting; /* one new pattern at a time; taken before `lock` */
    pthread_mutex_t lock;
    struct pattern *recent[MAX_CACHED_PATTERNS]; /* guarded by lock; most recently used first */
};

struct model {
    struct arena arena;
    struct method method;
    size_t threads;
    struct dataset dataset;
    struct stage stages[FITS];
    struct norms norms;
    unsigned relied_on; /* the circumstances whose absence calls for a pattern of its own */
    struct hypergraph_settings settings;
    struct pattern *complete;
    double coverage[MAX_MODALITIES]; /* cells that a visit with the modality has, on average */
    struct pattern_cache *cache;
    struct model_summary summary;
};

static inline bool model_wants(const struct model *model, enum engine engine)
{
    return (model->method.skipped >> engine & 1U) == 0;
}

/* The fusion needs every engine. */
static inline bool model_needs(const struct model *model, enum engine engine)
{
    return model_wants(model, engine) || model_wants(model, ENGINE_FUSED);
}

static inline size_t row_fold(const struct dataset *dataset, size_t row)
{
    return dataset->fold[dataset->targets.person[row]];
}

/* stage.c */
MUST_USE enum status stages_fit(struct model *model, struct crew *crew, struct error *error);

/* pattern.c. Given `search`, it chooses the graph's settings and writes them there; otherwise it
 * takes the model's. Release the pattern with pattern_free(). */
MUST_USE enum status pattern_fit(struct pattern **out, struct hypergraph_settings *search,
                                 const struct model *model, const struct outline *outline,
                                 struct crew *crew, struct error *error);
void pattern_free(struct pattern *pattern);
uint64_t outline_modalities(const struct outline *outline, const struct dataset *dataset);

/* assess.c: the channels in which an engine has shown no skill, as bits. */
uint32_t pattern_unskilled(const struct pattern *pattern, const struct targets *cohort,
                           enum engine engine);

/* summary.c: the graph's alpha by the dataset's modalities, summing to 1. */
void pattern_modality_weights(double *weights, const struct pattern *pattern, size_t fit,
                              const struct dataset *dataset);

/* cache.c */
struct pattern_cache *cache_new(struct arena *arena);
void cache_free(struct pattern_cache *cache);
bool features_equal(const struct outline *first, const struct outline *second);
bool outlines_equal(const struct outline *first, const struct outline *second);

/* Finding gives NULL if the pattern has yet to be fitted, and acquiring fits it. Give either back
 * with cache_release(). */
struct pattern *cache_find(const struct model *model, const struct outline *outline);
MUST_USE enum status cache_acquire(struct pattern **out, const struct model *model,
                                   const struct outline *outline, struct error *error);
void cache_release(const struct model *model, struct pattern *pattern);

/* opinions.c: one visit's way through a fit, shared by held-out rows and new subjects. */

/* Working room for one visit; each is as long as the dataset has features. */
struct reading {
    double *scaled; /* by the dataset's features; NaN where missing or outside the pattern */
    double *filled; /* by the pattern's features */
    double *spare;
};

struct reading reading_new(struct arena *arena, const struct model *model);
void reading_take(const struct reading *reading, const struct stage *stage,
                  const struct pattern *pattern, const double *values,
                  const struct circumstances *circumstances);
/* The coordinates of a vertex, from its filled features or its projection. */
size_t point_dimension(const struct model *model, const struct pattern *pattern);
void point_place(double *point, const struct model *model, const struct pattern *pattern,
                 const double *filled, const double *projection);
void opinion_of_mbk(double *opinions, const struct mbk *mbk, const double *scaled);
void opinion_of_risk(double *opinions, size_t width, const struct stage *stage,
                     const struct circumstances *circumstances);
void opinion_of_graph(double *opinions, const struct hypergraph *graph,
                      const struct inference *inference);
/* A row of targets: the engine's probabilities and scaled scores. */
void opinions_settle(double *answer, const struct model *model,
                     const struct calibration *calibration, enum engine engine,
                     const double *opinions);

/* summary.c: derives what is not stored. False when memory runs out. */
MUST_USE bool model_summarise(struct model *model);

#endif
