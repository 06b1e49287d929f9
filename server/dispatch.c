#include "server/dispatch.h"

#include "api/problem.h"
#include "api/render.h"
#include "server/auth.h"
#include "server/clock.h"
#include "server/log.h"
#include "server/replay.h"
#include "server/router.h"
#include "server/routes/reports.h"
#include "server/routes/routes.h"
#include "server/store/cohorts.h"

enum {
    BRIEF_BODY_BYTES = 64 << 10,
    FITTERS = 2,
    WAIT_MINUTES = 10
};

void dispatch_refuse(struct request *request)
{
    const struct error *error = &request->error;
    const char *allow = request->reply.allow;
    unsigned status = allow == NULL ? problem_http_status(error->status) : 405;
    json_t *problem = problem_render(error);
    if (allow != NULL) {
        json_object_update_new(
            problem, json_pack("{s:s, s:i}", "title", "Method Not Allowed", "status", 405));
    }
    if (status == 500) {
        log_error(request->request_id, error);
    }
    request->reply =
        (struct reply){.status = status,
                       .type = PROBLEM_MEDIA_TYPE,
                       .body = request_add_details(request, json_to_text(&request->arena, problem)),
                       .allow = allow};
    request->stage = STAGE_DONE;
}

void dispatch_report(struct request *request)
{
    struct service *service = request->service;
    double seconds = (double)(clock_now() - request->started_at) / SECOND;
    trail_record_later(request);
    metrics_count_request(&service->metrics, request->route, request->reply.status, seconds);
    if (request->answer_count > 0 && request->reply.status < 400) {
        metrics_count_answers(&service->metrics, request->cohort.name, request->answers,
                              request->answer_count);
    }
    if (service->settings.log_requests) {
        log_request(request, seconds);
    }
}

static enum status read_cohort(struct request *request, struct error *error)
{
    if (request->cohort_name == NULL) {
        return STATUS_OK;
    }
    if (cohorts_find(&request->cohort, request->db, &request->arena, request->cohort_name)) {
        trail_note_subject(request);
        return STATUS_OK;
    }
    if (!(request->route->flags & ROUTE_NEW_COHORT)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_cohort", "there is no cohort \"%s\"",
                    request->cohort_name);
    }
    enum status status =
        auth_require(request, ROLE_ADMIN, "the cohort does not exist, and creating it", error);
    return status == STATUS_OK ? cohort_check_name(request->cohort_name, error) : status;
}

static enum status check_access(struct request *request, struct error *error)
{
    if (trail_check_room(&request->service->trail, error) != STATUS_OK ||
        service_begin_read(&request->db, request->service, error) != STATUS_OK) {
        return error->status;
    }
    enum status status = auth_check(request, error);
    if (status == STATUS_FORBIDDEN) {
        (void)read_cohort(request, &(struct error){0}); /* so the trail says what was tried */
    }
    return db_end(request->db, status, error);
}

bool dispatch_admit(struct request *request)
{
    struct error *error = &request->error;
    enum status status = router_match(request, error);
    if (request->route != NULL && request->route->role != ROLE_NONE) {
        enum status access = check_access(request, error);
        status = access == STATUS_OK ? status : access;
    }
    if (status != STATUS_OK) {
        dispatch_refuse(request);
    }
    return status == STATUS_OK;
}

static enum status drop_damaged_model(struct request *request, struct error *error)
{
    (void)error;
    route_drop_damaged_model(request);
    return request_continue(request, request->stage_to_repeat, request->step_to_repeat);
}

static enum status run_handler(struct request *request, struct error *error)
{
    enum status status = request->step(request, error);
    if (status != STATUS_DAMAGED || request->damaged_model == 0) {
        return status;
    }
    request->stage_to_repeat = request->stage;
    request->step_to_repeat = request->step;
    return request_continue(request, STAGE_WRITER, drop_damaged_model);
}

/* The part of a step that lies inside its transaction. */
static enum status apply_step(void *context, struct db *db, struct error *error)
{
    struct request *request = context;
    request->db = db;
    request->next_stage = STAGE_DONE;
    enum status status = STATUS_OK;
    if (request->has_waited && request->token.id != 0) {
        status = auth_check_again(request, error);
    }
    request->has_waited = false;
    if (status == STATUS_OK) {
        status = read_cohort(request, error);
    }
    if (status == STATUS_OK && request->route->flags & ROUTE_REPORTS && !request->negotiates) {
        status = reports_prepare(request, error);
    }
    if (status == STATUS_OK) {
        status = replay_look_up(request, error);
    }
    bool replayed = request->reply.status != 0;
    if (status == STATUS_OK && !replayed) {
        status = run_handler(request, error);
    }
    if (status == STATUS_OK && request->arena.failed) {
        return fail_memory(error);
    }
    if (status == STATUS_OK && request->stage == STAGE_WRITER && request->reply.status != 0) {
        if (!replayed) {
            replay_record(request);
        }
        trail_record(request);
    }
    return status;
}

static void advance(struct request *request, enum status status)
{
    request->db = NULL;
    if (status == STATUS_OK && request->reply.status != 0 && request->epilogue != NULL) {
        step_function *epilogue = request->epilogue;
        request->epilogue = NULL;
        status = epilogue(request, &request->error);
    }
    bool wait = false;
    if (status == STATUS_OK && request->reply.job != 0) {
        status = request_flag(&wait, request, "wait", &request->error);
    }
    if (status != STATUS_OK) {
        dispatch_refuse(request);
        return;
    }
    if (wait) {
        request->awaited_job = request->reply.job;
        request->reply = (struct reply){0};
        request_continue(request, STAGE_WORKER, route_await_job);
    }
    request->stage = request->next_stage;
    request->step = request->next_step;
}

static struct events *awaited(struct request *request)
{
    return request->streaming ? &request->service->news : &request->service->events;
}

static void run_read_step(struct request *request)
{
    struct service *service = request->service;
    struct error *error = &request->error;
    request->epoch = events_epoch(awaited(request));
    struct db *db = NULL;
    enum status status = service_check_running(service, error);
    if (status == STATUS_OK) {
        status = service_begin_read(&db, service, error);
    }
    if (status == STATUS_OK) {
        status = db_end(db, apply_step(request, db, error), error);
    }
    advance(request, status);
}

static void finish_write(void *context, enum status status)
{
    struct request *request = context;
    struct service *service = request->service;
    if (request->erases_models) {
        model_cache_evict(&service->models, request->cohort.key);
    }
    request->audited |= status == STATUS_OK && request->reply.status != 0;
    /* Any write may have queued or ended a job, but for the commonest: storing a prediction. */
    if (status == STATUS_OK) {
        events_notify(request->answer_count > 0 ? &service->news : &service->events);
    }
    advance(request, status);
    dispatch_continue(request);
}

static bool enqueue(struct queue *queue, struct request *request)
{
    if (request->under_way) {
        queue_push(queue, &request->task);
        return true;
    }
    return queue_offer(queue, &request->task);
}

/* On success the request belongs to another thread. */
static enum status hand_over(struct request *request, struct error *error)
{
    struct service *service = request->service;
    bool accepted = false;
    if (request->stage == STAGE_WRITER) {
        request->write = (struct write){
            .apply = apply_step, .finish = finish_write, .context = request, .error = error};
        accepted = writer_offer(&service->writer, &request->write);
    } else if (request->stage == STAGE_WORKER) {
        accepted = enqueue(&service->requests, request);
    } else if (request->stage == STAGE_FITTER) {
        accepted = enqueue(&service->slow_requests, request);
    } else if (clock_now() - request->started_at > WAIT_MINUTES * (60 * SECOND)) {
        return fail(error, STATUS_BUSY, "still_working",
                    "the job has not ended after %d minutes; it goes on", WAIT_MINUTES);
    } else {
        request->stage = STAGE_WORKER;
        request->has_waited = true;
        accepted = events_park(awaited(request), request->epoch, &request->task);
    }
    return accepted ? STATUS_OK
                    : fail(error, STATUS_BUSY, "queue_full", "the service is busy; try again");
}

void dispatch_continue(struct request *request)
{
    if (request->stage != STAGE_DONE) {
        if (hand_over(request, &request->error) == STATUS_OK) {
            return;
        }
        dispatch_refuse(request);
    }
    request->resume(request);
}

bool dispatch_begin(struct request *request)
{
    unsigned flags = request->route->flags;
    request->has_waited = true; /* for its body, which may have taken hours */
    request->step = request->route->step;
    request->stage = flags & ROUTE_WRITES ? STAGE_WRITER : STAGE_WORKER;
    if (flags & ROUTE_BRIEF && request->body_size <= BRIEF_BODY_BYTES) {
        request->stage = STAGE_CONNECTION;
        run_read_step(request);
    }
    return request->stage == STAGE_DONE;
}

void dispatch_next_piece(struct request *request)
{
    request->streaming = true;
    request->has_waited = true;
    request->step = request->reply.next_piece;
    request->stage = STAGE_WORKER;
    request->reply = (struct reply){0};
    dispatch_continue(request);
}

static void *run_worker(void *queue)
{
    struct task *task = NULL;
    while ((task = queue_take(queue, 1)) != NULL) {
        run_read_step((struct request *)task);
        dispatch_continue((struct request *)task);
    }
    return NULL;
}

/* More workers than cores, so that a few long batches leave room for short reads. */
enum status dispatch_start_workers(struct service *service, struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < service->settings.cores + 2; i++) {
        status = service_spawn(service, run_worker, &service->requests, error);
    }
    for (size_t i = 0; status == STATUS_OK && i < FITTERS; i++) {
        status = service_spawn(service, run_worker, &service->slow_requests, error);
    }
    return status;
}
