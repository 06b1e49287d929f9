#include "api/render.h"

#include <math.h>
#include <string.h>

#include "api/build.h"
#include "api/fields.h"
#include "api/json_scratch.h"

const char *json_to_text(struct arena *arena, json_t *json)
{
    char *dumped = json_dumps(json, RENDER_FLAGS);
    const char *text = arena_text(arena, dumped);
    json_scratch_free(dumped);
    json_decref(json);
    return text;
}

json_t *render_names(const struct names *names)
{
    json_t *array = json_array();
    for (size_t i = 0; i < names->count; i++) {
        build_append(&array, json_string(names->items[i]));
    }
    return array;
}

static json_t *render_scores(const struct table *table, const struct visit *visit)
{
    json_t *scores = json_object();
    for (size_t i = 0; i < table->scores.count; i++) {
        double value = cells_get(&visit->scores, i);
        if (!isnan(value)) {
            build_set(&scores, table->scores.items[i], json_real(value));
        }
    }
    return scores;
}

static json_t *render_features(const struct table *table, const struct visit *visit)
{
    json_t *features = json_object();
    for (size_t i = 0; i < table->features.count; i++) {
        double value = cells_get(&visit->features, i);
        if (isnan(value)) {
            continue;
        }
        const char *name = table->features.items[i];
        size_t length = strcspn(name, ":");
        json_t *modality = json_object_getn(features, name, length);
        if (modality == NULL && json_object_setn_new(features, name, length, json_object()) == 0) {
            modality = json_object_getn(features, name, length);
        }
        if (json_object_set_new(modality, name + length + 1, json_real(value)) != 0) {
            json_decref(features);
            return NULL;
        }
    }
    return features;
}

static json_t *render_sources(const struct visit *visit)
{
    json_t *sources = json_object();
    for (size_t i = 0; i < visit->source_count; i++) {
        json_t *parts = json_object();
        for (size_t part = 0; part < SOURCE_PARTS; part++) {
            const char *text = *source_part(&visit->sources[i], part);
            if (text != NULL) {
                build_set(&parts, source_part_names[part], json_string(text));
            }
        }
        build_set(&sources, visit->sources[i].modality, parts);
    }
    return sources;
}

static void set_unless_empty(json_t **subject, enum field field, json_t *value)
{
    if (json_is_null(value) || (json_is_object(value) && json_object_size(value) == 0)) {
        json_decref(value);
    } else {
        build_set(subject, field_names[field], value);
    }
}

json_t *render_visit(const struct table *table, size_t row)
{
    const struct visit *visit = &table->visits[row];
    json_t *subject = json_object();
    for (enum field field = 0; field < PLAIN_FIELDS; field++) {
        set_unless_empty(&subject, field,
                         field_is_number(field) ? build_number(field_number(visit, field))
                                                : build_text(field_text(visit, field)));
    }
    set_unless_empty(&subject, FIELD_SCORES, render_scores(table, visit));
    set_unless_empty(&subject, FIELD_FEATURES, render_features(table, visit));
    set_unless_empty(&subject, FIELD_SOURCES, render_sources(visit));
    return subject;
}
