#include "server/store/jobs.h"

#include <string.h>
#include <unistr.h>

#include "server/clock.h"

#define SELECT_JOB                                                                                 \
    "SELECT id, cohort, kind, state, lease, changes, progress, parameters, result, error_status,"  \
    " error_code, error_message, created_at, started_at, finished_at, deaths FROM job j "

#define CLAIMABLE                                                                                  \
    "WHERE state = 'queued' AND kind = ?1 AND NOT EXISTS"                                          \
    " (SELECT 1 FROM job WHERE state = 'running' AND kind = ?1 AND cohort = j.cohort) "

#define LEASE_LENGTH (6 * SECOND)
#define RESTART "UPDATE job SET state = 'queued', progress = 0, started_at = NULL "
#define LAPSED "WHERE state = 'running' AND leased_until < ?1"
#define LEASED "WHERE id = ?1 AND lease = ?2 AND state = 'running'"

static bool read_job(struct job *out, struct query *query, struct arena *arena)
{
    if (!query_next(query)) {
        return false;
    }
    *out = (struct job){.id = query_integer(query, 0),
                        .cohort = query_integer(query, 1),
                        .kind = query_copy(query, 2, arena),
                        .state = job_state_named(query_text(query, 3)),
                        .lease = query_integer(query, 4),
                        .changes = query_integer(query, 5),
                        .progress = query_real(query, 6),
                        .parameters = query_copy(query, 7, arena),
                        .result = query_copy(query, 8, arena),
                        .error_status = (enum status)query_integer(query, 9),
                        .error_code = query_copy(query, 10, arena),
                        .error_message = query_copy(query, 11, arena),
                        .created_at = query_integer(query, 12),
                        .started_at = query_integer(query, 13),
                        .finished_at = query_integer(query, 14),
                        .deaths = query_integer(query, 15)};
    return true;
}

int64_t jobs_add(struct db *db, int64_t cohort, const char *kind, const char *parameters,
                 int64_t due_at)
{
    db_run(db,
           "DELETE FROM job WHERE id IN (SELECT id FROM job WHERE cohort = ?1 AND kind = ?2"
           " AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1000 OFFSET ?3)",
           INTEGER(cohort), TEXT(kind), INTEGER(KEPT_JOBS));
    return db_insert(db,
                     "INSERT INTO job (cohort, kind, parameters, created_at, due_at)"
                     " VALUES (?1, ?2, ?3, ?4, ?5)",
                     INTEGER(cohort), TEXT(kind), TEXT(parameters), INTEGER(clock_now()),
                     INTEGER(due_at));
}

void jobs_reschedule(struct db *db, int64_t job, int64_t due_at)
{
    db_run(db, "UPDATE job SET due_at = ?2 WHERE id = ?1 AND due_at > ?3", INTEGER(job),
           INTEGER(due_at), INTEGER(clock_now()));
}

bool jobs_find(struct job *out, struct db *db, struct arena *arena, int64_t cohort, int64_t id)
{
    return read_job(
        out, db_query(db, SELECT_JOB "WHERE cohort = ?1 AND id = ?2", INTEGER(cohort), INTEGER(id)),
        arena);
}

bool jobs_previous(struct job *out, struct db *db, struct arena *arena, int64_t cohort, int64_t id,
                   const char *kind, const char *state)
{
    return read_job(out,
                    db_query(db,
                             SELECT_JOB "WHERE cohort = ?1 AND id < ?2"
                                        " AND kind = coalesce(?3, kind)"
                                        " AND state = coalesce(?4, state) ORDER BY id DESC LIMIT 1",
                             INTEGER(cohort), INTEGER(id), TEXT(kind), TEXT(state)),
                    arena);
}

int64_t jobs_next_due(struct db *db, const char *kind)
{
    return db_scalar(db, "SELECT min(due_at) FROM job j " CLAIMABLE, TEXT(kind));
}

bool jobs_claim(struct job *out, struct db *db, struct arena *arena, const char *kind)
{
    int64_t now = clock_now();
    int64_t id =
        db_scalar(db, "SELECT id FROM job j " CLAIMABLE "AND due_at <= ?2 ORDER BY due_at LIMIT 1",
                  TEXT(kind), INTEGER(now));
    db_run(
        db,
        "UPDATE job SET state = 'running', lease = lease + 1, started_at = ?2, leased_until = ?3,"
        " changes = (SELECT changes FROM cohort WHERE id = job.cohort) WHERE id = ?1",
        INTEGER(id), INTEGER(now), INTEGER(now + LEASE_LENGTH));
    return read_job(out, db_query(db, SELECT_JOB "WHERE id = ?1", INTEGER(id)), arena);
}

bool jobs_report_progress(struct db *db, const struct job *job, double progress)
{
    return db_run(db, "UPDATE job SET progress = ?3 " LEASED, INTEGER(job->id), INTEGER(job->lease),
                  REAL(progress)) > 0;
}

void jobs_finish(struct db *db, const struct job *job, const char *result,
                 const struct error *error)
{
    if (result != NULL) {
        db_run(db, "UPDATE job SET state = 'succeeded', finished_at = ?3, result = ?4 " LEASED,
               INTEGER(job->id), INTEGER(job->lease), INTEGER(clock_now()), TEXT(result));
        return;
    }
    /* A long message may have been cut inside a character, which PostgreSQL would refuse. */
    struct error whole = *error;
    const uint8_t *cut = u8_check((const uint8_t *)whole.message, strlen(whole.message));
    if (cut != NULL) {
        whole.message[(const char *)cut - whole.message] = '\0';
    }
    db_run(db,
           "UPDATE job SET state = 'failed', finished_at = ?3, error_status = ?4, error_code = ?5,"
           " error_message = ?6 " LEASED,
           INTEGER(job->id), INTEGER(job->lease), INTEGER(clock_now()), INTEGER(error->status),
           TEXT(error->code), TEXT(whole.message));
}

void jobs_cancel(struct db *db, int64_t job)
{
    db_run(db,
           "UPDATE job SET state = 'cancelled', finished_at = ?2"
           " WHERE id = ?1 AND finished_at IS NULL",
           INTEGER(job), INTEGER(clock_now()));
}

void jobs_restart(struct db *db, int64_t cohort)
{
    db_run(db, RESTART "WHERE state = 'running' AND cohort = ?1", INTEGER(cohort));
}

void jobs_hand_back(struct db *db, const struct job *job)
{
    db_run(db, RESTART LEASED, INTEGER(job->id), INTEGER(job->lease));
}

void jobs_renew(struct db *db, const struct job *job)
{
    db_run(db, "UPDATE job SET leased_until = ?3 " LEASED, INTEGER(job->id), INTEGER(job->lease),
           INTEGER(clock_now() + LEASE_LENGTH));
}

bool jobs_have_lapsed(struct db *db, int64_t time)
{
    return db_scalar(db, "SELECT 1 FROM job " LAPSED, INTEGER(time)) != 0;
}

void jobs_restart_lapsed(struct db *db, int64_t time)
{
    db_run(db, RESTART ", deaths = deaths + 1 " LAPSED, INTEGER(time));
}
