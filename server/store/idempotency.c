#include "server/store/idempotency.h"

#include <sodium.h>
#include <string.h>

#include "server/clock.h"

enum {
    NONCE_BYTES = crypto_secretbox_NONCEBYTES,
    SEAL_BYTES = NONCE_BYTES + crypto_secretbox_MACBYTES
};

static int64_t expiry(void)
{
    return clock_now() - IDEMPOTENCY_DAYS * DAY;
}

static struct digest fingerprint_of(const struct idempotency_record *record)
{
    return digest_of(record->request.bytes, sizeof record->request.bytes);
}

static struct bytes seal(struct db *db, struct arena *arena,
                         const struct idempotency_record *record)
{
    size_t size = strlen(record->reply) + 1;
    unsigned char *box = arena_reserve(arena, SEAL_BYTES + size, 1);
    if (!db_allocated(db, box)) {
        return (struct bytes){0};
    }
    randombytes_buf(box, NONCE_BYTES);
    (void)crypto_secretbox_easy(box + NONCE_BYTES, (const unsigned char *)record->reply, size, box,
                                record->request.bytes);
    return (struct bytes){box, SEAL_BYTES + size};
}

/* NULL if another request sealed it. */
static const char *unseal(struct db *db, struct arena *arena, struct bytes sealed,
                          const struct digest *request)
{
    const unsigned char *box = sealed.data;
    unsigned char *text = arena_reserve(arena, sealed.size, 1);
    bool opened = db_allocated(db, text) && sealed.size > SEAL_BYTES &&
                  crypto_secretbox_open_easy(text, box + NONCE_BYTES, sealed.size - NONCE_BYTES,
                                             box, request->bytes) == 0;
    return opened ? (const char *)text : NULL;
}

static bool is_spent(struct db *db, const struct idempotency_record *record)
{
    struct digest fingerprint = fingerprint_of(record);
    return db_scalar(db, "SELECT 1 FROM spent_request WHERE fingerprint = ?1 AND created_at >= ?2",
                     DIGEST(&fingerprint), INTEGER(expiry())) != 0;
}

enum idempotency_use idempotency_find(struct idempotency_record *record, struct db *db,
                                      struct arena *arena)
{
    struct query *query = db_query(db,
                                   "SELECT status, location, job, reply"
                                   " FROM idempotency WHERE key_hash = ?1 AND created_at >= ?2",
                                   DIGEST(&record->key), INTEGER(expiry()));
    if (!query_next(query)) {
        return is_spent(db, record) ? KEY_SPENT : KEY_UNUSED;
    }
    record->status = (unsigned)query_integer(query, 0);
    record->location = query_copy(query, 1, arena);
    record->job = query_integer(query, 2);
    record->reply = unseal(db, arena, query_bytes(query, 3), &record->request);
    return record->reply == NULL ? KEY_TAKEN : KEY_ANSWERED;
}

void idempotency_prune(struct db *db)
{
    db_run(db, "DELETE FROM idempotency WHERE created_at < ?1", INTEGER(expiry()));
    db_run(db, "DELETE FROM spent_request WHERE created_at < ?1", INTEGER(expiry()));
}

void idempotency_save(struct db *db, struct arena *arena, int64_t cohort,
                      const struct idempotency_record *record, const struct mention *mentions)
{
    db_run(db, "DELETE FROM idempotency WHERE key_hash = ?1", DIGEST(&record->key));
    struct digest fingerprint = fingerprint_of(record);
    struct bytes sealed = seal(db, arena, record);
    int64_t key =
        db_insert(db,
                  "INSERT INTO idempotency (key_hash, fingerprint, cohort, created_at,"
                  " status, location, job, reply, is_implied)"
                  " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                  DIGEST(&record->key), DIGEST(&fingerprint), INTEGER(cohort), INTEGER(clock_now()),
                  INTEGER(record->status), TEXT(record->location), OPTIONAL(record->job),
                  BLOB(sealed.data, sealed.size), INTEGER(record->is_implied));
    for (; mentions != NULL; mentions = mentions->next) {
        db_run(db, "INSERT INTO mention VALUES (?1, ?2, ?3)", INTEGER(key),
               OPTIONAL(mentions->subject), OPTIONAL(mentions->prediction));
    }
}

#define MENTIONING                                                                                 \
    "FROM idempotency WHERE id IN (SELECT record FROM mention WHERE subject = ?1"                  \
    " UNION SELECT record FROM mention WHERE prediction = ?2"                                      \
    " UNION SELECT record FROM prediction p JOIN mention m ON m.prediction = p.id"                 \
    " WHERE p.subject = ?1)"

void idempotency_erase(struct db *db, const struct mention *mention)
{
    db_run(db,
           "INSERT INTO spent_request SELECT fingerprint, cohort, created_at " MENTIONING
           " AND is_implied = 0"
           " ON CONFLICT (fingerprint) DO UPDATE SET created_at = excluded.created_at",
           OPTIONAL(mention->subject), OPTIONAL(mention->prediction));
    db_run(db, "DELETE " MENTIONING, OPTIONAL(mention->subject), OPTIONAL(mention->prediction));
}
