/* One database connection, for one thread at a time, with a small bind-and-step interface.
 *
 * A failure is sticky: later queries do nothing and give no rows, and whoever began the
 * transaction learns of it from db_outcome(). So the functions of the store return plain values,
 * and a broken database is never mistaken for a missing row. */
#ifndef SERVER_STORE_DB_H
#define SERVER_STORE_DB_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/arena.h"
#include "core/status.h"

#define STORAGE_FULL "storage_full"                 /* an error's code */
#define DATABASE_UNAVAILABLE "database_unavailable" /* another */
#define FULL_DISK "the disk is full; try again once there is room"
#define DAMAGED_DATABASE "the database is damaged; restore it from a backup"

struct db;
struct query;

struct bytes {
    const void *data;
    size_t size;
};

/* Text and bytes are borrowed until the query's last row has been read. */
struct value {
    enum {
        VALUE_NULL,
        VALUE_INTEGER,
        VALUE_REAL,
        VALUE_TEXT,
        VALUE_BLOB
    } type;
    int64_t integer;
    double real;
    struct bytes bytes;
};

#define INTEGER(number) ((struct value){.type = VALUE_INTEGER, .integer = (int64_t)(number)})
/* These three store 0, NaN and a null pointer as NULL. */
#define OPTIONAL(key) ((struct value){.type = (key) ? VALUE_INTEGER : VALUE_NULL, .integer = (key)})
#define REAL(number) ((struct value){.type = VALUE_REAL, .real = (number)})
#define TEXT(text) ((struct value){.type = VALUE_TEXT, .bytes = {(text), 0}})
#define BLOB(data, size) ((struct value){.type = VALUE_BLOB, .bytes = {(data), (size)}})

/* Whether a location is meant for PostgreSQL. If so it may hold a password, and only its public
 * name may be shown. */
bool db_is_url(const char *location);
const char *db_public_name(const char *location);

/* `location` is an absolute path or a URL. */
MUST_USE enum status db_open(struct db **out, const char *location, bool writable,
                             struct error *error);
void db_close(struct db *db);

/* Whether it is PostgreSQL, which other replicas may be using. */
bool db_is_shared(const struct db *db);

/* While the flag is set, a transaction on PostgreSQL fails at once with DATABASE_UNAVAILABLE, and
 * no thread waits out a timeout of its own. NULL undoes it. */
void db_heed(struct db *db, const atomic_bool *cut_off);

/* Adds to a DATABASE_UNAVAILABLE the reason, which is for the operator and not for clients. */
void db_explain(const struct db *db, struct error *error);

/* Starts a query. `sql` must be a literal: its address finds the prepared statement. It must
 * suit both engines (see dialect.h), and say the order and the number of rows that it needs. */
struct query *db_start(struct db *db, const char *sql, const struct value *values, size_t count);
#define db_query(db, sql, ...)                                                                     \
    db_start((db), (sql), (const struct value[]){__VA_ARGS__},                                     \
             sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value))

/* Moves to the next row; false after the last. */
bool query_next(struct query *query);

/* Runs a statement, and gives the number of rows that it changed. */
int64_t query_run(struct query *query);
#define db_run(...) query_run(db_query(__VA_ARGS__))

/* The first column of the first row, or 0. */
int64_t query_scalar(struct query *query);
#define db_scalar(...) query_scalar(db_query(__VA_ARGS__))
int64_t db_number(struct db *db, const char *sql); /* the same, for a query without values */

/* Runs an INSERT, and gives the new row's id. */
int64_t query_insert(struct query *query);
#define db_insert(...) query_insert(db_query(__VA_ARGS__))

/* Columns of the current row. NULL reads as 0, NaN or a null pointer. Text and bytes are borrowed
 * until the next row; query_copy() puts text in an arena. */
int64_t query_integer(struct query *query, int column);
double query_real(struct query *query, int column);
const char *query_text(struct query *query, int column);
const char *query_copy(struct query *query, int column, struct arena *arena);
struct bytes query_bytes(struct query *query, int column);

/* Runs statements that take no values. */
void db_script(struct db *db, const char *sql);

/* Fails the transaction for want of memory. */
void db_fail_memory(struct db *db);

/* The same if `memory` is NULL; says whether it is not. */
static inline bool db_allocated(struct db *db, const void *memory)
{
    if (memory == NULL) {
        db_fail_memory(db);
    }
    return memory != NULL;
}

/* The connection's failure if there was one, and otherwise `status`. */
MUST_USE enum status db_outcome(struct db *db, enum status status, struct error *error);

/* Begins a transaction: a snapshot, or on a writable connection the write lock. */
void db_begin(struct db *db);

/* For a reader that is about to compute at length: while it holds a snapshot, the write-ahead log
 * cannot be reused. Its next query, if any, takes a new one. */
void db_release_snapshot(struct db *db);

/* Commits if the outcome is STATUS_OK and rolls back if not. Gives the outcome, and clears it.
 * Outside a transaction it does only that. */
MUST_USE enum status db_end(struct db *db, enum status status, struct error *error);

/* The same for a savepoint. If the failure took the whole transaction with it, it stays set. */
void db_begin_part(struct db *db);
MUST_USE enum status db_end_part(struct db *db, enum status status, struct error *error);

#endif
