/* The job that cross-validates a cohort. Its parameters are the evaluation's options. */
#ifndef SERVER_JOBS_EVALUATION_H
#define SERVER_JOBS_EVALUATION_H

#include "server/jobs/runner.h"

extern const struct job_kind evaluation_kind;

#endif
