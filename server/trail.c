#include "server/trail.h"

#include <stdlib.h>
#include <string.h>

#include "server/clock.h"
#include "server/log.h"
#include "server/routes/routes.h"
#include "server/store/audit.h"
#include "server/store/subjects.h"

enum {
    MAX_WAITING = 50000
};

struct late_entry {
    struct late_entry *next;
    struct audit_entry entry; /* whose text is literal, or lies below */
    char request_id[REQUEST_ID_SIZE];
    char cohort[MAX_COHORT_NAME_BYTES + 1];
    char object[ANSWER_ID_SIZE];
};

static bool names_a_subject(const struct route *route)
{
    return strstr(route->path, "/subjects/{id}") != NULL;
}

void trail_note_subject(struct request *request)
{
    const char *id =
        names_a_subject(request->route) ? request->id : request_query(request, "subject_id");
    if (id != NULL && request->subject == 0) {
        request->subject = subjects_find(request->db, request->cohort.key, id);
    }
}

/* What a client typed may be a subject's id in the wrong place, so it is kept only once it has
 * proved to name something else. */
static struct audit_entry describe(const struct request *request)
{
    const struct reply *reply = &request->reply;
    const struct route *route = request->route;
    const char *object = names_a_subject(route) ? NULL : request->id;
    if (object == NULL && reply->location != NULL && !strstr(reply->location, "/subjects/")) {
        object = strrchr(reply->location, '/') + 1;
    }
    return (struct audit_entry){.at = clock_now(),
                                .request_id = request->request_id,
                                .token = request->token.id,
                                .method = route->method,
                                .route = route->path,
                                .status = reply->status,
                                .cohort = request->cohort.key == 0 ? NULL : request->cohort.name,
                                .subject = request->subject,
                                .object = reply->status < 400 ? object : NULL};
}

void trail_record(struct request *request)
{
    struct audit_entry entry = describe(request);
    int64_t recorded = 0;
    for (const struct mention *mention = request->mentions; mention; mention = mention->next) {
        if (mention->subject != 0 && mention->subject != recorded) {
            entry.subject = recorded = mention->subject;
            audit_add(request->db, &entry);
        }
    }
    if (recorded == 0) {
        audit_add(request->db, &entry);
    }
}

static enum status write_waiting(void *context, struct db *db, struct error *error)
{
    struct trail *trail = context;
    /* A commit whose connection broke may have been stored all the same. */
    if (trail->written != NULL && audit_has(db, trail->written_id, trail->written->request_id)) {
        return STATUS_OK;
    }
    if (db_outcome(db, STATUS_OK, error) != STATUS_OK) {
        return error->status;
    }
    pthread_mutex_lock(&trail->lock);
    const struct late_entry *late = trail->first;
    const struct late_entry *last = trail->written = trail->last;
    pthread_mutex_unlock(&trail->lock);
    for (; late != last; late = late->next) {
        audit_add(db, &late->entry);
    }
    audit_add(db, &last->entry);
    trail->written_id = audit_last_id(db);
    return STATUS_OK;
}

/* Under the lock. */
static void drop_first(struct trail *trail)
{
    struct late_entry *first = trail->first;
    trail->first = first->next;
    trail->written = first == trail->written ? NULL : trail->written;
    trail->waiting--;
    free(first);
}

/* After a failure the entries stay, for the next flush. */
static void finish_waiting(void *context, enum status status)
{
    struct trail *trail = context;
    pthread_mutex_lock(&trail->lock);
    while (status == STATUS_OK && trail->written != NULL) {
        drop_first(trail);
    }
    trail->queued = false;
    pthread_mutex_unlock(&trail->lock);
    if (status == STATUS_OK) {
        trail_flush(trail);
    }
}

void trail_flush(struct trail *trail)
{
    pthread_mutex_lock(&trail->lock);
    if (!trail->queued && trail->first != NULL) {
        trail->queued = true;
        trail->write = (struct write){.apply = write_waiting,
                                      .finish = finish_waiting,
                                      .context = trail,
                                      .error = &trail->error};
        queue_push(&trail->writer->queue, &trail->write.task);
    }
    pthread_mutex_unlock(&trail->lock);
}

static const char *keep(char *room, size_t size, const char *text)
{
    if (text == NULL) {
        return NULL;
    }
    (void)snprintf(room, size, "%s", text);
    return room;
}

void trail_record_later(struct request *request)
{
    /* Neither strangers, nor a monitor's polling, nor a retry loop may fill the disk. */
    if (request->audited || request->token.id == 0 || request->route->role == ROLE_MONITOR ||
        request->reply.status == 503) {
        return;
    }
    struct late_entry *late = malloc(sizeof *late);
    if (late == NULL) {
        struct error error;
        error_describe(&error, STATUS_NO_MEMORY, "audit_lost", "no memory for an audit entry");
        log_error(request->request_id, &error);
        return;
    }
    *late = (struct late_entry){.entry = describe(request)};
    struct audit_entry *entry = &late->entry;
    entry->request_id = keep(late->request_id, sizeof late->request_id, entry->request_id);
    entry->cohort = keep(late->cohort, sizeof late->cohort, entry->cohort);
    entry->object = keep(late->object, sizeof late->object, entry->object);

    struct trail *trail = &request->service->trail;
    pthread_mutex_lock(&trail->lock);
    if (trail->first == NULL) {
        trail->first = late;
    } else {
        trail->last->next = late;
    }
    trail->last = late;
    trail->waiting++;
    pthread_mutex_unlock(&trail->lock);
    trail_flush(trail);
}

enum status trail_check_room(struct trail *trail, struct error *error)
{
    if (trail->waiting < MAX_WAITING) {
        return STATUS_OK;
    }
    return fail(error, STATUS_BUSY, "audit_behind", "the audit trail cannot be written just now");
}

void trail_init(struct trail *trail, struct writer *writer)
{
    *trail = (struct trail){.writer = writer, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void trail_free(struct trail *trail)
{
    if (trail->waiting > 0) {
        error_describe(&trail->error, STATUS_FAILED, "audit_lost",
                       "%zu audit entries could not be written", (size_t)trail->waiting);
        log_error(NULL, &trail->error);
    }
    while (trail->first != NULL) {
        drop_first(trail);
    }
}
