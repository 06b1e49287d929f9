/* What the daemon's threads share. The database is the only state; the rest caches it or carries
 * work between threads. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include <limits.h>

#include "server/connections.h"
#include "server/events.h"
#include "server/leases.h"
#include "server/metrics.h"
#include "server/model_cache.h"
#include "server/trail.h"
#include "server/writer.h"

enum {
    MAX_THREADS = 64,
    MAX_STREAMS = 256,
    MAX_ORIGINS = 32,
    ORIGIN_SIZE = 256
};

struct settings {
    const char *database; /* a path, or a URL that must not be shown */
    const char *secrets;  /* what a replica's .token and .key files are named after */
    const char *address;
    const char *certificate_file; /* NULL, like the next, for plain HTTP */
    const char *key_file;
    bool allow_plain_http;
    size_t cores;
    size_t max_connections;
    size_t client_timeout; /* in seconds */
    size_t queue_depth;
    size_t max_upload_bytes;
    bool log_requests;
    char origins[MAX_ORIGINS][ORIGIN_SIZE]; /* whose pages may call the API */
    size_t origin_count;
};

struct service {
    struct settings settings;
    struct arena arena;   /* for what is made at the start */
    char path[PATH_MAX];  /* of a SQLite database, absolute */
    const char *location; /* that path, or the URL */
    const char *secrets;  /* that path, or the setting */
    int lock_file;
    struct db *db; /* the writable connection: the writer's, once that has started */
    pthread_key_t reader;
    struct writer writer;
    struct trail trail;
    struct queue requests;      /* for the request workers */
    struct queue slow_requests; /* for the fitters */
    struct events events;
    struct events news; /* for event streams: follows `events`, and also hears of predictions */
    atomic_size_t stream_count;
    struct model_cache models;
    struct leases leases;
    struct connections connections;
    atomic_size_t upload_bytes; /* reserved by the large bodies of requests in progress */
    struct metrics metrics;
    atomic_bool cut_off; /* a replica's last look at PostgreSQL failed */
    atomic_bool stopping;
    pthread_t threads[MAX_THREADS];
    size_t thread_count;
};

/* Migrates the database. A file is also created and locked, and its interrupted jobs go back in the
 * queue. Call service_close() whatever it returns. */
MUST_USE enum status service_open(struct service *service, const struct settings *settings,
                                  struct error *error);

/* Starts a thread, which service_close() joins. */
MUST_USE enum status service_spawn(struct service *service, void *(*run)(void *), void *context,
                                   struct error *error);

/* Begins a transaction on the calling thread's own read connection. End it with db_end(). */
MUST_USE enum status service_begin_read(struct db **out, struct service *service,
                                        struct error *error);

/* Tells jobs to stop and waiting requests to give up. */
void service_stop(struct service *service);

/* Sleeps for so long, or until the service is stopping. */
void service_rest(struct service *service, int64_t length);

/* STATUS_BUSY once the service is stopping. */
MUST_USE enum status service_check_running(struct service *service, struct error *error);

void service_close(struct service *service);

#endif
