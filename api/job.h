/* Work that outlasts a request. */
#ifndef API_JOB_H
#define API_JOB_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/status.h"

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATE_COUNT
};

extern const char *const job_state_names[JOB_STATE_COUNT];

struct job {
    int64_t id;
    int64_t cohort;
    const char *kind;
    enum job_state state;
    int64_t lease;
    int64_t deaths;  /* runs whose process died, or lost the database */
    int64_t changes; /* the cohort's counter when the job started */
    double progress;
    const char *parameters; /* JSON, or NULL */
    const char *result;     /* JSON, or NULL */
    enum status error_status;
    const char *error_code;
    const char *error_message;
    int64_t created_at;
    int64_t started_at;
    int64_t finished_at;
};

/* The state with this name, or JOB_STATE_COUNT. */
enum job_state job_state_named(const char *name);

bool job_is_active(const struct job *job);

/* Why a failed or cancelled job has no result. `error` borrows the job's code. */
enum status job_error(const struct job *job, struct error *error);

json_t *job_render(const struct job *job);

#endif
