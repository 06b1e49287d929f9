/* Jobs as rows. A worker claims a job and gets a lease on it. Cancelling or restarting the job
 * ends the lease, after which nothing that the worker reports is stored. */
#ifndef SERVER_STORE_JOBS_H
#define SERVER_STORE_JOBS_H

#include "api/job.h"
#include "server/store/db.h"

/* So many of a cohort's finished jobs of each kind are kept. */
enum {
    KEPT_JOBS = 100
};

/* Gives the id. `parameters` is JSON, or NULL. */
int64_t jobs_add(struct db *db, int64_t cohort, const char *kind, const char *parameters,
                 int64_t due_at);

/* Moves the start of a queued job, unless it is due already. */
void jobs_reschedule(struct db *db, int64_t job, int64_t due_at);

bool jobs_find(struct job *out, struct db *db, struct arena *arena, int64_t cohort, int64_t id);

/* The newest job below `id`; of one kind and in one state, unless those are NULL. */
bool jobs_previous(struct job *out, struct db *db, struct arena *arena, int64_t cohort, int64_t id,
                   const char *kind, const char *state);

/* When the next job of a kind can be claimed, or 0. A cohort runs one of each kind at a time. */
int64_t jobs_next_due(struct db *db, const char *kind);
bool jobs_claim(struct job *out, struct db *db, struct arena *arena, const char *kind);

/* False if the lease has ended. */
bool jobs_report_progress(struct db *db, const struct job *job, double progress);

/* Ends a leased job with a result or, if that is NULL, with `error`. */
void jobs_finish(struct db *db, const struct job *job, const char *result,
                 const struct error *error);

void jobs_cancel(struct db *db, int64_t job);

/* These put a cohort's running jobs, or a leased one, back in the queue. */
void jobs_restart(struct db *db, int64_t cohort);
void jobs_hand_back(struct db *db, const struct job *job);

/* Among replicas, a lease lapses unless it is renewed every few seconds. Restarting the job
 * then counts a death. */
void jobs_renew(struct db *db, const struct job *job);
bool jobs_have_lapsed(struct db *db, int64_t time);
void jobs_restart_lapsed(struct db *db, int64_t time);

#endif
