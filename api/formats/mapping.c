#include "api/formats/mapping.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "api/embed.h"
#include "api/fields.h"
#include "api/formats/rows.h"
#include "api/problem.h"

extern const char embedded_dialects[];
EMBED(embedded_dialects, "api/formats/dialects.json");

enum {
    MAX_ENTRIES = 64, /* patterns, missing codes, or values of one field */
    MAX_JOIN_DAYS = 365
};

/* Written once, by load_dialects(). */
static struct {
    struct mapping items[MAX_DIALECTS];
    size_t count;
    json_t *give_aways;
} dialects;

static pthread_once_t loaded = PTHREAD_ONCE_INIT;

static bool index_rules(struct mapping *mapping)
{
    json_t *columns = json_object_get(mapping->json, "columns");
    mapping->rules = ARENA_NEW(&mapping->arena, json_t *, json_object_size(columns) + 1);
    mapping->patterns = ARENA_NEW(&mapping->arena, const char *, json_object_size(columns) + 1);
    const char *header = NULL;
    json_t *rule = NULL;
    json_object_foreach (columns, header, rule) {
        char key[MAX_HEADER_BYTES + 1];
        text_key(key, sizeof key, header);
        bool is_pattern = strchr(header, '*') != NULL;
        size_t index = is_pattern ? 0 : names_add(&mapping->keys, &mapping->arena, key);
        if (mapping->arena.failed) {
            return false;
        }
        if (is_pattern) {
            mapping->patterns[mapping->pattern_count++] = header;
        } else {
            mapping->rules[index] = rule;
        }
    }
    return !mapping->arena.failed;
}

static bool is_target(const char *header, json_t *rule)
{
    (void)header;
    const char *target = json_string_value(rule);
    if (target == NULL) {
        return json_is_null(rule);
    }
    return strchr(target, ':') != NULL || field_find(target) < FIELD_SCORES ||
           strcmp(target, TARGET_YEARS) == 0 || strcmp(target, TARGET_QUALITY) == 0;
}

static bool is_text(const char *key, json_t *value)
{
    (void)key;
    return json_is_string(value) || json_is_null(value);
}

static bool is_source_part(const char *key, json_t *value)
{
    size_t part = 0;
    while (part < SOURCE_PARTS && strcmp(key, source_part_names[part]) != 0) {
        part++;
    }
    return part < SOURCE_PARTS && json_is_string(value);
}

/* Gives the first member that fails the test, "" if it is no object or too large, or NULL. */
static const char *find_misfit(json_t *object, size_t limit, bool (*fits)(const char *, json_t *))
{
    if (!json_is_object(object) || json_object_size(object) > limit) {
        return "";
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        if (!fits(key, value)) {
            return key;
        }
    }
    return NULL;
}

/* No subject ids: a mapping is stored, and no erasure would find them there. */
static bool is_values(const char *name, json_t *values)
{
    enum field field = field_find(name);
    return field < FIELD_SCORES && field != FIELD_SUBJECT_ID &&
           strcmp(name, field_names[field]) == 0 && !field_is_number(field) &&
           !field_is_scale(field) && find_misfit(values, MAX_ENTRIES, is_text) == NULL;
}

static bool is_source(const char *modality, json_t *source)
{
    (void)modality;
    return find_misfit(source, SOURCE_PARTS, is_source_part) == NULL;
}

static bool is_codes(json_t *codes)
{
    bool valid = json_is_array(codes) && json_array_size(codes) <= MAX_ENTRIES;
    for (size_t i = 0; valid && i < json_array_size(codes); i++) {
        json_t *code = json_array_get(codes, i);
        valid = json_is_number(code) || json_is_string(code);
    }
    return valid;
}

static enum status check_member(const char *key, json_t *value, struct error *error)
{
    const char *misfit = "";
    const char *expected = "one of columns, values, missing, sources, date_order and join_days";
    if (strcmp(key, "columns") == 0) {
        misfit = find_misfit(value, MAX_COLUMNS, is_target);
        expected = "for each header a field such as \"diagnosis\", \"score:NAME\", "
                   "\"MODALITY:FEATURE\" or null";
    } else if (strcmp(key, "values") == 0) {
        misfit = find_misfit(value, FIELD_COUNT, is_values);
        expected = "for a text field other than subject_id at most 64 values, as in {\"sex\": "
                   "{\"1\": \"M\"}}";
    } else if (strcmp(key, "sources") == 0) {
        misfit = find_misfit(value, MAX_MODALITIES, is_source);
        expected = "for each modality a source, as in {\"pet\": {\"tracer\": \"FDG\"}}";
    } else if (strcmp(key, "missing") == 0) {
        misfit = is_codes(value) ? NULL : "";
        expected = "an array of at most 64 numbers or strings";
    } else if (strcmp(key, "date_order") == 0) {
        const char *order = json_is_string(value) ? json_string_value(value) : "";
        misfit = strcmp(order, "dmy") == 0 || strcmp(order, "mdy") == 0 ? NULL : "";
        expected = "\"dmy\" or \"mdy\"";
    } else if (strcmp(key, "join_days") == 0) {
        json_int_t days = json_is_integer(value) ? json_integer_value(value) : -1;
        misfit = days >= 0 && days <= MAX_JOIN_DAYS ? NULL : "";
        expected = "a whole number from 0 to 365";
    }
    if (misfit == NULL) {
        return STATUS_OK;
    }
    error_describe(error, STATUS_INVALID, "invalid_mapping", "the mapping needs %s", expected);
    if (misfit[0] != '\0') {
        error_at_key(error, misfit);
    }
    error_at_key(error, key);
    return STATUS_INVALID;
}

enum status mapping_read(struct mapping *out, json_t *json, struct error *error)
{
    *out = (struct mapping){.json = json_incref(json)};
    if (!json_is_object(json)) {
        return fail(error, STATUS_INVALID, "invalid_mapping", "a mapping is a JSON object");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value) {
        if (check_member(key, value, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
    }
    if (!index_rules(out)) {
        return fail_memory(error);
    }
    if (out->pattern_count > MAX_ENTRIES) {
        return fail(error, STATUS_INVALID, "invalid_mapping", "a mapping has at most %d patterns",
                    MAX_ENTRIES);
    }
    return STATUS_OK;
}

void mapping_free(struct mapping *mapping)
{
    json_decref(mapping->json);
    arena_free(&mapping->arena);
    *mapping = (struct mapping){0};
}

json_t *mapping_named(size_t *position, const struct mapping *mapping, const char *header)
{
    char key[MAX_HEADER_BYTES + 1];
    text_key(key, sizeof key, header);
    *position = names_find(&mapping->keys, key);
    json_t *exact = json_object_get(json_object_get(mapping->json, "columns"), header);
    return exact != NULL || *position == NO_INDEX ? exact : mapping->rules[*position];
}

json_t *mapping_fitted(struct captures *captures, const struct mapping *mapping, size_t index,
                       const char *header)
{
    const char *pattern = mapping->patterns[index];
    if (!pattern_match(captures, pattern, header)) {
        return NULL;
    }
    return json_object_get(json_object_get(mapping->json, "columns"), pattern);
}

bool mapping_is_missing(const struct mapping *mapping, struct span cell)
{
    json_t *codes = json_object_get(mapping->json, "missing");
    double number = 0;
    bool is_number = codes != NULL && text_number(&number, cell);
    for (size_t i = 0; i < json_array_size(codes); i++) {
        json_t *code = json_array_get(codes, i);
        if (json_is_string(code) ? strcasecmp(json_string_value(code), cell.start) == 0
                                 : is_number && json_number_value(code) == number) {
            return true;
        }
    }
    return false;
}

const char *mapping_value(const struct mapping *mapping, const char *field, const char *cell)
{
    json_t *values = json_object_get(json_object_get(mapping->json, "values"), field);
    const char *key = NULL;
    json_t *value = NULL;
    double number = 0;
    bool is_number = values != NULL && text_number(&number, text_span(cell));
    json_object_foreach (values, key, value) {
        double code = 0;
        if (strcasecmp(key, cell) == 0 ||
            (is_number && text_number(&code, text_span(key)) && code == number)) {
            return json_is_null(value) ? "" : json_string_value(value);
        }
    }
    return NULL;
}

int mapping_join_days(const struct mapping *mapping)
{
    json_t *days = mapping == NULL ? NULL : json_object_get(mapping->json, "join_days");
    return days == NULL ? DEFAULT_JOIN_DAYS : (int)json_integer_value(days);
}

char mapping_date_order(const struct mapping *mapping)
{
    json_t *order = mapping == NULL ? NULL : json_object_get(mapping->json, "date_order");
    return (order == NULL ? "" : json_string_value(order))[0];
}

static void load_dialects(void)
{
    json_t *file = json_loads(embedded_dialects, JSON_REJECT_DUPLICATES, NULL);
    json_t *list = json_object_get(file, "dialects");
    dialects.give_aways = json_incref(json_object_get(file, "give_aways"));
    for (size_t i = 0; i < json_array_size(list) && i < MAX_DIALECTS; i++) {
        json_t *dialect = json_array_get(list, i);
        for (size_t earlier = 0; earlier < i; earlier++) {
            json_t *other = json_array_get(list, earlier);
            if (json_equal(json_object_get(dialect, "like"), json_object_get(other, "name"))) {
                json_object_update_missing(dialect, other);
            }
        }
        dialects.items[dialects.count].json = json_incref(dialect);
        if (!index_rules(&dialects.items[dialects.count])) {
            break;
        }
        dialects.count++;
    }
    json_decref(file);
}

const struct mapping *mapping_dialects(size_t *count)
{
    pthread_once(&loaded, load_dialects);
    *count = dialects.count;
    return dialects.items;
}

bool mapping_gives_answer_away(const char *header)
{
    pthread_once(&loaded, load_dialects);
    char words[MAX_HEADER_BYTES + 1];
    (void)snprintf(words, sizeof words, "_%.*s_", MAX_HEADER_BYTES - 2, header);
    for (size_t i = 0; i < json_array_size(dialects.give_aways); i++) {
        struct captures captures;
        if (pattern_match(&captures, json_string_value(json_array_get(dialects.give_aways, i)),
                          words)) {
            return true;
        }
    }
    return false;
}
