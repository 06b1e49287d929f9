/* Why a model gave a stored answer. */
#include <string.h>

#include "api/explanation.h"
#include "api/prediction.h"
#include "api/question.h"
#include "server/routes/routes.h"

/* The question as the reply records it. */
static enum status recall_question(struct question *out, struct arena *arena, json_t *reply,
                                   struct error *error)
{
    json_t *assumptions = json_object_get(reply, "assumptions");
    *out = (struct question){.level = json_number_value(json_object_get(reply, "level"))};
    enum status status =
        prediction_engine(&out->engine, json_string_value(json_object_get(reply, "engine")), error);
    if (status == STATUS_OK && json_is_object(assumptions) &&
        strcmp(json_string_value(json_object_get(assumptions, "frequencies_from")), "clinic") ==
            0) {
        status = question_read(out, arena, "prevalence",
                               json_object_get(assumptions, "frequencies"), error);
    }
    return status;
}

static enum status explain_anew(json_t **out, struct request *request,
                                struct stored_prediction *stored, json_t *reply,
                                struct error *error)
{
    struct live_model *live = NULL;
    struct input input = {0};
    struct question question;
    struct explanation explanation;
    struct names features = predictions_read_features(stored, request->db, &request->arena);
    json_t *subject = answer_render_input(&stored->answer, &features);
    int64_t version =
        json_integer_value(json_object_get(json_object_get(reply, "model"), "version"));
    enum status status =
        subject == NULL ? fail_memory(error) : route_borrow_model(&live, request, version, error);
    if (status == STATUS_NOT_FOUND) {
        status = fail(error, STATUS_NOT_FOUND, "model_dropped",
                      "the model that answered is no longer kept; score the subject again");
    }
    if (status == STATUS_OK) {
        status = input_from_json(&input, subject, &(struct input_rules){.purpose = PURPOSE_SCORE},
                                 error);
    }
    if (status == STATUS_OK) {
        status = recall_question(&question, &request->arena, reply, error);
    }
    if (status == STATUS_OK) {
        db_release_snapshot(request->db);
        status = model_explain(&explanation, &request->arena, live->model, &input.table, 0,
                               &question, error);
    }
    if (status == STATUS_OK) {
        *out = explanation_render(&explanation, model_summary(live->model));
        status = *out == NULL ? fail_memory(error) : STATUS_OK;
    }
    input_free(&input);
    json_decref(subject);
    live_model_release(live);
    return status;
}

enum status route_explain(json_t **out, struct request *request, struct stored_prediction *stored,
                          struct error *error)
{
    json_t *reply = route_render_prediction(request, stored);
    *out = json_incref(json_object_get(reply, "explanation"));
    enum status status = reply == NULL ? fail_memory(error) : STATUS_OK;
    if (status == STATUS_OK && json_is_null(json_object_get(reply, "diagnosis")) &&
        json_object_size(json_object_get(reply, "scores")) == 0) {
        status = fail(error, STATUS_NOT_FOUND, "no_explanation",
                      "an abstention has only its warnings to explain it");
    } else if (status == STATUS_OK && json_object_get(reply, "transduction") != NULL) {
        status = fail(error, STATUS_NOT_FOUND, "no_explanation",
                      "this answer depends on the rest of its batch; score the subject alone");
    } else if (status == STATUS_OK && *out == NULL) {
        status = explain_anew(out, request, stored, reply, error);
    }
    json_decref(reply);
    return status;
}

static enum status reply_explanation(struct request *request, struct error *error)
{
    struct stored_prediction stored;
    json_t *explanation = NULL;
    if (route_find_prediction(&stored, request, error) != STATUS_OK ||
        route_explain(&explanation, request, &stored, error) != STATUS_OK) {
        return error->status;
    }
    return request_reply(request, 200, explanation, error);
}

enum status route_get_explanation(struct request *request, struct error *error)
{
    (void)error;
    return request_continue(request, STAGE_FITTER, reply_explanation);
}
