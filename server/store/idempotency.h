/* The replies to requests that came with an Idempotency-Key.
 *
 * A reply may quote rows that were skipped and the names of their files, about people whom no
 * erasure could find. So it is stored sealed, and only the same request can open it. */
#ifndef SERVER_STORE_IDEMPOTENCY_H
#define SERVER_STORE_IDEMPOTENCY_H

#include "server/store/digest.h"

enum {
    IDEMPOTENCY_DAYS = 7
};

/* A person or a prediction that a record is about; the other key is 0. */
struct mention {
    struct mention *next;
    int64_t subject;
    int64_t prediction;
};

struct idempotency_record {
    struct digest key;
    struct digest request; /* of all that was sent, the key too; never stored */
    bool is_implied; /* the client gave no key, so a repeat after an erasure is taken as meant */
    unsigned status;
    const char *location;
    int64_t job;
    const char *reply;
};

enum idempotency_use {
    KEY_UNUSED,
    KEY_ANSWERED,
    KEY_TAKEN, /* by another request */
    KEY_SPENT  /* this request was carried out, but its record has been erased */
};

/* Looks for the record's key and request. With KEY_ANSWERED it fills in the rest. */
enum idempotency_use idempotency_find(struct idempotency_record *record, struct db *db,
                                      struct arena *arena);

/* Removes what has expired. */
void idempotency_prune(struct db *db);

/* Replaces any record with the same key. */
void idempotency_save(struct db *db, struct arena *arena, int64_t cohort,
                      const struct idempotency_record *record, const struct mention *mentions);

/* Removes the records about a person and their predictions, or about one prediction. Their
 * requests become spent. */
void idempotency_erase(struct db *db, const struct mention *mention);

#endif
