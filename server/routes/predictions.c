/* Reading and erasing stored predictions. predict.c makes them. */
#include "server/routes/routes.h"
#include "server/store/feed.h"
#include "server/store/neighbours.h"

enum status route_find_prediction(struct stored_prediction *out, struct request *request,
                                  struct error *error)
{
    if (!predictions_find(out, request->db, &request->arena, request->cohort.key, request->id)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_prediction",
                    "the cohort has no such prediction");
    }
    request->subject = out->subject;
    return STATUS_OK;
}

json_t *route_render_prediction(struct request *request, const struct stored_prediction *stored)
{
    json_t *reply = json_loads(stored->answer.reply, 0, NULL);
    json_t *similar = json_object_get(json_object_get(reply, "explanation"), "similar");
    if (similar != NULL) {
        neighbours_read(similar, request->db, stored->key);
    }
    return reply;
}

enum status route_get_prediction(struct request *request, struct error *error)
{
    struct stored_prediction found;
    enum status status = route_find_prediction(&found, request, error);
    return status == STATUS_OK
               ? request_reply(request, 200, route_render_prediction(request, &found), error)
               : status;
}

enum status route_get_prediction_input(struct request *request, struct error *error)
{
    struct stored_prediction found;
    enum status status = route_find_prediction(&found, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct names features = predictions_read_features(&found, request->db, &request->arena);
    return request_reply(request, 200, answer_render_input(&found.answer, &features), error);
}

enum status route_erase_prediction(struct request *request, struct error *error)
{
    struct stored_prediction found;
    enum status status = route_find_prediction(&found, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    idempotency_erase(request->db, &(struct mention){.prediction = found.key});
    predictions_delete(request->db, &found);
    feed_add_erasure(request->db, request->cohort.key);
    return request_reply_empty(request);
}
