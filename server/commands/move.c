#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "server/commands/commands.h"
#include "server/commands/options.h"
#include "server/key_file.h"
#include "server/store/patients.h"
#include "server/store/schema.h"
#include "server/store/transfer.h"

static const char help[] =
    "Usage: neurodx move [--db FILE] URL\n"
    "\n"
    "Copies a SQLite database into the empty PostgreSQL database at URL (postgresql://...),\n"
    "whole or not at all. Stop its daemon first. FILE is left as it is. The key of patients'\n"
    "pseudonyms, FILE.key, stays out of the database: each replica needs a copy.\n"
    "\n"
    "  --db FILE  the database (default neurodx.db)\n"
    "  --help     show this\n";

struct move {
    char path[PATH_MAX];
    int lock_file;
    struct db *from;
    struct db *to;
    bool has_key;
    int64_t rows;
};

/* With the daemon's lock, since whatever a daemon acknowledged meanwhile would stay behind. */
static enum status open_source(struct move *move, const char *database, struct error *error)
{
    move->lock_file = open(database, O_RDONLY | O_CLOEXEC);
    if (move->lock_file < 0 || flock(move->lock_file, LOCK_EX | LOCK_NB) != 0 ||
        realpath(database, move->path) == NULL) {
        return fail(error, STATUS_FAILED, "database_file", "%s",
                    errno == EWOULDBLOCK ? "it is being served; stop that first" : strerror(errno));
    }
    int64_t version = 0;
    if (schema_open_file(&move->from, &version, move->path, error) != STATUS_OK) {
        return error->status;
    }
    if (!schema_is_current(version)) {
        return fail(error, STATUS_INVALID, "older_database", "serve it once, to migrate it");
    }
    db_begin(move->from);
    struct digest key;
    move->has_key = key_file_read_for(&key, move->path, move->from);
    if (!move->has_key && patients_exist(move->from)) {
        return fail(error, STATUS_FAILED, "missing_key", MISSING_KEY);
    }
    return db_outcome(move->from, STATUS_OK, error);
}

static enum status fill(struct move *move, struct error *error)
{
    int64_t version = 0;
    if (schema_check(&version, move->to, error) != STATUS_OK) {
        return error->status;
    }
    if (version != 0) {
        return fail(error, STATUS_CONFLICT, "database_in_use",
                    "the database has neurodx's tables already; move into a new one");
    }
    schema_apply(move->to, 0);
    move->rows = transfer_rows(move->to, move->from);
    if (!move->has_key) {
        patients_set_key(move->to, NULL); /* the first replica makes another */
    }
    return db_outcome(move->from, STATUS_OK, error);
}

static int move_to(struct move *move, const char *url)
{
    struct error error;
    if (db_open(&move->to, url, true, &error) != STATUS_OK) {
        return report_failure(db_public_name(url), &error);
    }
    db_begin(move->to);
    if (db_end(move->to, fill(move, &error), &error) != STATUS_OK) {
        db_explain(move->to, &error);
        return report_failure(db_public_name(url), &error);
    }
    (void)printf("Moved %" PRId64 " rows. Tokens work as before.\n", move->rows);
    if (move->has_key) {
        (void)printf("Give each replica a copy of %s" KEY_SUFFIX ", as STEM" KEY_SUFFIX
                     " for its --secrets STEM.\n",
                     move->path);
    }
    return EXIT_SUCCESS;
}

int command_move(int argc, char **argv)
{
    static const struct option options[] = {
        {"db", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *database = "neurodx.db";
    int option = 0;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'd') {
        database = optarg;
    }
    if (option == 'h') {
        (void)fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (option != -1) {
        return report_usage(argv[0], NULL);
    }
    if (optind != argc - 1 || !db_is_url(argv[optind]) || db_is_url(database)) {
        return report_usage(argv[0], "it moves a SQLite file to one URL, postgresql://...");
    }
    struct move move = {0};
    struct error error;
    int result = open_source(&move, database, &error) == STATUS_OK
                     ? move_to(&move, argv[optind])
                     : report_failure(database, &error);
    db_close(move.to);
    db_close(move.from);
    if (move.lock_file >= 0) {
        (void)close(move.lock_file);
    }
    return result;
}
