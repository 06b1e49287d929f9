#include "core/model/query.h"

#include <math.h>
#include <string.h>

static size_t count_given(const double *values, size_t from, size_t to)
{
    size_t given = 0;
    for (size_t feature = from; feature < to; feature++) {
        given += !isnan(values[feature]);
    }
    return given;
}

/* A modality with at least half of its usual cells counts as whole, and its gaps are filled. With
 * fewer, filling would claim too much, and the pattern has just the cells given. Nor is a cell
 * filled if its absence tells of the class. */
static void choose_pattern(struct query *query, const struct model *model)
{
    const size_t *start = model->dataset.modality_start;
    struct outline *outline = &query->outline;
    for (size_t modality = 0; modality < model->dataset.modalities.count; modality++) {
        if ((model->dataset.confounded >> modality & 1U) != 0) {
            continue;
        }
        size_t given = count_given(query->values, start[modality], start[modality + 1]);
        bool whole = given > 0 && 2.0 * (double)given >= model->coverage[modality];
        for (size_t feature = start[modality]; feature < start[modality + 1]; feature++) {
            if ((whole && !model->dataset.telling_cells[feature]) ||
                !isnan(query->values[feature])) {
                outline->features[outline->feature_count++] = feature;
            }
        }
        query->prediction.features_used += given;
    }
    outline->unknown = circumstances_unknown(&query->circumstances) & model->relied_on;
}

static bool read_subject(struct query *query, struct arena *arena, const struct model *model,
                         const struct table *subjects, size_t row)
{
    const struct dataset *dataset = &model->dataset;
    const struct visit *visit = &subjects->visits[row];
    size_t count = dataset->features.count;
    struct prediction *notes = &query->prediction;
    *query = (struct query){.prediction.diagnosis = NO_INDEX};
    query->values = arena_reserve(arena, count, sizeof *query->values);
    query->outline.features = arena_reserve(arena, count, sizeof *query->outline.features);
    if (arena->failed) {
        return false;
    }
    dataset_match(query->values, dataset, subjects, visit);
    uint64_t present = dataset_modalities_of(dataset, query->values);
    notes->features_given = count_given(query->values, 0, count);
    notes->missing_modalities =
        ~present & (UINT64_MAX >> (MAX_MODALITIES - dataset->modalities.count));
    notes->confounded_modalities = present & dataset->confounded;
    screen_apply(&notes->findings, &dataset->screen, query->values);
    background_read(&query->circumstances, notes, &dataset->background, visit,
                    &dataset->modalities);
    notes->unseen_tools &= present;
    choose_pattern(query, model);
    return true;
}

static bool take_reading(struct query *query, struct arena *arena, const struct model *model)
{
    const struct pattern *pattern = query->pattern;
    const struct stage *stage = &model->stages[query->fit];
    size_t width = targets_width(&model->dataset.targets);
    query->reading = reading_new(arena, model);
    query->projection =
        arena_reserve(arena, metric_width(&pattern->fits[query->fit].metric), sizeof(double));
    query->opinions = ARENA_NEW(arena, double, (MEMBER_COUNT * width));
    query->point = ARENA_NEW(arena, double, point_dimension(model, pattern));
    if (arena->failed) {
        return false;
    }
    reading_take(&query->reading, stage, pattern, query->values, &query->circumstances);
    opinion_of_risk(query->opinions, width, stage, &query->circumstances);
    size_t count = pattern->outline.feature_count;
    query->prediction.novelty =
        sqrt(dot(query->reading.filled, query->reading.filled, count) / (double)count);
    return true;
}

static enum status find_pattern(struct query *query, const struct model *model,
                                const struct question *question, struct error *error)
{
    if (!question->cannot_wait) {
        return cache_acquire(&query->pattern, model, &query->outline, error);
    }
    query->pattern = cache_find(model, &query->outline);
    if (query->pattern == NULL) {
        return fail(error, STATUS_BUSY, "pattern_not_fitted", "this pattern has yet to be fitted");
    }
    return STATUS_OK;
}

enum status query_prepare(struct query *query, struct arena *arena, const struct model *model,
                          const struct table *subjects, size_t row, const struct question *question,
                          struct error *error)
{
    struct prediction *notes = &query->prediction;
    if (!read_subject(query, arena, model, subjects, row)) {
        return fail_memory(error);
    }
    if (!model_wants(model, question->engine)) {
        return fail(error, STATUS_INVALID, "engine_not_fitted", "this model has no %s engine",
                    engine_names[question->engine]);
    }
    if (notes->features_used == 0) {
        notes->caveats |= notes->features_given == 0 ? CAVEAT_NO_FEATURES : CAVEAT_NOTHING_USABLE;
        return STATUS_OK;
    }
    struct recognition recognition =
        dataset_recognise(&model->dataset, subjects->visits[row].subject_id, query->values);
    if (recognition.mistaken) {
        notes->caveats |= CAVEAT_MISTAKEN_IDENTITY;
        return STATUS_OK;
    }
    query->fit = recognition.fold == NO_INDEX ? WHOLE : recognition.fold;
    notes->caveats |= recognition.certain ? CAVEAT_ENROLLED : 0U;
    enum status status = find_pattern(query, model, question, error);
    if (status == STATUS_OK && !take_reading(query, arena, model)) {
        status = fail_memory(error);
    }
    return status;
}

void query_consult(struct query *query, const struct model *model, enum engine engine)
{
    const struct pattern *pattern = query->pattern;
    if (pattern == NULL) {
        return;
    }
    if (engine == ENGINE_FUSED || engine == ENGINE_MBK) {
        opinion_of_mbk(query->opinions, &model->stages[query->fit].mbk, query->reading.scaled);
    }
    if (engine != ENGINE_MBK) {
        size_t width = targets_width(&model->dataset.targets);
        metric_project(query->projection, &pattern->fits[query->fit].metric, query->reading.filled,
                       query->reading.spare);
        memcpy(query->opinions, query->projection, MAP_COUNT * width * sizeof(double));
        point_place(query->point, model, pattern, query->reading.filled, query->projection);
    }
}

const struct hypergraph *query_graph(const struct query *query, enum engine engine)
{
    if (query->pattern == NULL || (engine != ENGINE_FUSED && engine != ENGINE_HYPERGRAPH)) {
        return NULL;
    }
    const struct hypergraph *graph = &query->pattern->fits[query->fit].graph;
    return graph->count > 0 ? graph : NULL;
}

void query_hear_graph(struct query *query, const struct inference *inference)
{
    opinion_of_graph(query->opinions, &query->pattern->fits[query->fit].graph, inference);
    query->prediction.sweeps = inference->sweeps;
    query->prediction.caveats |= inference->converged ? 0U : CAVEAT_NOT_CONVERGED;
}

enum status query_gather(struct query *query, const struct model *model, enum engine engine,
                         struct error *error)
{
    query_consult(query, model, engine);
    const struct hypergraph *graph = query_graph(query, engine);
    if (graph == NULL) {
        return STATUS_OK;
    }
    struct inference inference;
    enum status status = hypergraph_infer(&inference, graph, query->point, error);
    if (status == STATUS_OK) {
        query_hear_graph(query, &inference);
    }
    return status;
}
