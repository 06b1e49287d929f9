#include "server/jobs/runner.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

#include "api/render.h"
#include "server/clock.h"
#include "server/jobs/assessment.h"
#include "server/jobs/evaluation.h"
#include "server/jobs/fit.h"
#include "server/log.h"
#include "server/store/cohorts.h"
#include "server/store/jobs.h"
#include "server/store/subjects.h"
#include "server/store/visits.h"

static const struct job_kind *const kinds[] = {&fit_kind, &evaluation_kind, &assessment_kind, NULL};

#define PROGRESS_INTERVAL (200 * MILLISECOND)
#define RETRY_INTERVAL SECOND

enum {
    MAX_DEATHS = 10
};

const struct job_kind *runner_kind(const char *name)
{
    const struct job_kind *const *kind = kinds;
    while (*kind != NULL && strcmp((*kind)->name, name) != 0) {
        kind++;
    }
    return *kind;
}

bool runner_gave_up(const struct job *job)
{
    return job->state == JOB_FAILED && job->deaths >= MAX_DEATHS;
}

static enum status lease_ended(struct error *error)
{
    return fail(error, STATUS_CANCELLED, "job_cancelled", "the job was cancelled");
}

enum status run_snapshot(struct snapshot *out, struct run *run, struct error *error)
{
    struct db *db = NULL;
    enum status status = service_begin_read(&db, run->service, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!cohorts_find_key(&out->cohort, db, &run->arena, run->job.cohort)) {
        return db_end(db, lease_ended(error), error);
    }
    dictionary_load(&out->dictionary, db, run->job.cohort);
    sources_load(&out->sources, db, &run->arena, run->job.cohort, 0);
    out->members = subjects_in_fit(&out->member_count, db, &run->arena, run->job.cohort);
    return db_end(db, visits_load_for_fit(&out->dictionary, db, error), error);
}

enum status run_check_lease(const struct run *run, struct db *db, struct error *error)
{
    return jobs_report_progress(db, &run->job, run->job.progress) ? STATUS_OK : lease_ended(error);
}

static enum status store_progress(void *run, struct db *db, struct error *error)
{
    return run_check_lease(run, db, error);
}

bool run_progress(void *context, double done)
{
    struct run *run = context;
    if (run->service->stopping) {
        return false;
    }
    if (clock_now() - run->reported_at < PROGRESS_INTERVAL) {
        return true;
    }
    run->job.progress = done;
    struct error error;
    if (writer_call(&run->service->writer, store_progress, run, &error) == STATUS_CANCELLED) {
        return false;
    }
    run->reported_at = clock_now();
    return true;
}

struct ending {
    struct run *run;
    result_function *result;
    void *context;
    const struct error *failure;
};

static enum status store_ending(void *context, struct db *db, struct error *error)
{
    struct ending *ending = context;
    struct run *run = ending->run;
    const char *result = NULL;
    if (ending->failure == NULL) {
        if (!jobs_report_progress(db, &run->job, 1)) {
            return lease_ended(error);
        }
        result = json_to_text(&run->arena, ending->result(ending->context, db));
        if (result == NULL) {
            return fail_memory(error);
        }
    }
    jobs_finish(db, &run->job, result, ending->failure);
    if (run->kind == &fit_kind && ending->failure != NULL &&
        strcmp(ending->failure->code, STORAGE_FULL) == 0) {
        fit_again_later(db, &run->arena, &run->job);
    }
    return STATUS_OK;
}

enum status run_succeed(struct run *run, result_function *result, void *context,
                        struct error *error)
{
    struct ending ending = {.run = run, .result = result, .context = context};
    return writer_call(&run->service->writer, store_ending, &ending, error);
}

static void pause_thread(struct service *service)
{
    uint64_t epoch = events_epoch(&service->events);
    if (!service->stopping) {
        events_wait(&service->events, epoch, clock_now() + RETRY_INTERVAL);
    }
}

static enum status hand_back(void *job, struct db *db, struct error *error)
{
    (void)error;
    jobs_hand_back(db, job);
    return STATUS_OK;
}

/* Keeps trying, as on a full disk: a job left running would hold up its cohort's next. At a
 * shutdown it goes back in the queue instead. */
static void store_failure(struct run *run, const struct error *failure)
{
    struct ending ending = {.run = run, .failure = failure};
    struct error error;
    while (!run->service->stopping) {
        if (writer_call(&run->service->writer, store_ending, &ending, &error) == STATUS_OK) {
            return;
        }
        pause_thread(run->service);
    }
    if (writer_call(&run->service->writer, hand_back, &run->job, &error) != STATUS_OK) {
        log_error(NULL, &error);
    }
}

static enum status run_unless_deadly(struct run *run, struct error *error)
{
    if (run->job.deaths >= MAX_DEATHS) {
        return fail(error, STATUS_FAILED, "job_abandoned",
                    "the service died or lost its database during each of %d runs of this %s; "
                    "check that it has enough memory",
                    MAX_DEATHS, run->kind->name);
    }
    return run->kind->run(run, error);
}

static enum status claim(void *context, struct db *db, struct error *error)
{
    struct run *run = context;
    bool claimed = jobs_claim(&run->job, db, &run->arena, run->kind->name);
    return claimed ? STATUS_OK : fail(error, STATUS_NOT_FOUND, "no_job", "another thread took it");
}

static enum status run_next(struct service *service, const struct job_kind *kind,
                            struct error *error)
{
    struct run run = {.service = service, .kind = kind, .reported_at = clock_now()};
    enum status status = writer_call(&service->writer, claim, &run, error);
    if (status == STATUS_OK) {
        struct lease lease = {.job = &run.job};
        leases_hold(&service->leases, &lease);
        struct error failure;
        bool succeeded = run_unless_deadly(&run, &failure) == STATUS_OK;
        /* An outage is no fault of the job's: its lease lapses, and it runs again. */
        if (!succeeded && !(failure.status == STATUS_BUSY && db_is_shared(service->db))) {
            store_failure(&run, &failure);
        }
        leases_drop(&service->leases, &lease);
        const char *outcome = succeeded ? "ok" : failure.code;
        log_line("%s job %" PRId64 " ended after %.2f s: %s", kind->name, run.job.id,
                 (double)(clock_now() - run.job.started_at) / SECOND,
                 !succeeded && service->stopping ? "interrupted" : outcome);
        events_notify(&service->events);
    }
    arena_free(&run.arena);
    (void)malloc_trim(0); /* the job's working memory goes back to the system at once */
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

static enum status run_or_wait(struct service *service, const struct job_kind *kind,
                               struct error *error)
{
    uint64_t epoch = events_epoch(&service->events);
    struct db *db = NULL;
    enum status status = service_begin_read(&db, service, error);
    if (status != STATUS_OK) {
        return status;
    }
    int64_t due_at = jobs_next_due(db, kind->name);
    status = db_end(db, STATUS_OK, error);
    if (status != STATUS_OK || service->stopping) {
        return status;
    }
    if (due_at != 0 && due_at <= clock_now()) {
        return run_next(service, kind, error);
    }
    events_wait(&service->events, epoch, due_at != 0 ? due_at : clock_now() + DAY);
    return STATUS_OK;
}

struct job_thread {
    struct service *service;
    const struct job_kind *kind;
};

static void *run_thread(void *context)
{
    const struct job_thread *thread = context;
    /* On Linux niceness is a thread's own, and passes to the threads that it starts. */
    (void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + thread->kind->niceness);
    while (!thread->service->stopping) {
        struct error error;
        if (run_or_wait(thread->service, thread->kind, &error) != STATUS_OK) {
            if (strcmp(error.code, DATABASE_UNAVAILABLE) != 0) { /* which is logged once */
                log_error(NULL, &error);
            }
            pause_thread(thread->service);
        }
    }
    return NULL;
}

enum status runner_start(struct service *service, struct error *error)
{
    enum status status = STATUS_OK;
    for (const struct job_kind *const *kind = kinds; *kind != NULL; kind++) {
        struct job_thread *thread = ARENA_NEW(&service->arena, struct job_thread, 1);
        if (thread == NULL) {
            return fail_memory(error);
        }
        *thread = (struct job_thread){service, *kind};
        for (size_t i = 0; status == STATUS_OK && i < (*kind)->threads; i++) {
            status = service_spawn(service, run_thread, thread, error);
        }
    }
    return status;
}
