/* The threads that run jobs. Each kind has its own, so a long job of one kind delays no other. A
 * job that is interrupted, by a crash, a shutdown or an erasure, runs again from the start,
 * unless so many of its runs have died that it may be the cause. */
#ifndef SERVER_JOBS_RUNNER_H
#define SERVER_JOBS_RUNNER_H

#include "api/job.h"
#include "server/request.h"
#include "server/store/dictionary.h"
#include "server/store/sources.h"

/* One run of one job. */
struct run {
    struct service *service;
    const struct job_kind *kind;
    struct arena arena;
    struct job job;
    int64_t reported_at;
};

enum {
    AFTER_REQUESTS = 5,
    AFTER_FITS = 15
};

struct job_kind {
    const char *name;
    size_t threads;
    int niceness; /* how far its threads give way to those that answer requests */
    /* Ends with run_succeed(), or fails; the error is then stored with the job. */
    enum status (*run)(struct run *run, struct error *error);
    /* The reply to a request that waited for a job that succeeded. */
    enum status (*reply)(struct request *request, const struct job *job, struct error *error);
};

/* A cohort as it was at one instant. */
struct snapshot {
    struct cohort cohort;
    struct dictionary dictionary; /* its table holds the visits that are not excluded */
    int64_t *members;             /* their subject keys */
    size_t member_count;
    struct sources sources;
};

MUST_USE enum status runner_start(struct service *service, struct error *error);

/* The kind with this name, or NULL. */
const struct job_kind *runner_kind(const char *name);

/* Whether the job failed for the deaths of its runs. Only a client should then order it again. */
bool runner_gave_up(const struct job *job);

/* Reads the job's cohort. Call dictionary_free() on the zeroed snapshot whatever it returns. */
MUST_USE enum status run_snapshot(struct snapshot *out, struct run *run, struct error *error);

/* On the writer: stores the progress, or gives STATUS_CANCELLED if the job is no longer ours. */
MUST_USE enum status run_check_lease(const struct run *run, struct db *db, struct error *error);

/* A progress callback for core, whose context is the run. False means: stop. */
bool run_progress(void *context, double done);

/* Gives the job's result, which the caller owns, after storing whatever else the job made. */
typedef json_t *result_function(void *context, struct db *db);

/* Calls `result` on the writer and ends the job in the same savepoint; or, if the job was
 * cancelled or restarted meanwhile, does neither and gives STATUS_CANCELLED. */
MUST_USE enum status run_succeed(struct run *run, result_function *result, void *context,
                                 struct error *error);

#endif
