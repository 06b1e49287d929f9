#include "server/store/sharing.h"

/* A snapshot lists the writing transactions that have ended, in any database of the server. */
int64_t sharing_mark(struct db *db)
{
    return db_number(db, "SELECT hashtextextended(pg_current_snapshot()::text, 0)");
}

bool sharing_has_key(struct db *db)
{
    return db_number(db, "SELECT 1 FROM key_check") != 0;
}

void sharing_set_key(struct db *db, const struct digest *key)
{
    struct digest digest = digest_of(key->bytes, sizeof key->bytes);
    db_run(db, "INSERT INTO key_check VALUES (?1)", DIGEST(&digest));
}

bool sharing_is_key(struct db *db, const struct digest *key)
{
    struct digest digest = digest_of(key->bytes, sizeof key->bytes);
    return db_scalar(db, "SELECT 1 FROM key_check WHERE digest = ?1", DIGEST(&digest)) != 0;
}
