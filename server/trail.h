/* Puts requests in the audit trail. A change commits together with its entries. A read or a refusal
 * is answered at once, and its entry waits here for the writer's next commit. */
#ifndef SERVER_TRAIL_H
#define SERVER_TRAIL_H

#include <stdatomic.h>

#include "server/writer.h"

struct request;
struct late_entry;

struct trail {
    struct writer *writer;
    struct write write;
    struct error error;
    int64_t written_id; /* of the row for `written`; only the writer uses it */
    atomic_size_t waiting;
    pthread_mutex_t lock;     /* guards all below */
    struct late_entry *first; /* the oldest that is not yet committed */
    struct late_entry *last;
    struct late_entry *written; /* the last that the commit in progress, or in doubt, holds */
    bool queued;                /* `write` is with the writer */
};

void trail_init(struct trail *trail, struct writer *writer);

/* STATUS_BUSY if so many entries wait, as on a full disk, that nothing more may be read. */
MUST_USE enum status trail_check_room(struct trail *trail, struct error *error);

/* Before a request's first step: finds whom its path or query names, while they still exist. */
void trail_note_subject(struct request *request);

/* Inside the transaction of a write that has its reply. */
void trail_record(struct request *request);

/* For any other request, once it has its reply. */
void trail_record_later(struct request *request);

/* Hands the writer whatever waits. */
void trail_flush(struct trail *trail);

/* After the writer has stopped. */
void trail_free(struct trail *trail);

#endif
