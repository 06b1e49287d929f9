#include "server/writer.h"

enum {
    GROUP_LIMIT = 256
};

static void commit_group(struct db *db, struct task *group)
{
    db_begin(db);
    for (struct task *task = group; task != NULL; task = task->next) {
        struct write *write = (struct write *)task;
        db_begin_part(db);
        write->status = db_outcome(db, STATUS_OK, write->error);
        if (write->status == STATUS_OK) {
            write->status = write->apply(write->context, db, write->error);
            write->status = db_end_part(db, write->status, write->error);
        }
    }
    struct error error;
    enum status status = db_end(db, STATUS_OK, &error);
    while (group != NULL) {
        struct write *write = (struct write *)group;
        group = group->next; /* before finish(), which may free the write */
        if (status != STATUS_OK) {
            write->status = status;
            *write->error = error;
        }
        write->finish(write->context, write->status);
    }
}

/* Moves the writes that must be alone to a list of their own. */
static struct task *take_out_lone(struct task **group)
{
    struct task *lone = NULL;
    while (*group != NULL) {
        struct task *task = *group;
        if (((struct write *)task)->alone) {
            *group = task->next;
            task->next = lone;
            lone = task;
        } else {
            group = &task->next;
        }
    }
    return lone;
}

static void *run(void *context)
{
    struct writer *writer = context;
    struct task *group = NULL;
    while ((group = queue_take(&writer->queue, GROUP_LIMIT)) != NULL) {
        struct task *lone = take_out_lone(&group);
        if (group != NULL) {
            commit_group(writer->db, group);
        }
        while (lone != NULL) {
            struct write *write = (struct write *)lone;
            lone = lone->next;
            write->status = write->apply(write->context, writer->db, write->error);
            write->finish(write->context, write->status);
        }
    }
    return NULL;
}

enum status writer_start(struct writer *writer, struct db *db, size_t depth, struct error *error)
{
    writer->db = db;
    queue_init(&writer->queue, depth);
    writer->started = pthread_create(&writer->thread, NULL, run, writer) == 0;
    return writer->started ? STATUS_OK : fail_memory(error);
}

bool writer_offer(struct writer *writer, struct write *write)
{
    return queue_offer(&writer->queue, &write->task);
}

struct call {
    write_function *apply;
    void *context;
    struct queue finished; /* closed when the write is over */
};

static enum status apply_call(void *context, struct db *db, struct error *error)
{
    struct call *call = context;
    return call->apply(call->context, db, error);
}

static void finish_call(void *context, enum status status)
{
    (void)status;
    struct call *call = context;
    queue_close(&call->finished);
}

static enum status await_call(struct writer *writer, struct call call, bool alone,
                              struct error *error)
{
    queue_init(&call.finished, 0);
    struct write write = {.apply = apply_call,
                          .finish = finish_call,
                          .context = &call,
                          .error = error,
                          .alone = alone};
    queue_push(&writer->queue, &write.task);
    (void)queue_take(&call.finished, 1);
    return write.status;
}

enum status writer_call(struct writer *writer, write_function *apply, void *context,
                        struct error *error)
{
    return await_call(writer, (struct call){.apply = apply, .context = context}, false, error);
}

void writer_call_alone(struct writer *writer, write_function *apply, void *context)
{
    struct error error;
    (void)await_call(writer, (struct call){.apply = apply, .context = context}, true, &error);
}

void writer_stop(struct writer *writer)
{
    if (writer->started) {
        queue_close(&writer->queue);
        pthread_join(writer->thread, NULL);
        writer->started = false;
    }
}
