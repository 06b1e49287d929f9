#include "server/scrubber.h"

#include "server/clock.h"
#include "server/log.h"
#include "server/store/upkeep.h"

/* A scrub holds up every write, so the next one waits REST_FACTOR times as long as it took, within
 * these bounds, and serves all the erasures of that time. */
#define SHORTEST_REST SECOND
#define LONGEST_REST (30 * SECOND)
enum {
    REST_FACTOR = 10
};

struct scrub {
    int64_t rewritten; /* the residue that the last rewrite removed, while the log still has it */
    int64_t rest;
};

static enum status scrub_files(void *context, struct db *db, struct error *error)
{
    struct scrub *scrub = context;
    int64_t started_at = clock_now();
    int64_t residue = upkeep_residue(db);
    enum status status = db_end(db, STATUS_OK, error);
    if (status != STATUS_OK || residue == 0) {
        return status;
    }
    if (scrub->rewritten == 0) {
        status = upkeep_rewrite(db, error);
        scrub->rewritten = status == STATUS_OK ? residue : 0;
    }
    if (status == STATUS_OK) {
        status = upkeep_empty_log(db, scrub->rewritten, error);
    }
    int64_t lasted = clock_now() - started_at;
    scrub->rest = status == STATUS_FAILED ? LONGEST_REST : REST_FACTOR * lasted;
    if (status != STATUS_OK) {
        log_line("erased data is still in the database's files: %s", error->message);
        return status;
    }
    if (scrub->rewritten == residue) {
        log_line("scrubbed erased data from the database's files in %.2f s",
                 (double)lasted / SECOND);
    }
    scrub->rewritten = 0;
    return STATUS_OK;
}

/* Clears memory of erased models, since one that was being loaded reaches the cache after its
 * eviction, and says whether the files are owed a scrub. In doubt they are: the writer looks again.
 */
static bool look_for_erasures(struct service *service)
{
    struct db *db = NULL;
    struct error error;
    if (service_begin_read(&db, service, &error) != STATUS_OK) {
        return true;
    }
    bool owed = upkeep_residue(db) != 0;
    if (db_end(db, STATUS_OK, &error) != STATUS_OK) {
        return true;
    }
    model_cache_evict_dropped(&service->models, db);
    return owed;
}

static void rest(struct service *service, int64_t length)
{
    length = length < SHORTEST_REST ? SHORTEST_REST : length;
    service_rest(service, length > LONGEST_REST ? LONGEST_REST : length);
}

static void *run(void *context)
{
    struct service *service = context;
    struct scrub scrub = {0};
    for (uint64_t epoch = events_epoch(&service->events); !service->stopping;
         epoch = events_epoch(&service->events)) {
        if (look_for_erasures(service)) {
            writer_call_alone(&service->writer, scrub_files, &scrub);
            rest(service, scrub.rest);
        } else {
            events_wait(&service->events, epoch, clock_now() + DAY);
        }
    }
    return NULL;
}

enum status scrubber_start(struct service *service, struct error *error)
{
    return service_spawn(service, run, service, error);
}

void scrubber_finish(struct db *db)
{
    (void)scrub_files(&(struct scrub){0}, db, &(struct error){0});
}
