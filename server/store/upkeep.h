/* What is done to the database as a file: checking, scrubbing and copying it. All of this is
 * particular to SQLite, and is called outside any transaction. */
#ifndef SERVER_STORE_UPKEEP_H
#define SERVER_STORE_UPKEEP_H

#include "server/store/db.h"

/* Before the database is opened: refuses a restored backup that lies beside its predecessor's
 * write-ahead log, which SQLite would apply to it. */
MUST_USE enum status upkeep_check_log(const char *path, struct error *error);

/* Reads every page, and refuses a database whose structure is broken. */
MUST_USE enum status upkeep_check_pages(struct db *db, struct error *error);

/* Whether `size` more bytes would fit, in unused pages or on the disk. It may be in a transaction.
 */
bool upkeep_has_room(struct db *db, const char *path, size_t size);

/* How many rows were erased since the files were last scrubbed. It may be in a transaction. */
int64_t upkeep_residue(struct db *db);

/* Scrubbing takes these two steps, on the writable connection. The first rewrites the database
 * from its live rows: secure_delete alone leaves copies of cells that moved between pages. */
MUST_USE enum status upkeep_rewrite(struct db *db, struct error *error);

/* The second empties the log, and forgets the residue unless it has grown since the rewrite.
 * STATUS_BUSY while a reader still holds the old pages. */
MUST_USE enum status upkeep_empty_log(struct db *db, int64_t residue, struct error *error);

/* Writes the live rows of one instant to `path`, an empty file with an absolute name. */
MUST_USE enum status upkeep_copy(struct db *db, const char *path, struct error *error);

#endif
