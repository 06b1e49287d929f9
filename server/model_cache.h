/* Decoded models, one for each of the cohorts most recently used. Readers hold an immutable model
 * by reference count, so a swap never waits for them. The database says which model serves. */
#ifndef SERVER_MODEL_CACHE_H
#define SERVER_MODEL_CACHE_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/model.h"
#include "server/store/db.h"

enum {
    CACHED_MODELS = 32
};

struct live_model {
    struct model *model;
    int64_t cohort;
    int64_t key;
    atomic_size_t references;
    struct live_model *next_arrival;
    bool is_evicted; /* while it was arriving */
};

struct model_cache {
    pthread_mutex_t loading; /* taken first: many requests for one model decode it once */
    pthread_mutex_t lock;    /* guards all below */
    uint64_t uses;
    struct live_model *models[CACHED_MODELS];
    uint64_t last_use[CACHED_MODELS]; /* 0 for an empty slot */
    struct live_model *arrivals;
};

void model_cache_init(struct model_cache *cache);

/* A reference, or NULL if the model is not in memory. */
struct live_model *model_cache_find(struct model_cache *cache, int64_t cohort, int64_t key);

/* A reference, decoding the stored model if need be. */
MUST_USE enum status model_cache_load(struct live_model **out, struct model_cache *cache,
                                      struct db *db, int64_t cohort, int64_t key,
                                      struct error *error);

/* The only reference to a model that does not serve, and so must not displace the one that does. */
MUST_USE enum status live_model_load(struct live_model **out, struct db *db, int64_t key,
                                     struct error *error);

/* Takes `model`, and gives the only reference to it, or NULL if memory ran out. */
struct live_model *live_model_new(struct model *model, int64_t cohort, int64_t key);

/* A new model is announced inside the transaction that stores it, so that no reader who sees the
 * commit decodes a second copy. Afterwards it is settled: it takes its cohort's place, or goes. */
void model_cache_announce(struct model_cache *cache, struct live_model *live);
void model_cache_settle(struct model_cache *cache, struct live_model *live, bool serves);

/* Forgets a cohort's model, or every model for 0. */
void model_cache_evict(struct model_cache *cache, int64_t cohort);

/* Forgets the models that the database no longer has. Call it outside a transaction. */
void model_cache_evict_dropped(struct model_cache *cache, struct db *db);

/* Accepts NULL. */
void live_model_release(struct live_model *live);

#endif
