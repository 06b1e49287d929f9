/* The driver for SQLite. */
#include "server/store/sqlite.h"

#include <errno.h>
#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

#include "server/store/driver.h"

enum {
    BUSY_MILLISECONDS = 5000,
    BRIEF_MILLISECONDS = 100
};

/* A quota or a limit on file size reaches SQLite as a plain failure to write, and after a commit
 * sqlite3_system_errno() does not have the cause. */
static bool is_full(int code)
{
    return code == SQLITE_FULL ||
           (code == SQLITE_IOERR && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG));
}

/* SQLite's messages name tables and columns, never bound values. */
static bool check(struct db *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || db_has_failed(db)) {
        return !db_has_failed(db);
    }
    if (code == SQLITE_BUSY) {
        error_describe(&db->failure, STATUS_BUSY, "database_busy",
                       "another program holds the database");
    } else if (code == SQLITE_NOMEM) {
        db_fail_memory(db);
    } else if (is_full(code)) {
        error_describe(&db->failure, STATUS_FAILED, STORAGE_FULL, FULL_DISK);
    } else if (code == SQLITE_CORRUPT) {
        error_describe(&db->failure, STATUS_FAILED, "database_damaged", DAMAGED_DATABASE);
    } else {
        error_describe(&db->failure, STATUS_FAILED, "database_failed", "the database failed: %s",
                       sqlite3_errmsg(db->connection));
    }
    return false;
}

/* To count its memory, SQLite would take one lock for every allocation of every thread. */
__attribute__((constructor)) static void configure_library(void)
{
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

/* The writable connection is opened once, before any other. */
static void keep_temporary_files_beside(const char *path)
{
    sqlite3_free(sqlite3_temp_directory);
    sqlite3_temp_directory = sqlite3_mprintf("%.*s", (int)(strrchr(path, '/') - path) + 1, path);
}

/* Closing then leaves the log as it is, unless it is the empty one that opening made. */
static void spare_log(sqlite3 *handle)
{
    const char *path = handle == NULL ? NULL : sqlite3_db_filename(handle, "main");
    struct stat log;
    if (path != NULL && stat(sqlite3_filename_wal(path), &log) == 0 && log.st_size > 0) {
        sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
}

static void open_file(struct db *db, const char *path)
{
    if (db->writable) {
        keep_temporary_files_beside(path);
    }
    int flags = SQLITE_OPEN_NOMUTEX | (db->writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    sqlite3 *handle = NULL;
    int code = sqlite3_open_v2(path, &handle, flags, NULL);
    db->connection = handle;
    if (check(db, code)) {
        check(db, sqlite3_busy_timeout(handle, BUSY_MILLISECONDS));
    }
    /* Temporary data stays in memory, so that no patient's data spills outside the database.
     * Writes wait during a checkpoint, so each has half the usual pages. */
    db_script(db, "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;"
                  "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
                  "PRAGMA journal_size_limit = 67108864; PRAGMA wal_autocheckpoint = 500");
    if (!db->writable) {
        /* Each thread has a reader, whose cache any write voids. The system's serves them all. */
        db_script(db, "PRAGMA cache_size = -256");
    }
    if (db_has_failed(db)) {
        spare_log(handle);
    }
}

static void close_file(struct db *db)
{
    for (size_t i = 0; i < QUERY_SLOTS; i++) {
        sqlite3_finalize(db->queries[i].statement);
    }
    sqlite3_close(db->connection);
}

void sqlite_abandon(struct db *db)
{
    spare_log(db->connection);
    db_close(db);
}

void sqlite_wait_briefly(struct db *db, bool briefly)
{
    sqlite3_busy_timeout(db->connection, briefly ? BRIEF_MILLISECONDS : BUSY_MILLISECONDS);
}

static void begin(struct db *db)
{
    (void)query_next(db_start(db, db->writable ? "BEGIN IMMEDIATE" : "BEGIN", NULL, 0));
}

static bool in_transaction(struct db *db)
{
    return !sqlite3_get_autocommit(db->connection);
}

static void script(struct db *db, const char *sql)
{
    check(db, sqlite3_exec(db->connection, sql, NULL, NULL, NULL));
}

static int bind(sqlite3_stmt *statement, int index, const struct value *value)
{
    switch (value->type) {
    case VALUE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, index, value->bytes.data, -1, SQLITE_STATIC);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, index, value->bytes.size > 0 ? value->bytes.data : "",
                                   value->bytes.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

static void start(struct query *query, const struct value *values, size_t count)
{
    struct db *db = query->db;
    sqlite3_stmt *statement = query->statement;
    if (statement == NULL &&
        !check(db, sqlite3_prepare_v3(db->connection, query->sql, -1, SQLITE_PREPARE_PERSISTENT,
                                      &statement, NULL))) {
        return;
    }
    query->statement = statement;
    sqlite3_reset(statement);
    for (size_t i = 0; i < count; i++) {
        check(db, bind(statement, (int)i + 1, &values[i]));
    }
}

static bool next(struct query *query)
{
    int code = sqlite3_step(query->statement);
    return check(query->db, code) && code == SQLITE_ROW;
}

static int64_t run(struct query *query)
{
    (void)next(query);
    return db_has_failed(query->db) ? 0 : sqlite3_changes64(query->db->connection);
}

static int64_t insert(struct query *query)
{
    return run(query) > 0 ? sqlite3_last_insert_rowid(query->db->connection) : 0;
}

static void reset(struct query *query)
{
    sqlite3_reset(query->statement);
}

static int64_t read_integer(struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

static double read_real(struct query *query, int column)
{
    bool missing = sqlite3_column_type(query->statement, column) == SQLITE_NULL;
    return missing ? NAN : sqlite3_column_double(query->statement, column);
}

/* When memory runs out SQLite gives a null pointer, just as for NULL. Only its code differs. */
static const void *check_value(struct db *db, const void *value)
{
    if (value == NULL && sqlite3_errcode(db->connection) == SQLITE_NOMEM) {
        db_fail_memory(db);
    }
    return value;
}

static const char *read_text(struct query *query, int column)
{
    return check_value(query->db, sqlite3_column_text(query->statement, column));
}

static struct bytes read_bytes(struct query *query, int column)
{
    const void *data = check_value(query->db, sqlite3_column_blob(query->statement, column));
    if (data == NULL) {
        return (struct bytes){.data = ""};
    }
    return (struct bytes){data, (size_t)sqlite3_column_bytes(query->statement, column)};
}

const struct driver sqlite_driver = {.open = open_file,
                                     .close = close_file,
                                     .begin = begin,
                                     .in_transaction = in_transaction,
                                     .script = script,
                                     .start = start,
                                     .next = next,
                                     .run = run,
                                     .insert = insert,
                                     .reset = reset,
                                     .integer = read_integer,
                                     .real = read_real,
                                     .text = read_text,
                                     .bytes = read_bytes};
