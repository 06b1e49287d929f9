#include "server/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/clock.h"
#include "server/key_file.h"
#include "server/scrubber.h"
#include "server/store/jobs.h"
#include "server/store/schema.h"
#include "server/store/sqlite.h"
#include "server/store/upkeep.h"

/* SQLite takes a file of no bytes, or of one, for a new database. But a token or a key beside it
 * shows that a database was there: this is what a failed restore leaves. */
static enum status check_not_emptied(const char *database, struct error *error)
{
    static const char *const suffixes[] = {".token", KEY_SUFFIX};
    char absolute[PATH_MAX];
    struct stat about;
    if (realpath(database, absolute) == NULL || stat(absolute, &about) != 0 || about.st_size > 1) {
        return STATUS_OK;
    }
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX + 8];
        (void)snprintf(path, sizeof path, "%s%s", absolute, suffixes[i]);
        if (access(path, F_OK) == 0) {
            return fail(error, STATUS_FAILED, "database_damaged",
                        "the file is empty, but its %s file shows that it was in use; restore a "
                        "backup, or remove the empty file to start afresh",
                        suffixes[i]);
        }
    }
    return STATUS_OK;
}

/* The descriptor stays open until every connection is closed: closing any descriptor of a file
 * drops all of the process's POSIX locks on it, SQLite's too. */
static enum status lock_database(struct service *service, struct error *error)
{
    int file = open(service->settings.database, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    service->lock_file = file;
    struct stat about;
    if (file < 0 || fstat(file, &about) != 0) {
        return fail(error, STATUS_FAILED, "database_file", "%s", strerror(errno));
    }
    if (!S_ISREG(about.st_mode)) {
        return fail(error, STATUS_INVALID, "database_file", "not a regular file");
    }
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        return fail(error, STATUS_BUSY, "database_locked", "%s",
                    errno == EWOULDBLOCK ? "another neurodx is serving it" : strerror(errno));
    }
    /* SQLite gives names such as ":memory:" a meaning of their own, but not an absolute path. */
    if (realpath(service->settings.database, service->path) == NULL) {
        return fail(error, STATUS_FAILED, "database_file", "%s", strerror(errno));
    }
    return STATUS_OK;
}

/* A file that was made or restored by another program may have a wider mode. */
static enum status make_private(const char *database, struct error *error)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char path[PATH_MAX + 8];
        (void)snprintf(path, sizeof path, "%s%s", database, suffixes[i]);
        if (chmod(path, 0600) != 0 && errno != ENOENT) {
            return fail(error, STATUS_FAILED, "database_file", "cannot set its mode to 0600: %s",
                        strerror(errno));
        }
    }
    return STATUS_OK;
}

static enum status open_database(struct service *service, struct error *error)
{
    struct db *db = NULL;
    if (upkeep_check_log(service->path, error) != STATUS_OK ||
        db_open(&db, service->path, true, error) != STATUS_OK) {
        return error->status;
    }
    enum status status = schema_migrate(db, error);
    if (status == STATUS_OK) {
        service->db = db;
    } else {
        sqlite_abandon(db);
    }
    return status;
}

static enum status open_file(struct service *service, struct error *error)
{
    bool is_new = access(service->settings.database, F_OK) != 0;
    enum status status = check_not_emptied(service->settings.database, error);
    if (status == STATUS_OK) {
        status = lock_database(service, error);
    }
    if (status == STATUS_OK) {
        status = open_database(service, error);
        if (status != STATUS_OK && is_new && lseek(service->lock_file, 0, SEEK_END) == 0) {
            (void)unlink(service->path); /* or the next start would take it for an emptied one */
        }
    }
    if (status == STATUS_OK) {
        status = make_private(service->path, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    /* We hold the file's lock, so whoever held a lease is gone. */
    db_begin(service->db);
    jobs_restart_lapsed(service->db, INT64_MAX);
    return db_end(service->db, STATUS_OK, error);
}

static enum status open_shared(struct service *service, struct error *error)
{
    enum status status = db_open(&service->db, service->location, true, error);
    if (status == STATUS_OK && schema_migrate(service->db, error) != STATUS_OK) {
        db_explain(service->db, error);
        return error->status;
    }
    return status;
}

static void close_reader(void *db)
{
    db_close(db);
}

enum status service_open(struct service *service, const struct settings *settings,
                         struct error *error)
{
    *service = (struct service){
        .settings = *settings, .lock_file = -1, .leases = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    queue_init(&service->requests, settings->queue_depth);
    queue_init(&service->slow_requests, settings->queue_depth);
    events_init(&service->events, &service->requests, settings->queue_depth);
    events_init(&service->news, &service->requests, MAX_STREAMS);
    service->events.follower = &service->news;
    connections_init(&service->connections, settings->max_connections, settings->client_timeout);
    metrics_init(&service->metrics);
    trail_init(&service->trail, &service->writer);
    model_cache_init(&service->models);
    if (pthread_key_create(&service->reader, close_reader) != 0) {
        return fail_memory(error);
    }
    bool shared = db_is_url(settings->database);
    service->location = shared ? settings->database : service->path;
    service->secrets = shared ? settings->secrets : service->path;
    return shared ? open_shared(service, error) : open_file(service, error);
}

enum status service_spawn(struct service *service, void *(*run)(void *), void *context,
                          struct error *error)
{
    if (service->thread_count == MAX_THREADS ||
        pthread_create(&service->threads[service->thread_count], NULL, run, context) != 0) {
        return fail(error, STATUS_FAILED, "no_thread", "cannot start a thread");
    }
    service->thread_count++;
    return STATUS_OK;
}

static enum status open_reader(struct db **out, struct service *service, struct error *error)
{
    enum status status = db_open(out, service->location, false, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (pthread_setspecific(service->reader, *out) != 0) {
        db_close(*out);
        return fail_memory(error);
    }
    db_heed(*out, &service->cut_off);
    return STATUS_OK;
}

enum status service_begin_read(struct db **out, struct service *service, struct error *error)
{
    *out = pthread_getspecific(service->reader);
    enum status status = *out == NULL ? open_reader(out, service, error) : STATUS_OK;
    if (status == STATUS_OK) {
        db_begin(*out);
    }
    return status;
}

void service_stop(struct service *service)
{
    service->stopping = true;
    events_notify(&service->events);
}

void service_rest(struct service *service, int64_t length)
{
    int64_t until = clock_now() + length;
    for (uint64_t epoch = events_epoch(&service->events); !service->stopping && clock_now() < until;
         epoch = events_epoch(&service->events)) {
        events_wait(&service->events, epoch, until);
    }
}

enum status service_check_running(struct service *service, struct error *error)
{
    if (service->stopping) {
        return fail(error, STATUS_BUSY, "shutting_down", "the service is shutting down");
    }
    return STATUS_OK;
}

void service_close(struct service *service)
{
    service_stop(service);
    queue_close(&service->requests);
    queue_close(&service->slow_requests);
    for (size_t i = 0; i < service->thread_count; i++) {
        pthread_join(service->threads[i], NULL);
    }
    trail_flush(&service->trail);
    writer_stop(&service->writer);
    trail_free(&service->trail);
    metrics_free(&service->metrics);
    model_cache_evict(&service->models, 0);
    if (service->db != NULL && !db_is_shared(service->db)) {
        scrubber_finish(service->db);
    }
    db_close(service->db);
    arena_free(&service->arena);
    if (service->lock_file >= 0) {
        (void)close(service->lock_file);
    }
}
