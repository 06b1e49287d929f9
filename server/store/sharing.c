#include "server/store/sharing.h"

/* A snapshot lists the writing transactions that have ended, in any database of the server. */
int64_t sharing_mark(struct db *db)
{
    return db_number(db, "SELECT hashtextextended(pg_current_snapshot()::text, 0)");
}
