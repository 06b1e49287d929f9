#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/commands/commands.h"
#include "server/commands/options.h"
#include "server/key_file.h"
#include "server/store/patients.h"
#include "server/store/schema.h"
#include "server/store/upkeep.h"

static const char help[] =
    "Usage: neurodx backup [--db FILE] COPY\n"
    "\n"
    "Copies the database as it is at one instant, whether or not it is being served. COPY\n"
    "must be new. It is checked and synced before it gets its name, and its mode is 0600.\n"
    "The key of patients' pseudonyms goes to COPY.key.\n"
    "To restore, serve a copy of it.\n"
    "\n"
    "  --db FILE  the database (default NEURODX_DB, or else neurodx.db)\n"
    "  --help     show this\n";

static enum status system_failure(struct error *error)
{
    return fail(error, STATUS_FAILED, "backup_failed", "%s",
                errno == EEXIST ? "it exists already, and is left as it is" : strerror(errno));
}

static enum status open_database(struct db **out, const char *absolute, struct error *error)
{
    int64_t version = 0;
    return schema_open_file(out, &version, absolute, error);
}

static enum status sync_path(const char *path, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    enum status status = file >= 0 && fsync(file) == 0 ? STATUS_OK : system_failure(error);
    if (file >= 0) {
        (void)close(file);
    }
    return status;
}

/* Network file systems cannot be told not to replace; the name was free a moment ago. */
static bool give_name(const char *partial, const char *path)
{
    return renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && rename(partial, path) == 0);
}

static enum status fill(struct db *db, const char *partial, const char *path, struct error *error)
{
    char absolute[PATH_MAX];
    if (realpath(partial, absolute) == NULL) {
        return system_failure(error);
    }
    struct db *copy = NULL;
    enum status status = upkeep_copy(db, absolute, error);
    if (status == STATUS_OK) {
        status = open_database(&copy, absolute, error);
    }
    db_close(copy);
    if (status == STATUS_OK) {
        status = sync_path(absolute, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    return give_name(absolute, path) ? sync_path(dirname(absolute), error) : system_failure(error);
}

/* The copy until it has its name, and SQLite's journal of it. */
static char partial_path[PATH_MAX + 16];
static char journal_path[sizeof partial_path + 16];

static void remove_partial_and_die(int signal_number)
{
    (void)unlink(partial_path);
    (void)unlink(journal_path);
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void handle_signals(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (signal(endings[i], remove_partial_and_die) == SIG_IGN) {
            (void)signal(endings[i], SIG_IGN); /* as under nohup */
        }
    }
    (void)signal(SIGXFSZ, SIG_IGN);
}

static enum status copy_to(struct db *db, const char *path, struct error *error)
{
    (void)snprintf(partial_path, sizeof partial_path, "%s.partial-XXXXXX", path);
    int file = mkstemp(partial_path);
    if (file < 0 || close(file) != 0) {
        return system_failure(error);
    }
    (void)snprintf(journal_path, sizeof journal_path, "%s-journal", partial_path);
    enum status status = fill(db, partial_path, path, error);
    if (status != STATUS_OK) {
        (void)unlink(partial_path);
    }
    return status;
}

/* `key` may be NULL. The same key may be there already, from a copy that has been removed. */
static enum status copy_both(struct db *db, const struct digest *key, const char *path,
                             struct error *error)
{
    if (access(path, F_OK) == 0) {
        errno = EEXIST;
        return system_failure(error);
    }
    struct digest other;
    bool is_there = key != NULL && key_file_read(&other, path);
    if (is_there && memcmp(&other, key, sizeof other) != 0) {
        return fail(error, STATUS_FAILED, "backup_failed",
                    "the " KEY_SUFFIX " file of that name is another database's");
    }
    enum status status = copy_to(db, path, error);
    if (status == STATUS_OK && key != NULL && !is_there && !key_file_write(key, path)) {
        return fail(error, STATUS_FAILED, "backup_failed",
                    "it was made, but the " KEY_SUFFIX " file was not copied beside it: %s",
                    strerror(errno));
    }
    return status;
}

static int back_up(const char *database, const char *path)
{
    handle_signals();
    struct db *db = NULL;
    struct error error;
    char absolute[PATH_MAX];
    enum status status = realpath(database, absolute) == NULL
                             ? system_failure(&error)
                             : open_database(&db, absolute, &error);
    if (status != STATUS_OK) {
        db_close(db);
        return report_failure(database, &error);
    }
    struct digest key;
    db_begin(db);
    bool has_key = key_file_read_for(&key, absolute, db);
    bool lacks_key = !has_key && patients_exist(db);
    status = db_end(db, STATUS_OK, &error);
    if (status == STATUS_OK) {
        status = copy_both(db, has_key ? &key : NULL, path, &error);
    }
    db_close(db);
    if (status == STATUS_OK && lacks_key) {
        status = fail(&error, STATUS_FAILED, "missing_key", "it was made, but " MISSING_KEY);
    }
    return status == STATUS_OK ? EXIT_SUCCESS : report_failure(path, &error);
}

int command_backup(int argc, char **argv)
{
    static const struct option options[] = {
        {"db", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *served = getenv("NEURODX_DB");
    const char *database = served != NULL && *served != '\0' ? served : "neurodx.db";
    int option = 0;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
        if (option == 'h') {
            (void)fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        if (option != 'd') {
            return report_usage(argv[0], NULL);
        }
        database = optarg;
    }
    if (optind != argc - 1) {
        return report_usage(argv[0], "it needs one name for the copy");
    }
    if (db_is_url(database) || db_is_url(argv[optind])) {
        return report_usage(argv[0], "it copies SQLite files; for PostgreSQL, use pg_dump");
    }
    return back_up(database, argv[optind]);
}
