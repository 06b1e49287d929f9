#include "server/replica.h"

#include <string.h>

#include "server/clock.h"
#include "server/log.h"
#include "server/store/sharing.h"

#define WATCH_INTERVAL (100 * MILLISECOND)
#define RENEWAL_INTERVAL SECOND

/* Gives the database's mark. A failure is news too: waiting requests then get their 503. No model
 * is kept meanwhile, since no erasure would be heard of. */
static int64_t look_for_news(struct service *service, int64_t last_mark)
{
    struct db *db = NULL;
    struct error error;
    if (service_begin_read(&db, service, &error) != STATUS_OK) {
        return last_mark;
    }
    db_heed(db, NULL); /* this thread tries on behalf of all */
    int64_t mark = sharing_mark(db);
    bool cut_off = db_end(db, STATUS_OK, &error) != STATUS_OK;
    bool was_cut_off = atomic_exchange(&service->cut_off, cut_off);
    if (mark != last_mark || cut_off != was_cut_off) {
        events_notify(&service->events);
    }
    if (cut_off) {
        model_cache_evict(&service->models, 0);
    } else {
        model_cache_evict_dropped(&service->models, db);
    }
    if (cut_off && !was_cut_off && strcmp(error.code, DATABASE_UNAVAILABLE) != 0) {
        log_error(NULL, &error); /* the driver logs an outage */
    } else if (!cut_off && was_cut_off) {
        log_line("the database is back");
    }
    return mark;
}

static void *watch_database(void *context)
{
    struct service *service = context;
    int64_t mark = 0;
    while (!service->stopping) {
        mark = look_for_news(service, mark);
        service_rest(service, WATCH_INTERVAL);
    }
    return NULL;
}

struct renewal {
    struct service *service;
    int64_t lapsed_before;
};

static enum status renew(void *context, struct db *db, struct error *error)
{
    (void)error;
    const struct renewal *renewal = context;
    leases_renew(&renewal->service->leases, db);
    jobs_restart_lapsed(db, renewal->lapsed_before);
    return STATUS_OK;
}

static bool any_has_lapsed(struct service *service)
{
    struct db *db = NULL;
    struct error error;
    if (service_begin_read(&db, service, &error) != STATUS_OK) {
        return false;
    }
    bool lapsed = jobs_have_lapsed(db, clock_now());
    return db_end(db, STATUS_OK, &error) == STATUS_OK && lapsed;
}

/* No one can renew during a long write or an outage. So a job is taken over only if it had lapsed
 * before our last write, since which its holder has had a turn too. */
static void *tend_leases(void *context)
{
    struct service *service = context;
    struct renewal renewal = {.service = service};
    while (!service->stopping) {
        int64_t asked_at = clock_now();
        struct error error;
        enum status status = STATUS_NOT_FOUND;
        if (leases_any(&service->leases) || any_has_lapsed(service)) {
            status = writer_call(&service->writer, renew, &renewal, &error);
        }
        if (status == STATUS_FAILED) {
            log_error(NULL, &error);
        }
        renewal.lapsed_before = status == STATUS_OK ? asked_at : 0;
        service_rest(service, RENEWAL_INTERVAL);
    }
    return NULL;
}

enum status replica_start(struct service *service, struct error *error)
{
    enum status status = service_spawn(service, watch_database, service, error);
    return status == STATUS_OK ? service_spawn(service, tend_leases, service, error) : status;
}
