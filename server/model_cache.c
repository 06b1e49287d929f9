#include "server/model_cache.h"

#include <stdlib.h>

#include "server/store/models.h"

void model_cache_init(struct model_cache *cache)
{
    *cache = (struct model_cache){.loading = PTHREAD_MUTEX_INITIALIZER,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
}

void live_model_release(struct live_model *live)
{
    if (live != NULL && atomic_fetch_sub(&live->references, 1) == 1) {
        model_free(live->model);
        free(live);
    }
}

struct live_model *model_cache_find(struct model_cache *cache, int64_t cohort, int64_t key)
{
    pthread_mutex_lock(&cache->lock);
    struct live_model *found = cache->arrivals;
    while (found != NULL && (found->key != key || found->cohort != cohort)) {
        found = found->next_arrival;
    }
    for (size_t i = 0; i < CACHED_MODELS && found == NULL; i++) {
        if (cache->models[i] != NULL && cache->models[i]->key == key) {
            found = cache->models[i];
            cache->last_use[i] = ++cache->uses;
        }
    }
    if (found != NULL) {
        atomic_fetch_add(&found->references, 1);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static size_t choose_slot(const struct model_cache *cache, int64_t cohort)
{
    size_t oldest = 0;
    for (size_t i = 0; i < CACHED_MODELS; i++) {
        if (cache->models[i] != NULL && cache->models[i]->cohort == cohort) {
            return i;
        }
        if (cache->last_use[i] < cache->last_use[oldest]) {
            oldest = i;
        }
    }
    return oldest;
}

struct live_model *live_model_new(struct model *model, int64_t cohort, int64_t key)
{
    struct live_model *live = malloc(sizeof *live);
    if (live == NULL) {
        model_free(model);
        return NULL;
    }
    *live = (struct live_model){.model = model, .cohort = cohort, .key = key, .references = 1};
    return live;
}

void model_cache_announce(struct model_cache *cache, struct live_model *live)
{
    pthread_mutex_lock(&cache->lock);
    live->next_arrival = cache->arrivals;
    cache->arrivals = live;
    pthread_mutex_unlock(&cache->lock);
}

void model_cache_settle(struct model_cache *cache, struct live_model *live, bool serves)
{
    struct live_model *replaced = NULL;
    pthread_mutex_lock(&cache->lock);
    struct live_model **link = &cache->arrivals;
    while (*link != NULL && *link != live) {
        link = &(*link)->next_arrival;
    }
    if (*link != NULL) {
        *link = live->next_arrival;
    }
    if (serves && !live->is_evicted) {
        size_t slot = choose_slot(cache, live->cohort);
        replaced = cache->models[slot];
        cache->models[slot] = live;
        cache->last_use[slot] = ++cache->uses;
        atomic_fetch_add(&live->references, 1);
    }
    pthread_mutex_unlock(&cache->lock);
    live_model_release(replaced);
}

static enum status decode(struct model **out, struct db *db, int64_t key, struct error *error)
{
    struct arena arena = {0};
    struct bytes bytes = models_read(db, &arena, key);
    enum status status = db_outcome(db, STATUS_OK, error);
    if (status == STATUS_OK) {
        status = model_decode(out, bytes.data, bytes.size, error);
    }
    arena_free(&arena);
    return status;
}

enum status live_model_load(struct live_model **out, struct db *db, int64_t key,
                            struct error *error)
{
    struct model *model = NULL;
    enum status status = decode(&model, db, key, error);
    if (status != STATUS_OK) {
        return status;
    }
    *out = live_model_new(model, 0, key);
    return *out == NULL ? fail_memory(error) : STATUS_OK;
}

enum status model_cache_load(struct live_model **out, struct model_cache *cache, struct db *db,
                             int64_t cohort, int64_t key, struct error *error)
{
    enum status status = STATUS_OK;
    pthread_mutex_lock(&cache->loading);
    *out = model_cache_find(cache, cohort, key);
    if (*out == NULL) {
        status = live_model_load(out, db, key, error);
        if (status == STATUS_OK) {
            (*out)->cohort = cohort;
            model_cache_settle(cache, *out, true);
        }
    }
    pthread_mutex_unlock(&cache->loading);
    return status;
}

void model_cache_evict(struct model_cache *cache, int64_t cohort)
{
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < CACHED_MODELS; i++) {
        if (cache->models[i] != NULL && (cohort == 0 || cache->models[i]->cohort == cohort)) {
            live_model_release(cache->models[i]);
            cache->models[i] = NULL;
            cache->last_use[i] = 0;
        }
    }
    for (struct live_model *live = cache->arrivals; live != NULL; live = live->next_arrival) {
        live->is_evicted |= cohort == 0 || live->cohort == cohort;
    }
    pthread_mutex_unlock(&cache->lock);
}

/* Each key is noted before its snapshot is taken, in which a model that has just come would lack.
 */
void model_cache_evict_dropped(struct model_cache *cache, struct db *db)
{
    struct live_model noted[CACHED_MODELS];
    size_t count = 0;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < CACHED_MODELS; i++) {
        if (cache->models[i] != NULL) {
            noted[count].cohort = cache->models[i]->cohort;
            noted[count++].key = cache->models[i]->key;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    db_begin(db);
    for (size_t i = 0; i < count; i++) {
        if (!models_exist(db, noted[i].key)) {
            model_cache_evict(cache, noted[i].cohort);
        }
    }
    if (db_end(db, STATUS_OK, &(struct error){0}) != STATUS_OK) {
        model_cache_evict(cache, 0);
    }
}
