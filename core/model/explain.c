/* Explanation by occlusion: each feature in turn is set to the cohort's mean, and the whole answer
 * is worked out again. So an effect is what the model really does, whatever its engine. */
#include <math.h>
#include <stdlib.h>

#include "core/explanation.h"
#include "core/model/query.h"
#include "core/numeric.h"

/* The class's log odds against all the others, or the score. */
static double measure_answer(const struct query *query, const struct model *model,
                             enum engine engine, size_t target)
{
    const struct dataset *dataset = &model->dataset;
    double answer[MAX_TARGETS];
    opinions_settle(answer, model, &query->pattern->calibrations[engine], engine, query->opinions);
    if (dataset->classes.count == 0) {
        return dataset_score(dataset, target, answer[target]);
    }
    double others = 1e-300;
    for (size_t label = 0; label < dataset->classes.count; label++) {
        others += label == target ? 0.0 : answer[label];
    }
    return log((answer[target] + 1e-300) / others);
}

static int compare_influences(const void *first, const void *second)
{
    const struct influence *left = first;
    const struct influence *right = second;
    int order =
        (fabs(left->effect) < fabs(right->effect)) - (fabs(left->effect) > fabs(right->effect));
    return order != 0 ? order : (left->feature > right->feature) - (left->feature < right->feature);
}

static enum status occlude(struct explanation *out, struct query *query, const struct model *model,
                           enum engine engine, const double *z_scores, struct error *error)
{
    const struct reading *reading = &query->reading;
    double whole = measure_answer(query, model, engine, out->target);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < query->outline.feature_count && status == STATUS_OK; i++) {
        size_t feature = query->outline.features[i];
        double scaled = reading->scaled[feature];
        if (isnan(scaled)) {
            continue;
        }
        reading->scaled[feature] = 0.0;
        reading->filled[i] = 0.0;
        status = query_gather(query, model, engine, error);
        reading->scaled[feature] = scaled;
        reading->filled[i] = scaled;
        out->influences[out->influence_count++] =
            (struct influence){.feature = feature,
                               .value = query->values[feature],
                               .effect = whole - measure_answer(query, model, engine, out->target),
                               .z = z_scores[feature],
                               .centile = 50.0 * erfc(-z_scores[feature] / M_SQRT2)};
    }
    qsort(out->influences, out->influence_count, sizeof *out->influences, compare_influences);
    return status;
}

/* A graph's vertices are the pattern's rows outside its fold, in order. */
static size_t row_of_vertex(const struct query *query, const struct dataset *dataset, size_t vertex)
{
    const size_t *row = query->pattern->rows;
    for (size_t passed = 0; passed <= vertex; row++) {
        passed += row_fold(dataset, *row) != query->fit;
    }
    return row[-1];
}

static enum status find_similar(struct explanation *out, struct arena *arena,
                                const struct query *query, const struct model *model,
                                struct error *error)
{
    const struct hypergraph *graph = query_graph(query, ENGINE_HYPERGRAPH);
    if (graph == NULL) {
        return STATUS_OK;
    }
    double *affinities = ARENA_NEW(arena, double, graph->count);
    enum status status = affinities == NULL
                             ? fail_memory(error)
                             : hypergraph_affinities(affinities, graph, query->point, error);
    while (status == STATUS_OK && out->similar_count < MAX_SIMILAR) {
        size_t vertex = index_of_largest(affinities, graph->count);
        if (!(affinities[vertex] > 0.0)) {
            break;
        }
        struct acquaintance *similar = &out->similar[out->similar_count++];
        dataset_introduce(similar, &model->dataset, row_of_vertex(query, &model->dataset, vertex));
        similar->weight = affinities[vertex];
        affinities[vertex] = 0.0;
    }
    return status;
}

static enum status explain(struct explanation *out, struct arena *arena, struct query *query,
                           const struct model *model, const struct question *question,
                           struct error *error)
{
    /* The fusion hears every member. One that was not fitted has nothing to say. */
    enum status status = query_gather(query, model, ENGINE_FUSED, error);
    struct prediction asked;
    query_conclude(&asked, query, model, question);
    if (status != STATUS_OK || asked.abstained) {
        return status;
    }
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        struct question other = *question;
        other.engine = engine;
        if (model_wants(model, engine)) {
            query_conclude(&out->engines[engine], query, model, &other);
            out->engine_answered[engine] = !out->engines[engine].abstained;
        }
    }
    size_t features = model->dataset.features.count;
    double *z_scores = arena_copy(arena, query->values, features, sizeof *z_scores);
    out->influences = ARENA_NEW(arena, struct influence, features);
    if (arena->failed) {
        return fail_memory(error);
    }
    out->target = asked.diagnosis == NO_INDEX ? 0 : asked.diagnosis;
    out->sweeps = asked.sweeps;
    norms_apply(&model->norms, z_scores, &query->circumstances);
    pattern_modality_weights(out->modality_weights, query->pattern, query->fit, &model->dataset);
    status = find_similar(out, arena, query, model, error);
    return status != STATUS_OK ? status
                               : occlude(out, query, model, question->engine, z_scores, error);
}

enum status model_explain(struct explanation *out, struct arena *arena, const struct model *model,
                          const struct table *subjects, size_t row, const struct question *question,
                          struct error *error)
{
    struct arena scratch = {0};
    struct query query;
    *out = (struct explanation){0};
    enum status status = query_prepare(&query, &scratch, model, subjects, row, question, error);
    if (status == STATUS_OK) {
        status = explain(out, arena, &query, model, question, error);
    }
    cache_release(model, query.pattern);
    arena_free(&scratch);
    return status;
}
