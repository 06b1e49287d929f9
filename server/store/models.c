#include "server/store/models.h"

#include <stdlib.h>
#include <string.h>

#include "api/render.h"
#include "core/numeric.h"
#include "server/clock.h"

#define SELECT_MODEL "SELECT id, version, changes, created_at, card FROM model WHERE cohort = ?1 "

static bool read_model(struct model_version *out, struct query *query, struct arena *arena)
{
    if (!query_next(query)) {
        return false;
    }
    *out = (struct model_version){.key = query_integer(query, 0),
                                  .version = query_integer(query, 1),
                                  .changes = query_integer(query, 2),
                                  .created_at = query_integer(query, 3),
                                  .card = query_copy(query, 4, arena)};
    return true;
}

bool models_find(struct model_version *out, struct db *db, struct arena *arena, int64_t cohort,
                 int64_t version)
{
    return read_model(
        out, db_query(db, SELECT_MODEL "AND version = ?2", INTEGER(cohort), INTEGER(version)),
        arena);
}

bool models_find_by_job(struct model_version *out, struct db *db, struct arena *arena,
                        int64_t cohort, int64_t job)
{
    return read_model(out,
                      db_query(db, SELECT_MODEL "AND job = ?2 AND version IS NOT NULL",
                               INTEGER(cohort), INTEGER(job)),
                      arena);
}

bool models_previous(struct model_version *out, struct db *db, struct arena *arena, int64_t cohort,
                     int64_t version)
{
    return read_model(out,
                      db_query(db, SELECT_MODEL "AND version < ?2 ORDER BY version DESC LIMIT 1",
                               INTEGER(cohort), INTEGER(version)),
                      arena);
}

bool models_exist(struct db *db, int64_t model)
{
    return db_scalar(db, "SELECT 1 FROM model WHERE id = ?1", INTEGER(model)) != 0;
}

struct bytes models_read(struct db *db, struct arena *arena, int64_t model)
{
    size_t total = (size_t)db_scalar(
        db, "SELECT sum(length(bytes)) FROM model_chunk WHERE model = ?1", INTEGER(model));
    char *bytes = arena_reserve(arena, total + 1, 1);
    size_t size = 0;
    struct query *query = db_query(
        db, "SELECT bytes FROM model_chunk WHERE model = ?1 ORDER BY position", INTEGER(model));
    while (db_allocated(db, bytes) && query_next(query)) {
        struct bytes chunk = query_bytes(query, 0);
        memcpy(bytes + size, chunk.data, chunk.size);
        size += chunk.size;
    }
    return (struct bytes){bytes, size};
}

void models_begin(struct db *db, int64_t cohort, struct fitted_model *fitted)
{
    struct model_version *model = &fitted->version;
    model->created_at = clock_now();
    /* Replicas keep models by key. A counter goes back with a standby or a backup, and would give
     * a key that one of them holds to another model. So the key is the time. */
    model->key = db_insert(db,
                           "INSERT INTO model (id, cohort, job, changes, created_at, card)"
                           " VALUES (?4, ?1, ?2, ?3, ?4, ?5)",
                           INTEGER(cohort), INTEGER(fitted->job), INTEGER(model->changes),
                           INTEGER(model->created_at), TEXT(model->card));
    sources_save_for_model(db, model->key, fitted->sources);
    for (size_t i = 0; i < fitted->member_count; i++) {
        db_run(db, "INSERT INTO model_member VALUES (?1, ?2)", INTEGER(model->key),
               INTEGER(fitted->members[i]));
    }
}

void models_add_chunk(struct db *db, const struct fitted_model *fitted, size_t position)
{
    size_t start = position * MODEL_CHUNK_BYTES;
    size_t size = smaller_size(fitted->bytes.size - start, MODEL_CHUNK_BYTES);
    db_run(db, "INSERT INTO model_chunk VALUES (?1, ?2, ?3)", INTEGER(fitted->version.key),
           INTEGER(position), BLOB((const char *)fitted->bytes.data + start, size));
}

void models_publish(struct db *db, int64_t cohort, struct fitted_model *fitted)
{
    struct model_version *model = &fitted->version;
    model->version = db_scalar(
        db,
        "UPDATE cohort SET last_version = last_version + 1, classes_fitted = classes_fitted | ?2"
        " WHERE id = ?1 RETURNING last_version",
        INTEGER(cohort), INTEGER(fitted->has_classes));
    db_run(db, "UPDATE model SET version = ?2 WHERE id = ?1", INTEGER(model->key),
           INTEGER(model->version));
    db_run(db,
           "UPDATE model SET version = NULL WHERE cohort = ?1 AND version <= ?2 AND version <>"
           " (SELECT coalesce(pinned_version, 0) FROM cohort WHERE id = ?1)",
           INTEGER(cohort), INTEGER(model->version - KEPT_MODELS));
}

void models_disown(struct db *db, int64_t cohort, int64_t job)
{
    db_run(db, "UPDATE model SET job = 0 WHERE cohort = ?1 AND job = ?2 AND version IS NULL",
           INTEGER(cohort), INTEGER(job));
}

bool models_sweep(struct db *db, int64_t cohort, int64_t own)
{
    int64_t model = db_scalar(
        db,
        "SELECT id FROM model WHERE cohort = ?1 AND version IS NULL AND (id = ?2 OR NOT EXISTS"
        " (SELECT 1 FROM job WHERE id = model.job AND state = 'running')) LIMIT 1",
        INTEGER(cohort), INTEGER(own));
    if (model == 0) {
        return false;
    }
    if (db_run(db,
               "DELETE FROM model_chunk WHERE model = ?1"
               " AND position = (SELECT max(position) FROM model_chunk WHERE model = ?1)",
               INTEGER(model)) == 0) {
        db_run(db, "DELETE FROM model WHERE id = ?1", INTEGER(model));
    }
    return true;
}

void models_set_held_out(struct db *db, int64_t model, const char *held_out)
{
    struct query *query = db_query(db, "SELECT card FROM model WHERE id = ?1", INTEGER(model));
    if (!query_next(query)) {
        return;
    }
    json_t *card = json_loads(query_text(query, 0), 0, NULL);
    bool is_set = json_object_set_new(card, "held_out", json_loads(held_out, 0, NULL)) == 0;
    char *text = is_set ? json_dumps(card, RENDER_FLAGS) : NULL;
    if (db_allocated(db, text)) {
        db_run(db, "UPDATE model SET card = ?2 WHERE id = ?1", INTEGER(model), TEXT(text));
    }
    free(text);
    json_decref(card);
}

static void unpin_if_dropped(struct db *db, int64_t cohort)
{
    db_run(db,
           "UPDATE cohort SET pinned_version = NULL WHERE id = ?1"
           " AND pinned_version NOT IN"
           " (SELECT version FROM model WHERE cohort = ?1 AND version IS NOT NULL)",
           INTEGER(cohort));
}

void models_drop(struct db *db, int64_t cohort, int64_t model)
{
    db_run(db, "DELETE FROM model WHERE id = ?1", INTEGER(model));
    unpin_if_dropped(db, cohort);
}

bool models_drop_built_on(struct db *db, int64_t cohort, int64_t subject)
{
    int64_t dropped = db_run(
        db, "DELETE FROM model WHERE id IN (SELECT model FROM model_member WHERE subject = ?1)",
        INTEGER(subject));
    unpin_if_dropped(db, cohort);
    return dropped > 0;
}
