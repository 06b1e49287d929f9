/* The patterns other than the complete one. Each is a function of the stored model alone, so one
 * that is dropped, or lost in a restart, comes back with the same numbers. */
#include <string.h>

#include "core/model/parts.h"

enum {
    INHERITED_PATTERNS = 2 /* each makes a refit about half as long again */
};

struct pattern_cache *cache_new(struct arena *arena)
{
    struct pattern_cache *cache = ARENA_NEW(arena, struct pattern_cache, 1);
    if (cache != NULL) {
        pthread_mutex_init(&cache->fitting, NULL);
        pthread_mutex_init(&cache->lock, NULL);
    }
    return cache;
}

void cache_free(struct pattern_cache *cache)
{
    if (cache == NULL) {
        return;
    }
    for (size_t i = 0; i < MAX_CACHED_PATTERNS; i++) {
        pattern_free(cache->recent[i]);
    }
    pthread_mutex_destroy(&cache->fitting);
    pthread_mutex_destroy(&cache->lock);
}

/* Under the lock: moves the first `place` entries back, and puts `pattern` in front for one user.
 */
static void promote(struct pattern_cache *cache, size_t place, struct pattern *pattern)
{
    for (; place > 0; place--) {
        cache->recent[place] = cache->recent[place - 1];
    }
    cache->recent[0] = pattern;
    pattern->users++;
}

bool features_equal(const struct outline *first, const struct outline *second)
{
    return first->feature_count == second->feature_count &&
           memcmp(first->features, second->features, first->feature_count * sizeof(size_t)) == 0;
}

bool outlines_equal(const struct outline *first, const struct outline *second)
{
    return first->unknown == second->unknown && features_equal(first, second);
}

struct pattern *cache_find(const struct model *model, const struct outline *outline)
{
    if (outlines_equal(&model->complete->outline, outline)) {
        return model->complete;
    }
    struct pattern_cache *cache = model->cache;
    struct pattern *found = NULL;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < MAX_CACHED_PATTERNS && found == NULL; i++) {
        struct pattern *pattern = cache->recent[i];
        if (pattern != NULL && outlines_equal(&pattern->outline, outline)) {
            promote(cache, i, pattern);
            found = pattern;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* The cache itself counts as a user. */
static void insert(const struct model *model, struct pattern *pattern)
{
    struct pattern_cache *cache = model->cache;
    pthread_mutex_lock(&cache->lock);
    struct pattern *oldest = cache->recent[MAX_CACHED_PATTERNS - 1];
    pattern->users = 1;
    promote(cache, MAX_CACHED_PATTERNS - 1, pattern);
    pthread_mutex_unlock(&cache->lock);
    cache_release(model, oldest);
}

static enum status acquire(struct pattern **out, const struct model *model,
                           const struct outline *outline, struct crew *crew, struct error *error)
{
    enum status status = STATUS_OK;
    *out = cache_find(model, outline);
    if (*out != NULL) {
        return status;
    }
    pthread_mutex_lock(&model->cache->fitting);
    *out = cache_find(model, outline);
    if (*out == NULL) {
        status = pattern_fit(out, NULL, model, outline, crew, error);
        if (status == STATUS_OK) {
            insert(model, *out);
        }
    }
    pthread_mutex_unlock(&model->cache->fitting);
    return status;
}

enum status cache_acquire(struct pattern **out, const struct model *model,
                          const struct outline *outline, struct error *error)
{
    return acquire(out, model, outline, &(struct crew){.threads = model->threads}, error);
}

/* An outline of the one then means the same to the other. */
static bool read_alike(const struct model *first, const struct model *second)
{
    const struct names *features = &first->dataset.features;
    bool alike = features->count == second->dataset.features.count &&
                 first->dataset.confounded == second->dataset.confounded;
    for (size_t i = 0; alike && i < features->count; i++) {
        alike = strcmp(features->items[i], second->dataset.features.items[i]) == 0;
    }
    return alike;
}

void model_inherit_patterns(const struct model *model, const struct model *predecessor,
                            const struct fit_options *options)
{
    struct pattern *recent[INHERITED_PATTERNS];
    size_t count = 0;
    pthread_mutex_lock(&predecessor->cache->lock);
    for (; count < INHERITED_PATTERNS && predecessor->cache->recent[count] != NULL; count++) {
        recent[count] = predecessor->cache->recent[count];
        recent[count]->users++;
    }
    pthread_mutex_unlock(&predecessor->cache->lock);
    struct crew crew = {.threads = model->threads,
                        .progress = options->progress,
                        .context = options->context,
                        .done = 1.0};
    bool wanted = read_alike(model, predecessor);
    while (count > 0) {
        struct pattern *old = recent[--count];
        struct outline outline = old->outline;
        outline.unknown &= model->relied_on;
        struct pattern *fitted = NULL;
        struct error error;
        wanted = wanted && acquire(&fitted, model, &outline, &crew, &error) == STATUS_OK;
        cache_release(model, fitted);
        cache_release(predecessor, old);
    }
}

void cache_release(const struct model *model, struct pattern *pattern)
{
    if (pattern == NULL || pattern == model->complete) {
        return;
    }
    pthread_mutex_lock(&model->cache->lock);
    pattern->users--;
    bool unused = pattern->users == 0;
    pthread_mutex_unlock(&model->cache->lock);
    if (unused) {
        pattern_free(pattern);
    }
}
