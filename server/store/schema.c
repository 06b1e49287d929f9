#include "server/store/schema.h"

#include <stdio.h>

#include "server/embedded.h"
#include "server/store/upkeep.h"

static const struct migration {
    const char *common;
    const char *sqlite;
    const char *postgres;
} migrations[] = {{embedded_migration_1, embedded_sqlite_1, embedded_postgres_1}};

enum {
    APPLICATION_ID = 0x4e445831, /* "NDX1" */
    MIGRATION_COUNT = sizeof migrations / sizeof *migrations,
    FOREIGN = -1 /* in place of a version */
};

static int64_t sqlite_version(struct db *db)
{
    if (db_number(db, "SELECT count(*) FROM sqlite_schema") == 0) {
        return 0;
    }
    int64_t version = db_number(db, "PRAGMA user_version");
    bool ours = db_number(db, "PRAGMA application_id") == APPLICATION_ID && version > 0;
    return ours ? version : FOREIGN;
}

#define COUNT_TABLES "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()"

static int64_t postgres_version(struct db *db)
{
    if (db_number(db, COUNT_TABLES) == 0) {
        return 0;
    }
    bool ours = db_number(db, COUNT_TABLES " AND tablename = 'neurodx_schema'") != 0;
    return ours ? db_number(db, "SELECT version FROM neurodx_schema") : FOREIGN;
}

enum status schema_check(int64_t *version, struct db *db, struct error *error)
{
    *version = db_is_shared(db) ? postgres_version(db) : sqlite_version(db);
    enum status status = STATUS_OK;
    if (*version == FOREIGN) {
        status = fail(error, STATUS_INVALID, "foreign_database", "not a neurodx database");
    } else if (*version > MIGRATION_COUNT) {
        status = fail(error, STATUS_INVALID, "newer_database",
                      "the database was written by a newer neurodx");
    } else if (!db_is_shared(db)) {
        return upkeep_check_pages(db, error);
    } else if (db_number(db, "SELECT getdatabaseencoding() IN ('UTF8', 'SQL_ASCII')") == 0) {
        status = fail(error, STATUS_INVALID, "database_encoding", "its encoding must be UTF8");
    }
    return db_outcome(db, status, error);
}

enum status schema_open_file(struct db **out, int64_t *version, const char *path,
                             struct error *error)
{
    if (upkeep_check_log(path, error) != STATUS_OK ||
        db_open(out, path, false, error) != STATUS_OK ||
        schema_check(version, *out, error) != STATUS_OK) {
        return error->status;
    }
    return *version == 0 ? fail(error, STATUS_INVALID, "foreign_database", "the file is empty")
                         : STATUS_OK;
}

bool schema_is_current(int64_t version)
{
    return version == MIGRATION_COUNT;
}

void schema_apply(struct db *db, int64_t version)
{
    for (; version < MIGRATION_COUNT; version++) {
        const struct migration *migration = &migrations[version];
        db_script(db, migration->common);
        if (db_is_shared(db)) {
            db_script(db, migration->postgres);
            db_run(db, "UPDATE neurodx_schema SET version = ?1", INTEGER(version + 1));
        } else {
            char stamp[96];
            (void)snprintf(stamp, sizeof stamp,
                           "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                           (int)version + 1);
            db_script(db, migration->sqlite);
            db_script(db, stamp);
        }
    }
}

/* In PostgreSQL the check already holds the writers' turn, so replicas may start together. */
enum status schema_migrate(struct db *db, struct error *error)
{
    int64_t version = 0;
    enum status status = schema_check(&version, db, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!db_is_shared(db)) {
        db_script(db, "PRAGMA journal_mode = WAL");
    }
    db_begin(db);
    schema_apply(db, version);
    return db_end(db, STATUS_OK, error);
}
