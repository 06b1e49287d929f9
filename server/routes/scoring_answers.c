/* A scoring's rows are answered in turns: short ones on the workers, and one on a fitter for each
 * pattern of missing values that the model has yet to fit. Then all are stored at once. */
#include <sodium.h>

#include "api/batch.h"
#include "server/clock.h"
#include "server/routes/reports.h"
#include "server/routes/scoring.h"
#include "server/store/cohorts.h"
#include "server/store/models.h"
#include "server/store/neighbours.h"
#include "server/store/patients.h"
#include "server/store/subjects.h"

enum {
    BRIEF_CELLS = 1000000 /* visits x features: past it, one prediction is no longer brief */
};

#define TURN (50 * MILLISECOND)

/* A reply that is kept for retries names them too, so it is erased with any of them. */
static void store_neighbours(struct request *request, const struct stored_prediction *prediction)
{
    for (size_t i = 0; i < prediction->answer.neighbour_count; i++) {
        const struct neighbour *neighbour = &prediction->answer.neighbours[i];
        int64_t subject = subjects_find(request->db, request->cohort.key, neighbour->subject_id);
        neighbours_add(request->db, prediction->key, i, subject, neighbour->entry);
        request_mention(request, subject, 0);
    }
}

static enum status store(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    struct db *db = request->db;
    int64_t cohort = scoring->cohort.key;
    /* An erasure since the answers were made must not be undone by them. */
    if (!models_exist(db, scoring->cohort.serving.key) ||
        (request->visit != NULL &&
         subjects_find(db, cohort, request->id) != scoring->stored_subject)) {
        return request_continue(request, STAGE_WORKER, scoring_attempt);
    }
    int64_t layout = predictions_add_layout(db, cohort, &scoring->layout);
    for (size_t row = 0; row < scoring->input.table.count; row++) {
        struct stored_prediction prediction = {.answer = scoring->answers[row]};
        if (prediction.answer.subject_id != NULL) {
            prediction.subject = subjects_add(db, cohort, prediction.answer.subject_id);
        }
        predictions_add(db, cohort, layout, &prediction);
        store_neighbours(request, &prediction);
        request_mention(request, prediction.subject, prediction.key);
    }
    if (!scoring->input.is_batch) {
        request_locate(request, "/predictions/%s", scoring->answers[0].id);
    }
    request->answers = scoring->answers;
    request->answer_count = scoring->input.table.count;
    return request_reply_text(request, 201, scoring->reply, error);
}

/* STATUS_BUSY if the row needs a pattern to be fitted, and that is not allowed. */
static enum status answer_next(struct scoring *scoring, struct request *request, bool may_fit,
                               struct error *error)
{
    size_t row = scoring->order[scoring->answered];
    const struct model *model = scoring->live->model;
    const struct table *table = &scoring->input.table;
    struct question question = scoring->question;
    question.cannot_wait = !may_fit;
    struct prediction prediction;
    struct explanation explanation;
    enum status status = STATUS_OK;
    if (scoring->joint) {
        prediction = scoring->transduced[row];
    } else {
        status = model_predict(&prediction, model, table, row, &question, error);
    }
    if (status == STATUS_OK && scoring->explain) {
        status = model_explain(&explanation, &request->arena, model, table, row, &question, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    return answer_make(&scoring->answers[row], &request->arena, &scoring->context, &prediction,
                       scoring->explain ? &explanation : NULL, row, error);
}

static enum status take_turn(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    const struct table *table = &scoring->input.table;
    db_release_snapshot(request->db);
    bool may_fit = request->stage == STAGE_FITTER;
    int64_t ends_at = 0;
    while (scoring->answered < table->count) {
        if (ends_at != 0 && clock_now() > ends_at) {
            return request_continue(request, STAGE_WORKER, take_turn);
        }
        enum status status = answer_next(scoring, request, may_fit, error);
        if (status == STATUS_BUSY) {
            return request_continue(request, STAGE_FITTER, take_turn);
        }
        if (status != STATUS_OK) {
            return status;
        }
        scoring->answered++;
        may_fit = false;
        request->under_way = true;
        ends_at = ends_at != 0 ? ends_at : clock_now() + TURN;
    }
    scoring->reply = scoring->input.is_batch
                         ? answer_join(&request->arena, scoring->answers, &scoring->input)
                         : scoring->answers[0].whole_reply;
    reports_expect_retry(request, scoring->reply);
    return request_continue(request, STAGE_WRITER, store);
}

/* The graph is built afresh around the whole batch, which is a fitter's work. */
static enum status transduce(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    const struct table *table = &scoring->input.table;
    db_release_snapshot(request->db);
    scoring->transduced = ARENA_NEW(&request->arena, struct prediction, table->count);
    if (scoring->transduced == NULL) {
        return fail_memory(error);
    }
    enum status status = model_predict_jointly(scoring->transduced, scoring->live->model, table,
                                               &scoring->question, error);
    request->under_way = true;
    return status == STATUS_OK ? request_continue(request, STAGE_WORKER, take_turn) : status;
}

static bool is_brief(const struct scoring *scoring, const struct model_summary *summary)
{
    return scoring->input.table.count == 1 && !scoring->explain &&
           summary->visits * summary->features.count <= BRIEF_CELLS;
}

static const char **find_replaced(const struct scoring *scoring, struct request *request)
{
    const struct table *table = &scoring->input.table;
    const char **replaced = ARENA_NEW(&request->arena, const char *, table->count);
    for (size_t row = 0; replaced != NULL && row < table->count; row++) {
        if (table->visits[row].subject_id != NULL) {
            replaced[row] =
                patients_find_replaced(request->db, &request->arena, request->cohort.key,
                                       &table->visits[row], engine_names[scoring->question.engine]);
        }
    }
    return replaced;
}

static bool prepare_answers(struct scoring *scoring, struct request *request,
                            const struct model_summary *summary)
{
    const struct table *table = &scoring->input.table;
    scoring->cohort = request->cohort;
    scoring->context = (struct answer_context){
        .cohort = &scoring->cohort,
        .summary = summary,
        .input = &scoring->input,
        .time = clock_now(),
        .replaced = find_replaced(scoring, request),
        .joint = scoring->joint,
        .lacks_classes = summary->classes.count == 0 &&
                         cohorts_have_diagnoses(request->db, request->cohort.key)};
    randombytes_buf(&scoring->context.nonce, sizeof scoring->context.nonce);
    scoring->answered = 0;
    scoring->order = batch_order(&request->arena, table);
    scoring->answers = ARENA_NEW(&request->arena, struct answer, table->count);
    return scoring->order != NULL && scoring->answers != NULL &&
           layout_pack(&scoring->layout, &request->arena, &table->features);
}

enum status scoring_answer(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    const struct model_summary *summary = model_summary(scoring->live->model);
    if (!prepare_answers(scoring, request, summary)) {
        return fail_memory(error);
    }
    if (scoring->joint) {
        return request_continue(request, STAGE_FITTER, transduce);
    }
    if (request->stage == STAGE_CONNECTION && !is_brief(scoring, summary)) {
        return request_continue(request, STAGE_WORKER, take_turn);
    }
    return take_turn(request, error);
}
