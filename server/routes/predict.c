/* The start of a scoring: its query is read, and it gets a model or waits for one. */
#include "api/prediction.h"
#include "api/question.h"
#include "server/jobs/fit.h"
#include "server/routes/scoring.h"
#include "server/store/jobs.h"

static void release(void *state)
{
    struct scoring *scoring = state;
    input_free(&scoring->input);
    live_model_release(scoring->live);
}

static enum status score(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    const struct model_summary *summary = model_summary(scoring->live->model);
    if (scoring_read_input(request, &summary->features, error) != STATUS_OK ||
        prediction_check_input(&scoring->input, summary, error) != STATUS_OK) {
        return error->status;
    }
    return scoring_answer(request, error);
}

static enum status order_fit(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    const struct cohort *cohort = &request->cohort;
    if (cohort->serving.key == 0) {
        enum status status = fit_check_possible(request->db, &request->arena, cohort, error);
        if (status != STATUS_OK) {
            return status;
        }
        scoring->job = fit_now(request->db, &request->arena, cohort);
    }
    return request_continue(request, STAGE_WORKER, scoring_attempt);
}

static enum status await_model(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    struct job job;
    if (!jobs_find(&job, request->db, &request->arena, request->cohort.key, scoring->job)) {
        /* Bad input is refused before any waiting. */
        enum status status = scoring_read_input(request, NULL, error);
        return status == STATUS_OK ? request_continue(request, STAGE_WRITER, order_fit) : status;
    }
    if (job_is_active(&job)) {
        return request_continue(request, STAGE_WAITING, scoring_attempt);
    }
    if (job.state == JOB_CANCELLED ||
        (job.state == JOB_FAILED && job.changes == request->cohort.changes)) {
        return job_error(&job, error);
    }
    return request_continue(request, STAGE_WRITER, order_fit);
}

enum status scoring_attempt(struct request *request, struct error *error)
{
    struct scoring *scoring = request->state;
    if (route_read_question(&scoring->question, request, error) != STATUS_OK) {
        return error->status;
    }
    int64_t key = request->cohort.serving.key;
    live_model_release(scoring->live);
    scoring->live = model_cache_find(&request->service->models, request->cohort.key, key);
    if (scoring->live == NULL && request->stage == STAGE_CONNECTION) {
        return request_continue(request, STAGE_WORKER, scoring_attempt);
    }
    if (key == 0) {
        return await_model(request, error);
    }
    enum status status = STATUS_OK;
    if (scoring->live == NULL) {
        status =
            route_borrow_model(&scoring->live, request, request->cohort.serving.version, error);
    }
    return status == STATUS_OK ? score(request, error) : status;
}

enum status route_read_question(struct question *out, struct request *request, struct error *error)
{
    const char *engine = request_query(request, "engine");
    const char *level = request_query(request, "level");
    if (cohort_question(out, &request->cohort, &request->arena, error) != STATUS_OK) {
        return error->status;
    }
    enum status status =
        engine == NULL ? STATUS_OK : prediction_engine(&out->engine, engine, error);
    if (status == STATUS_OK && level != NULL) {
        json_t *value = setting_from_text(setting_find(question_settings, "level", error), level);
        status = question_read(out, &request->arena, "level", value, error);
        json_decref(value);
    }
    if (status != STATUS_OK) {
        status = error->status = STATUS_MALFORMED; /* like any other bad query */
    }
    return status;
}

enum status route_predict(struct request *request, struct error *error)
{
    bool is_dry_run = false;
    if (request_flag(&is_dry_run, request, "dry_run", error) != STATUS_OK) {
        return error->status;
    }
    if (is_dry_run) {
        return request_continue(request, STAGE_WORKER, scoring_rehearse);
    }
    struct scoring *scoring = request_new_state(request, sizeof *scoring, release);
    if (scoring == NULL) {
        return fail_memory(error);
    }
    const char *transduction = request_query(request, "transduction");
    if (transduction != NULL &&
        prediction_transduction(&scoring->joint, transduction, error) != STATUS_OK) {
        error->status = STATUS_MALFORMED;
        return STATUS_MALFORMED;
    }
    if (request_flag(&scoring->explain, request, "explain", error) != STATUS_OK) {
        return error->status;
    }
    if (scoring->explain && scoring->joint) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "a joint transduction cannot be explained one subject at a time");
    }
    return scoring_attempt(request, error);
}
