/* Scoring new subjects, one at a time or jointly. */
#include <math.h>
#include <string.h>

#include "core/model/query.h"

/* The furthest that a batch may move an answer: the length of the change in the classes' logits,
 * and a share of a score's range in the cohort. */
#define LOGIT_REACH 0.25
#define SCORE_REACH 0.02

enum status model_predict(struct prediction *out, const struct model *model,
                          const struct table *subjects, size_t row, const struct question *question,
                          struct error *error)
{
    struct arena scratch = {0};
    struct query query;
    enum status status = query_prepare(&query, &scratch, model, subjects, row, question, error);
    if (status == STATUS_OK) {
        status = query_gather(&query, model, question->engine, error);
    }
    if (status == STATUS_OK) {
        query_conclude(out, &query, model, question);
    }
    cache_release(model, query.pattern);
    arena_free(&scratch);
    return status;
}

struct batch {
    struct arena scratch;
    const struct model *model;
    const struct table *subjects;
    enum engine engine;
    size_t *rows; /* sorted, as the queries are */
    struct query *queries;
    bool *transduced;
};

static bool share_a_graph(const struct query *first, const struct query *second)
{
    return first->fit == second->fit && second->pattern != NULL &&
           outlines_equal(&first->outline, &second->outline);
}

/* Calibration and the plausible sets were learned on single newcomers. A batch can behave quite
 * otherwise: at a large beta its vertices harden each other to certainty. So in each channel the
 * batch's opinion is drawn back to within reach of the subject's own. */
static void tether(double *joint, const double *alone, const struct calibration *calibration,
                   const struct targets *targets)
{
    double squares[1 + MAX_SCORES] = {0};
    for (size_t target = 0; target < targets_width(targets); target++) {
        squares[targets_channel(targets, target)] += pow(joint[target] - alone[target], 2.0);
    }
    for (size_t target = 0; target < targets_width(targets); target++) {
        size_t channel = targets_channel(targets, target);
        double moved = calibration->weights[channel][MEMBER_GRAPH] * sqrt(squares[channel]);
        double reach = channel == 0 ? LOGIT_REACH : SCORE_REACH;
        if (moved > reach) {
            joint[target] = alone[target] + (joint[target] - alone[target]) * reach / moved;
        }
    }
}

/* The query has been heard alone. */
static void hear_jointly(struct batch *batch, size_t member, const struct inference *inference)
{
    const struct targets *targets = &batch->model->dataset.targets;
    struct query *query = &batch->queries[member];
    double *opinion = query->opinions + MEMBER_GRAPH * targets_width(targets);
    double alone[MAX_TARGETS];
    memcpy(alone, opinion, targets_width(targets) * sizeof *alone);
    query_hear_graph(query, inference);
    tether(opinion, alone, &query->pattern->calibrations[batch->engine], targets);
    batch->transduced[member] = true;
}

/* Transduces query `first` with every later one that has the same pattern and fit. */
static enum status transduce_with(struct batch *batch, size_t first, struct error *error)
{
    struct arena scratch = {0};
    const struct query *leader = &batch->queries[first];
    size_t most = batch->subjects->count - first;
    struct matrix points =
        matrix_new(&scratch, most, point_dimension(batch->model, leader->pattern));
    size_t *members = ARENA_NEW(&scratch, size_t, most);
    uint32_t *person = ARENA_NEW(&scratch, uint32_t, most);
    struct inference *inferences = ARENA_NEW(&scratch, struct inference, most);
    points.rows = 0;
    const char *last = NULL;
    for (size_t i = first; i < first + most && !scratch.failed; i++) {
        if (share_a_graph(leader, &batch->queries[i])) {
            const char *subject_id = batch->subjects->visits[batch->rows[i]].subject_id;
            bool same = last != NULL && subject_id != NULL && strcmp(last, subject_id) == 0;
            person[points.rows] = same ? person[points.rows - 1] : (uint32_t)points.rows;
            memcpy(matrix_row(points, points.rows), batch->queries[i].point,
                   points.columns * sizeof(double));
            members[points.rows++] = i;
            last = subject_id;
        }
    }
    const struct hypergraph *graph = &leader->pattern->fits[leader->fit].graph;
    enum status status = scratch.failed
                             ? fail_memory(error)
                             : hypergraph_transduce(inferences, graph, points, person, error);
    for (size_t i = 0; i < points.rows && status == STATUS_OK; i++) {
        hear_jointly(batch, members[i], &inferences[i]);
    }
    arena_free(&scratch);
    return status;
}

enum status model_predict_jointly(struct prediction *out, const struct model *model,
                                  const struct table *subjects, const struct question *question,
                                  struct error *error)
{
    struct batch batch = {.model = model, .subjects = subjects, .engine = question->engine};
    batch.rows = sorted_visits(&batch.scratch, subjects);
    batch.queries = ARENA_NEW(&batch.scratch, struct query, subjects->count);
    batch.transduced = ARENA_NEW(&batch.scratch, bool, subjects->count);
    size_t count = batch.scratch.failed ? 0 : subjects->count;
    enum status status = batch.scratch.failed ? fail_memory(error) : STATUS_OK;
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        status = query_prepare(&batch.queries[i], &batch.scratch, model, subjects, batch.rows[i],
                               question, error);
        if (status == STATUS_OK) {
            status = query_gather(&batch.queries[i], model, question->engine, error);
        }
        if (status == STATUS_OK) {
            status = crew_check(NULL, error);
        }
    }
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        if (query_graph(&batch.queries[i], question->engine) != NULL && !batch.transduced[i]) {
            status = transduce_with(&batch, i, error);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (status == STATUS_OK) {
            query_conclude(&out[batch.rows[i]], &batch.queries[i], model, question);
        }
        cache_release(model, batch.queries[i].pattern);
    }
    arena_free(&batch.scratch);
    return status;
}
