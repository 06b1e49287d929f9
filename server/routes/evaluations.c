#include "server/store/evaluations.h"

#include <inttypes.h>

#include "api/evaluation/options.h"
#include "api/render.h"
#include "api/timestamp.h"
#include "server/clock.h"
#include "server/jobs/evaluation.h"
#include "server/routes/routes.h"
#include "server/store/jobs.h"

enum {
    MAX_QUEUED_EVALUATIONS = 16
};

static json_t *render_evaluation(const struct cohort *cohort,
                                 const struct stored_evaluation *stored)
{
    json_t *evaluation = json_pack("{s:I, s:o, s:I}", "id", (json_int_t)stored->id, "created_at",
                                   timestamp_render(stored->created_at), "changes_behind",
                                   (json_int_t)(cohort->changes - stored->changes));
    if (json_object_update_new(evaluation, json_loads(stored->report, 0, NULL)) != 0) {
        json_decref(evaluation);
        return NULL;
    }
    return evaluation;
}

static enum status find_evaluation(struct stored_evaluation *out, struct request *request,
                                   int64_t id, struct error *error)
{
    if (!evaluations_find(out, request->db, &request->arena, request->cohort.key, id)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_evaluation",
                    "the cohort has no finished evaluation with that id");
    }
    return STATUS_OK;
}

static enum status reply_evaluation(struct request *request, unsigned http_status, int64_t id,
                                    struct error *error)
{
    struct stored_evaluation stored;
    enum status status = find_evaluation(&stored, request, id, error);
    if (status != STATUS_OK) {
        return status;
    }
    return request_reply(request, http_status, render_evaluation(&request->cohort, &stored), error);
}

enum status route_list_evaluations(struct request *request, struct error *error)
{
    static const char *const details[] = {"results", "comparisons", "traces", "tables"};
    struct page page;
    enum status status = request_page(&page, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct stored_evaluation stored = {.id = page_number(&page)};
    while (page.offered <= page.limit && evaluations_previous(&stored, request->db, &request->arena,
                                                              request->cohort.key, stored.id)) {
        json_t *brief = render_evaluation(&request->cohort, &stored);
        for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
            json_object_del(brief, details[i]);
        }
        page_add_numbered(&page, brief, stored.id);
    }
    return request_reply(request, 200, page_render(&page, "evaluations"), error);
}

enum status route_get_evaluation(struct request *request, struct error *error)
{
    return reply_evaluation(request, 200, parse_positive(request->id), error);
}

enum status route_list_held_out(struct request *request, struct error *error)
{
    struct stored_evaluation stored;
    struct page page;
    if (find_evaluation(&stored, request, parse_positive(request->id), error) != STATUS_OK ||
        request_page(&page, request, error) != STATUS_OK) {
        return error->status;
    }
    struct held_out_answer answer = {.position = parse_positive(page.after)};
    while (page.offered <= page.limit &&
           evaluations_next_answer(&answer, request->db, &request->arena, stored.id,
                                   answer.position)) {
        page_add_numbered(&page, json_loads(answer.text, 0, NULL), answer.position);
    }
    return request_reply(request, 200, page_render(&page, "predictions"), error);
}

enum status route_delete_evaluation(struct request *request, struct error *error)
{
    struct stored_evaluation stored;
    enum status status = find_evaluation(&stored, request, parse_positive(request->id), error);
    if (status != STATUS_OK) {
        return status;
    }
    evaluations_delete(request->db, stored.id);
    return request_reply_empty(request);
}

static enum status check_queue(struct request *request, struct error *error)
{
    struct job job = {.id = INT64_MAX};
    for (size_t queued = 0; queued < MAX_QUEUED_EVALUATIONS; queued++) {
        if (!jobs_previous(&job, request->db, &request->arena, request->cohort.key, job.id,
                           evaluation_kind.name, job_state_names[JOB_QUEUED])) {
            return STATUS_OK;
        }
    }
    return fail(error, STATUS_BUSY, "queue_full", "the cohort has %d evaluations waiting already",
                MAX_QUEUED_EVALUATIONS);
}

/* The settings start as the cohort's, so that by default the model that serves is judged. */
static enum status read_options(struct evaluation_options *out, struct request *request,
                                struct error *error)
{
    json_t *body = NULL;
    out->question.level = request->cohort.level;
    out->adas_cog_maximum = (size_t)request->cohort.adas_cog_max;
    enum status status = cohort_method(&out->method, &request->cohort, &request->arena, error);
    if (status == STATUS_OK) {
        status = request_json(&body, request, error);
    }
    if (status == STATUS_OK) {
        status = evaluation_read_options(out, &request->arena, body, error);
    }
    json_decref(body);
    return status;
}

enum status route_evaluate(struct request *request, struct error *error)
{
    struct evaluation_options options = {0};
    if (read_options(&options, request, error) != STATUS_OK ||
        check_queue(request, error) != STATUS_OK) {
        return error->status;
    }
    const char *parameters = json_to_text(&request->arena, evaluation_render_options(&options));
    if (parameters == NULL) {
        return fail_memory(error);
    }
    int64_t job =
        jobs_add(request->db, request->cohort.key, evaluation_kind.name, parameters, clock_now());
    return route_accept_job(request, job, error);
}

enum status route_reply_evaluated(struct request *request, const struct job *job,
                                  struct error *error)
{
    request_locate(request, "/evaluations/%" PRId64, job->id);
    return reply_evaluation(request, 201, job->id, error);
}
