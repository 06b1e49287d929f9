#include "core/parallel.h"

#include <pthread.h>

#include "core/numeric.h"

enum {
    MAX_THREADS = 32
};

struct batch {
    struct crew *crew;
    double share;
    size_t count;
    task_function task;
    void *context;
    pthread_mutex_t lock;
    size_t next;         /* guarded by lock, as are the rest */
    size_t first_failed; /* `count` while all is well */
    struct error *error;
};

static _Atomic bool dismissed;

void crews_dismiss(void)
{
    dismissed = true;
}

/* Call with the batch's lock held, or with no crew. */
static enum status report(const struct crew *crew, struct error *error)
{
    bool watched = crew != NULL && crew->progress != NULL;
    if (dismissed || (watched && !crew->progress(crew->context, crew->done))) {
        return fail(error, STATUS_CANCELLED, "cancelled", "the work was cancelled");
    }
    return STATUS_OK;
}

enum status crew_check(struct crew *crew, struct error *error)
{
    if (crew == NULL || crew->running == NULL) {
        return report(NULL, error);
    }
    pthread_mutex_lock(&crew->running->lock);
    enum status status = report(crew, error);
    pthread_mutex_unlock(&crew->running->lock);
    return status;
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    struct crew *crew = batch->crew;
    pthread_mutex_lock(&batch->lock);
    while (batch->next < batch->count && batch->first_failed == batch->count) {
        size_t index = batch->next++;
        pthread_mutex_unlock(&batch->lock);
        struct error error;
        enum status status = batch->task(batch->context, index, &error);
        pthread_mutex_lock(&batch->lock);
        crew->done = smaller(crew->done + batch->share / (double)batch->count, 1.0);
        if (status == STATUS_OK) {
            status = report(crew, &error);
        }
        if (status != STATUS_OK && index < batch->first_failed) {
            batch->first_failed = index;
            *batch->error = error;
        }
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

enum status crew_run(struct crew *crew, double share, size_t count, task_function task,
                     void *context, struct error *error)
{
    struct batch batch = {.crew = crew,
                          .share = share,
                          .count = count,
                          .task = task,
                          .context = context,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .first_failed = count,
                          .error = error};
    crew->running = &batch;
    pthread_t helpers[MAX_THREADS];
    size_t wanted = smaller_size(smaller_size(crew->threads, count), MAX_THREADS);
    size_t started = 0;
    /* If a thread cannot start, the others do its part. */
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &batch) == 0) {
        started++;
    }
    work(&batch);
    for (size_t i = 0; i < started; i++) {
        pthread_join(helpers[i], NULL);
    }
    crew->running = NULL;
    pthread_mutex_destroy(&batch.lock);
    return batch.first_failed == count ? STATUS_OK : error->status;
}
