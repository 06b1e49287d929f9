#include "server/store/db.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/store/driver.h"

/* A misspelt connection string must not be taken for a file, whose name messages would show. */
bool db_is_url(const char *location)
{
    return strstr(location, "://") != NULL || strstr(location, "password=") != NULL;
}

const char *db_public_name(const char *location)
{
    return db_is_url(location) ? "PostgreSQL" : location;
}

enum status db_open(struct db **out, const char *location, bool writable, struct error *error)
{
    struct db *db = calloc(1, sizeof *db);
    if (db == NULL) {
        return fail_memory(error);
    }
    db->driver = db_is_url(location) ? &postgres_driver : &sqlite_driver;
    db->writable = writable;
    db->driver->open(db, location);
    enum status status = db_outcome(db, STATUS_OK, error);
    if (status != STATUS_OK) {
        db_close(db);
        return status;
    }
    *out = db;
    return STATUS_OK;
}

void db_close(struct db *db)
{
    if (db != NULL) {
        db->driver->close(db);
        free(db);
    }
}

bool db_is_shared(const struct db *db)
{
    return db->driver == &postgres_driver;
}

void db_heed(struct db *db, const atomic_bool *cut_off)
{
    db->cut_off = cut_off;
}

void db_explain(const struct db *db, struct error *error)
{
    if (strcmp(error->code, DATABASE_UNAVAILABLE) == 0) {
        error_describe(error, error->status, DATABASE_UNAVAILABLE,
                       "the database cannot be reached: %s", db->outage);
    }
}

static struct query *find_query(struct db *db, const char *sql)
{
    size_t slot = (uintptr_t)sql % QUERY_SLOTS;
    while (db->queries[slot].sql != NULL && db->queries[slot].sql != sql) {
        slot = (slot + 1) % QUERY_SLOTS;
    }
    struct query *query = &db->queries[slot];
    if (query->sql == NULL) {
        db->query_count++;
        assert(db->query_count < QUERY_SLOTS);
        *query = (struct query){.db = db, .sql = sql};
    }
    return query;
}

struct query *db_start(struct db *db, const char *sql, const struct value *values, size_t count)
{
    struct query *query = find_query(db, sql);
    if (db_has_failed(db)) {
        return query;
    }
    db->driver->start(query, values, count);
    if (!query->open) {
        query->open = true;
        query->next_open = db->open;
        db->open = query;
    }
    return query;
}

bool query_next(struct query *query)
{
    return !db_has_failed(query->db) && query->db->driver->next(query);
}

int64_t query_run(struct query *query)
{
    return db_has_failed(query->db) ? 0 : query->db->driver->run(query);
}

int64_t query_scalar(struct query *query)
{
    int64_t value = query_next(query) ? query_integer(query, 0) : 0;
    query->db->driver->reset(query);
    return value;
}

int64_t db_number(struct db *db, const char *sql)
{
    return query_scalar(db_start(db, sql, NULL, 0));
}

int64_t query_insert(struct query *query)
{
    return db_has_failed(query->db) ? 0 : query->db->driver->insert(query);
}

int64_t query_integer(struct query *query, int column)
{
    return query->db->driver->integer(query, column);
}

double query_real(struct query *query, int column)
{
    return query->db->driver->real(query, column);
}

const char *query_text(struct query *query, int column)
{
    return query->db->driver->text(query, column);
}

struct bytes query_bytes(struct query *query, int column)
{
    return query->db->driver->bytes(query, column);
}

const char *query_copy(struct query *query, int column, struct arena *arena)
{
    const char *text = query_text(query, column);
    if (text == NULL) {
        return NULL;
    }
    const char *copy = arena_text(arena, text);
    return db_allocated(query->db, copy) ? copy : "";
}

void db_script(struct db *db, const char *sql)
{
    if (!db_has_failed(db)) {
        db->driver->script(db, sql);
    }
}

void db_fail_memory(struct db *db)
{
    if (!db_has_failed(db)) {
        (void)fail_memory(&db->failure);
    }
}

enum status db_outcome(struct db *db, enum status status, struct error *error)
{
    if (!db_has_failed(db)) {
        return status;
    }
    *error = db->failure;
    return error->status;
}

static void control(struct db *db, const char *sql)
{
    (void)query_next(db_start(db, sql, NULL, 0));
}

/* A query left between rows would keep its snapshot alive. */
static void reset_queries(struct db *db)
{
    for (; db->open != NULL; db->open = db->open->next_open) {
        db->driver->reset(db->open);
        db->open->open = false;
    }
}

void db_begin(struct db *db)
{
    if (!db_has_failed(db)) {
        db->driver->begin(db);
    }
}

void db_release_snapshot(struct db *db)
{
    assert(!db->writable);
    reset_queries(db);
    if (db->driver->in_transaction(db)) {
        control(db, "COMMIT");
    }
    db_begin(db);
}

enum status db_end(struct db *db, enum status status, struct error *error)
{
    reset_queries(db);
    if (status == STATUS_OK && db->driver->in_transaction(db)) {
        control(db, "COMMIT");
    }
    status = db_outcome(db, status, error);
    db->failure.status = STATUS_OK;
    if (db->driver->in_transaction(db)) {
        control(db, "ROLLBACK");
    }
    if (!db->driver->in_transaction(db)) {
        db->failure.status = STATUS_OK; /* a lost connection rolls back too */
    }
    return status;
}

void db_begin_part(struct db *db)
{
    control(db, "SAVEPOINT part");
}

enum status db_end_part(struct db *db, enum status status, struct error *error)
{
    reset_queries(db);
    status = db_outcome(db, status, error);
    if (!db->driver->in_transaction(db)) {
        return status;
    }
    db->failure.status = STATUS_OK;
    if (status != STATUS_OK) {
        control(db, "ROLLBACK TO part");
    }
    control(db, "RELEASE part");
    return db_outcome(db, status, error);
}
