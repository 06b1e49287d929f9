#include <inttypes.h>

#include "server/jobs/runner.h"
#include "server/routes/routes.h"
#include "server/store/jobs.h"

static enum status find_job(struct job *out, struct request *request, int64_t id,
                            struct error *error)
{
    if (!jobs_find(out, request->db, &request->arena, request->cohort.key, id)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_job", "the cohort has no such job");
    }
    return STATUS_OK;
}

static enum status reply_job(struct request *request, unsigned http_status, int64_t id,
                             struct error *error)
{
    struct job job;
    enum status status = find_job(&job, request, id, error);
    return status == STATUS_OK ? request_reply(request, http_status, job_render(&job), error)
                               : status;
}

enum status route_list_jobs(struct request *request, struct error *error)
{
    const char *kind = request_query(request, "kind");
    const char *state = request_query(request, "state");
    if (kind != NULL && runner_kind(kind) == NULL) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter", "no job has the kind \"%s\"",
                    kind);
    }
    if (state != NULL && job_state_named(state) == JOB_STATE_COUNT) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "state must be queued, running, succeeded, failed or cancelled");
    }
    struct page page;
    enum status status = request_page(&page, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct job job = {.id = page_number(&page)};
    while (page.offered <= page.limit && jobs_previous(&job, request->db, &request->arena,
                                                       request->cohort.key, job.id, kind, state)) {
        page_add_numbered(&page, job_render(&job), job.id);
    }
    return request_reply(request, 200, page_render(&page, "jobs"), error);
}

enum status route_get_job(struct request *request, struct error *error)
{
    return reply_job(request, 200, parse_positive(request->id), error);
}

enum status route_cancel_job(struct request *request, struct error *error)
{
    struct job job;
    enum status status = find_job(&job, request, parse_positive(request->id), error);
    if (status != STATUS_OK) {
        return status;
    }
    if (job.state == JOB_SUCCEEDED || job.state == JOB_FAILED) {
        return fail(error, STATUS_CONFLICT, "job_finished", "the job has already %s",
                    job_state_names[job.state]);
    }
    jobs_cancel(request->db, job.id);
    return reply_job(request, 200, job.id, error);
}

enum status route_accept_job(struct request *request, int64_t id, struct error *error)
{
    bool wait = false;
    enum status status = request_flag(&wait, request, "wait", error);
    if (status != STATUS_OK) {
        return status;
    }
    request->reply.job = id;
    request_locate(request, "/jobs/%" PRId64, id);
    return reply_job(request, 202, id, error);
}

enum status route_await_job(struct request *request, struct error *error)
{
    struct job job;
    enum status status = find_job(&job, request, request->awaited_job, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (job_is_active(&job)) {
        return request_continue(request, STAGE_WAITING, route_await_job);
    }
    if (job.state != JOB_SUCCEEDED) {
        return job_error(&job, error);
    }
    /* Only a write step's reply is recorded for replay. */
    if (request->idempotency_key != NULL && request->stage != STAGE_WRITER) {
        return request_continue(request, STAGE_WRITER, route_await_job);
    }
    return runner_kind(job.kind)->reply(request, &job, error);
}
