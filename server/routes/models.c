#include <inttypes.h>
#include <string.h>

#include "api/explanation.h"
#include "api/problem.h"
#include "server/jobs/assessment.h"
#include "server/jobs/fit.h"
#include "server/log.h"
#include "server/routes/routes.h"
#include "server/store/models.h"

enum {
    MAX_MAP_POINTS = 2000
};

static enum status find_model(struct model_version *out, struct request *request, int64_t version,
                              struct error *error)
{
    if (!models_find(out, request->db, &request->arena, request->cohort.key, version)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_model",
                    "the cohort has no model of that version");
    }
    return STATUS_OK;
}

enum status route_borrow_model(struct live_model **out, struct request *request, int64_t version,
                               struct error *error)
{
    struct model_version model;
    enum status status = find_model(&model, request, version, error);
    if (status != STATUS_OK) {
        return status;
    }
    status = model.key == request->cohort.serving.key
                 ? model_cache_load(out, &request->service->models, request->db,
                                    request->cohort.key, model.key, error)
                 : live_model_load(out, request->db, model.key, error);
    request->damaged_model = status == STATUS_DAMAGED ? model.key : 0;
    return status;
}

void route_drop_damaged_model(struct request *request)
{
    const struct cohort *cohort = &request->cohort;
    log_line("a model of %s is damaged; dropping it", cohort->name);
    models_drop(request->db, cohort->key, request->damaged_model);
    if (cohort->serving.key == request->damaged_model) {
        (void)fit_now(request->db, &request->arena, cohort);
    }
    request->damaged_model = 0;
}

enum status route_list_models(struct request *request, struct error *error)
{
    struct page page;
    enum status status = request_page(&page, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct model_version model = {.version = page_number(&page)};
    while (page.offered <= page.limit && models_previous(&model, request->db, &request->arena,
                                                         request->cohort.key, model.version)) {
        page_add_numbered(&page, cohort_render_model(&request->cohort, &model), model.version);
    }
    return request_reply(request, 200, page_render(&page, "models"), error);
}

static bool is_pending(json_t *card)
{
    const char *state =
        json_string_value(json_object_get(json_object_get(card, "held_out"), "state"));
    return state != NULL && strcmp(state, "pending") == 0;
}

enum status route_get_model(struct request *request, struct error *error)
{
    struct model_version model;
    if (find_model(&model, request, parse_positive(request->id), error) != STATUS_OK) {
        return error->status;
    }
    json_t *card = cohort_render_model(&request->cohort, &model);
    if (is_pending(card)) {
        assessment_order(request, model.version);
    }
    return request_reply(request, 200, card, error);
}

enum status route_get_map(struct request *request, struct error *error)
{
    struct live_model *live = NULL;
    struct acquaintance *visits = NULL;
    size_t count = 0;
    enum status status = route_borrow_model(&live, request, parse_positive(request->id), error);
    if (status == STATUS_OK) {
        status = model_map(&visits, &count, &request->arena, live->model, MAX_MAP_POINTS, error);
    }
    if (status == STATUS_OK) {
        status = request_reply(
            request, 200, explanation_render_map(visits, count, model_summary(live->model)), error);
    }
    live_model_release(live);
    return status;
}

enum status route_fit(struct request *request, struct error *error)
{
    json_t *options = NULL;
    enum status status = request_json(&options, request, error);
    if (status == STATUS_OK && json_object_size(options) > 0) {
        error_describe(error, STATUS_INVALID, "unknown_field", "a fit takes no options");
        status = error_at_key(error, json_object_iter_key(json_object_iter(options)));
    }
    json_decref(options);
    if (status != STATUS_OK) {
        return status;
    }
    return route_accept_job(request, fit_now(request->db, &request->arena, &request->cohort),
                            error);
}

enum status route_reply_fitted(struct request *request, const struct job *job, struct error *error)
{
    struct model_version model;
    if (!models_find_by_job(&model, request->db, &request->arena, job->cohort, job->id)) {
        return fail(error, STATUS_CONFLICT, "model_dropped",
                    "the model was fitted, but has since been dropped");
    }
    request_locate(request, "/models/%" PRId64, model.version);
    return request_reply(request, 201, cohort_render_model(&request->cohort, &model), error);
}
