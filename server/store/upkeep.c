#include "server/store/upkeep.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "server/store/sqlite.h"

enum {
    /* A byte of SQLite's header, which is 2 in a database that has a write-ahead log. */
    WRITE_VERSION_AT = 18,
    WRITE_VERSION_LOGGED = 2,
    LOG_BYTES = 8 << 20 /* well over the size at which the log is checkpointed */
};

enum status upkeep_check_log(const char *path, struct error *error)
{
    char log[PATH_MAX + 8];
    (void)snprintf(log, sizeof log, "%s-wal", path);
    struct stat about;
    FILE *file = stat(log, &about) == 0 && about.st_size > 0 ? fopen(path, "rbe") : NULL;
    if (file == NULL) {
        return STATUS_OK;
    }
    bool logged =
        fseek(file, WRITE_VERSION_AT, SEEK_SET) == 0 && getc(file) == WRITE_VERSION_LOGGED;
    (void)fclose(file);
    return logged
               ? STATUS_OK
               : fail(error, STATUS_INVALID, "stray_log",
                      "%s does not belong to this file; if you restored a backup, remove it", log);
}

enum status upkeep_check_pages(struct db *db, struct error *error)
{
    struct query *query = db_start(db, "PRAGMA quick_check(1)", NULL, 0);
    enum status status = STATUS_OK;
    if (query_next(query) && strcmp(query_text(query, 0), "ok") != 0) {
        status = fail(error, STATUS_FAILED, "database_damaged", DAMAGED_DATABASE);
    }
    return db_end(db, status, error);
}

bool upkeep_has_room(struct db *db, const char *path, size_t size)
{
    size_t unused = (size_t)db_number(
        db, "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size");
    struct statvfs disk;
    bool is_known = statvfs(path, &disk) == 0 && disk.f_blocks > 0;
    return !is_known || disk.f_bavail * disk.f_frsize + unused >= size + LOG_BYTES;
}

int64_t upkeep_residue(struct db *db)
{
    return db_number(db, "SELECT erased_rows FROM residue");
}

/* Every write waits meanwhile, so it does not wait long for readers. */
static bool truncate_log(struct db *db)
{
    sqlite_wait_briefly(db, true);
    bool busy = db_number(db, "PRAGMA wal_checkpoint(TRUNCATE)") != 0;
    sqlite_wait_briefly(db, false);
    return !busy;
}

enum status upkeep_rewrite(struct db *db, struct error *error)
{
    /* The working copy is as large as the database, so it goes to a nameless file beside it. */
    db_script(db, "PRAGMA temp_store = FILE; VACUUM");
    enum status status = db_end(db, STATUS_OK, error);
    db_script(db, "PRAGMA temp_store = MEMORY");
    if (status == STATUS_OK) {
        return db_end(db, STATUS_OK, error);
    }
    (void)truncate_log(db); /* gives back the room that the attempt took */
    return db_end(db, status, &(struct error){0});
}

enum status upkeep_empty_log(struct db *db, int64_t residue, struct error *error)
{
    if (!truncate_log(db)) {
        return db_end(db, fail(error, STATUS_BUSY, "database_busy", "a reader holds the log"),
                      error);
    }
    db_run(db, "DELETE FROM residue WHERE erased_rows = ?1", INTEGER(residue));
    return db_end(db, STATUS_OK, error);
}

enum status upkeep_copy(struct db *db, const char *path, struct error *error)
{
    db_run(db, "VACUUM INTO ?1", TEXT(path));
    return db_end(db, STATUS_OK, error);
}
