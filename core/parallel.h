/* Independent tasks on several threads, with progress and cancellation. */
#ifndef CORE_PARALLEL_H
#define CORE_PARALLEL_H

#include <stdbool.h>

#include "core/status.h"

struct crew {
    size_t threads; /* 0 is one */
    /* Called after each task and at each check, one at a time; false cancels. May be NULL. */
    bool (*progress)(void *context, double done);
    void *context;
    double done;           /* the share of the whole work behind us */
    struct batch *running; /* crew_run()'s own */
};

typedef enum status (*task_function)(void *context, size_t index, struct error *error);

/* Runs tasks 0 .. count - 1, which together are `share` of the whole work. Stops at a failure, and
 * reports that of the lowest task. */
MUST_USE enum status crew_run(struct crew *crew, double share, size_t count, task_function task,
                              void *context, struct error *error);

/* For a long task to call now and then. STATUS_CANCELLED if it should stop. With a NULL `crew`,
 * only a dismissal stops it. */
MUST_USE enum status crew_check(struct crew *crew, struct error *error);

/* For a process that is ending: from now on every crew is cancelled, watched or not. */
void crews_dismiss(void);

#endif
