/* A large model takes seconds to write, and as long to delete. So both are done a chunk to a
 * commit, with other writes in between, while the model has no version and no one can see it. */
#include "server/jobs/landing.h"

#include <stdlib.h>

#include "api/render.h"
#include "server/store/cohorts.h"
#include "server/store/models.h"
#include "server/store/upkeep.h"

struct landing {
    struct run *run;
    struct fitted_model fitted;
    struct live_model *live;
    size_t chunk; /* the next to be stored */
    bool is_swept;
    struct cohort cohort; /* as it is with the new model */
};

/* Chunks that filled SQLite's disk could not be deleted, and would stop every other write. */
static bool has_room(const struct landing *landing, struct db *db)
{
    size_t size = landing->fitted.bytes.size;
    size_t left = size - landing->chunk * MODEL_CHUNK_BYTES;
    return size <= MODEL_CHUNK_BYTES || db_is_shared(db) ||
           upkeep_has_room(db, landing->run->service->path, left);
}

/* An erasure ends the lease, and drops the model by its members. So they go in first. */
static enum status store_chunk(void *context, struct db *db, struct error *error)
{
    struct landing *landing = context;
    if (run_check_lease(landing->run, db, error) != STATUS_OK) {
        return error->status;
    }
    if (!has_room(landing, db)) {
        return fail(error, STATUS_FAILED, STORAGE_FULL, FULL_DISK);
    }
    if (landing->chunk == 0) {
        models_begin(db, landing->run->job.cohort, &landing->fitted);
    }
    models_add_chunk(db, &landing->fitted, landing->chunk);
    return STATUS_OK;
}

static json_t *publish(void *context, struct db *db)
{
    struct landing *landing = context;
    struct run *run = landing->run;
    models_publish(db, run->job.cohort, &landing->fitted);
    landing->live->key = landing->fitted.version.key;
    model_cache_announce(&run->service->models, landing->live);
    cohorts_find_key(&landing->cohort, db, &run->arena, run->job.cohort);
    return json_pack("{s:{s:I}}", "model", "version", (json_int_t)landing->fitted.version.version);
}

static enum status sweep_chunk(void *context, struct db *db, struct error *error)
{
    (void)error;
    struct landing *landing = context;
    landing->is_swept = !models_sweep(db, landing->run->job.cohort, landing->fitted.version.key);
    return STATUS_OK;
}

/* What this leaves, after a failure or at a shutdown, goes with the cohort's next fit. */
static void sweep(struct landing *landing)
{
    struct service *service = landing->run->service;
    enum status status = STATUS_OK;
    landing->is_swept = false;
    while (status == STATUS_OK && !landing->is_swept && !service->stopping) {
        status = writer_call(&service->writer, sweep_chunk, landing, &(struct error){0});
    }
}

/* An earlier run of this job may have died while storing, and its chunks take up the room. */
static enum status disown_leftovers(void *context, struct db *db, struct error *error)
{
    struct landing *landing = context;
    enum status status = run_check_lease(landing->run, db, error);
    if (status == STATUS_OK) {
        models_disown(db, landing->run->job.cohort, landing->run->job.id);
    }
    return status;
}

static enum status store(struct landing *landing, struct error *error)
{
    struct service *service = landing->run->service;
    unsigned char *bytes = NULL;
    enum status status = writer_call(&service->writer, disown_leftovers, landing, error);
    if (status != STATUS_OK) {
        return status;
    }
    sweep(landing);
    status = model_encode(&bytes, &landing->fitted.bytes.size, landing->live->model, error);
    landing->fitted.bytes.data = bytes;
    while (status == STATUS_OK && landing->chunk * MODEL_CHUNK_BYTES < landing->fitted.bytes.size) {
        status = writer_call(&service->writer, store_chunk, landing, error);
        landing->chunk++;
    }
    free(bytes);
    return status == STATUS_OK ? run_succeed(landing->run, publish, landing, error) : status;
}

enum status land_model(struct run *run, const struct snapshot *snapshot, struct model *model,
                       json_t *card, struct error *error)
{
    struct landing landing = {.run = run,
                              .fitted = {.version = {.changes = snapshot->cohort.changes,
                                                     .card = json_to_text(&run->arena, card)},
                                         .job = run->job.id,
                                         .has_classes = model_summary(model)->classes.count > 0,
                                         .sources = &snapshot->sources,
                                         .members = snapshot->members,
                                         .member_count = snapshot->member_count}};
    landing.live = live_model_new(model, run->job.cohort, 0);
    if (landing.live == NULL) {
        return fail_memory(error);
    }
    enum status status =
        landing.fitted.version.card == NULL ? fail_memory(error) : store(&landing, error);
    bool serves = status == STATUS_OK && landing.cohort.serving.key == landing.live->key;
    model_cache_settle(&run->service->models, landing.live, serves);
    live_model_release(landing.live);
    events_notify(&run->service->events); /* those who wait for the model need not wait for this: */
    sweep(&landing);
    return status;
}
