#include "api/formats/readers.h"

#include <stdio.h>
#include <string.h>

#include "api/problem.h"

typedef enum status read_member(struct validator *validator, const char *modality, const char *key,
                                json_t *value);

static enum status wrong_type(struct validator *validator, const char *wanted)
{
    return fail(validator->error, STATUS_INVALID, "wrong_type", "expected %s", wanted);
}

static enum status wrong_number(struct validator *validator)
{
    return wrong_type(validator, "a number without quotes, or null");
}

static struct span string_span(json_t *string)
{
    return (struct span){json_string_value(string), json_string_length(string)};
}

static enum status read_members(struct validator *validator, const char *modality, json_t *object,
                                read_member *read, const char *wanted)
{
    if (!json_is_object(object)) {
        return json_is_null(object) ? STATUS_OK : wrong_type(validator, wanted);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        enum status status = read(validator, modality, key, value);
        if (status != STATUS_OK) {
            error_at_key(validator->error, key);
            return status;
        }
    }
    return STATUS_OK;
}

static enum status read_feature(struct validator *validator, const char *modality, const char *key,
                                json_t *value)
{
    size_t index = 0;
    enum status status = validator_feature_index(&index, validator, modality, text_span(key));
    if (status != STATUS_OK || json_is_null(value)) {
        return status;
    }
    if (!json_is_number(value)) {
        return wrong_number(validator);
    }
    return validator_feature(validator, index, json_number_value(value));
}

static enum status read_modality(struct validator *validator, const char *modality, const char *key,
                                 json_t *value)
{
    enum status status = validator_modality(&modality, validator, text_span(key));
    if (status != STATUS_OK) {
        return status;
    }
    return read_members(validator, modality, value, read_feature,
                        "a modality's features by name, as in {\"mri\": {\"Hippocampus_L\": 3.9}}");
}

static enum status read_score(struct validator *validator, const char *modality, const char *key,
                              json_t *value)
{
    (void)modality;
    size_t index = 0;
    enum status status = validator_score_index(&index, validator, text_span(key));
    if (status != STATUS_OK || json_is_null(value)) {
        return status;
    }
    if (!json_is_number(value)) {
        return wrong_number(validator);
    }
    return validator_score(validator, index, json_number_value(value));
}

static enum status read_source_part(struct validator *validator, const char *modality,
                                    const char *key, json_t *value)
{
    if (!json_is_string(value) && !json_is_null(value)) {
        return wrong_type(validator, "a string, or null");
    }
    return validator_source_part(validator, modality, text_span(key),
                                 json_is_null(value) ? text_span("") : string_span(value));
}

static enum status read_source(struct validator *validator, const char *modality, const char *key,
                               json_t *value)
{
    enum status status = validator_modality(&modality, validator, text_span(key));
    if (status != STATUS_OK) {
        return status;
    }
    return read_members(validator, modality, value, read_source_part,
                        "a modality's source, as in {\"mri\": {\"tool\": \"FreeSurfer\"}}");
}

static enum status read_plain_field(struct validator *validator, enum field field, json_t *value)
{
    if (json_is_null(value)) {
        return STATUS_OK;
    }
    if (field_is_number(field)) {
        return json_is_number(value)
                   ? validator_covariate(validator, field, json_number_value(value))
                   : wrong_number(validator);
    }
    if (field == FIELD_EXCLUDED) {
        const char *word = json_is_true(value) ? "true" : "false";
        return json_is_boolean(value) ? validator_text(validator, field, text_span(word))
                                      : wrong_type(validator, "true, false or null");
    }
    /* Visits and sites are often numbered. An id is not taken so: it may have lost its zeros. */
    if (json_is_integer(value) && (field == FIELD_VISIT || field == FIELD_SITE)) {
        char text[24];
        (void)snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return validator_text(validator, field, text_span(text));
    }
    return json_is_string(value) ? validator_text(validator, field, string_span(value))
                                 : wrong_type(validator, "a string, or null");
}

static enum status read_field(struct validator *validator, enum field field, json_t *value)
{
    switch (field) {
    case FIELD_MMSE:
    case FIELD_ADAS_COG:
        return read_score(validator, NULL, field_names[field], value);
    case FIELD_SCORES:
        return read_members(validator, NULL, value, read_score, "an object of scores by name");
    case FIELD_FEATURES:
        return read_members(validator, NULL, value, read_modality, "an object of modalities");
    case FIELD_SOURCES:
        return read_members(validator, NULL, value, read_source, "an object of modalities");
    default:
        return read_plain_field(validator, field, value);
    }
}

/* A bit for each field that the subject has. */
static unsigned find_fields(json_t *subject)
{
    unsigned present = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (subject, key, value) {
        present |= 1U << field_find(key);
    }
    return present;
}

static enum status read_subject(struct validator *validator, json_t *subject, size_t position)
{
    if (!json_is_object(subject)) {
        return wrong_type(validator, "a subject, which is an object");
    }
    enum status status = validator_begin_visit(validator, position);
    if (status != STATUS_OK) {
        return status;
    }
    unsigned present = find_fields(subject);
    unsigned done = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (subject, key, value) {
        enum field field = field_find(key);
        if (field == FIELD_NONE) {
            status = validator_skip_unknown(validator, key, present);
        } else if (!validator_reads(validator, field)) {
            validator_skip(validator, key);
        } else if ((done & (1U << field)) != 0) {
            status = validator_given_twice(validator, field_names[field]);
        } else {
            status = read_field(validator, field, value);
        }
        done |= 1U << field;
        if (status != STATUS_OK) {
            error_at_key(validator->error, key);
            return status;
        }
    }
    return STATUS_OK;
}

enum status json_reader_read(struct validator *validator, json_t *subjects)
{
    bool is_batch = json_is_array(subjects);
    validator->input->is_batch = is_batch;
    size_t count = is_batch ? json_array_size(subjects) : 1;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        size_t first = validator->input->table.count;
        status = read_subject(validator, is_batch ? json_array_get(subjects, i) : subjects, i);
        if (status == STATUS_OK) {
            status = validator_end_visit(validator);
        } else if (is_batch) {
            error_at_item(validator->error, i);
        }
        if (status != STATUS_OK && validator_note(validator, 0, NULL)) {
            validator_drop_visits(validator, first);
            status = STATUS_OK;
        }
        if (status == STATUS_OK &&
            count * validator->input->table.features.count > MAX_JSON_CELLS) {
            return fail(validator->error, STATUS_TOO_LARGE, "too_many_cells",
                        "a JSON array has at most %d cells (visits times distinct features); send "
                        "it in parts, or as a table",
                        MAX_JSON_CELLS);
        }
    }
    return status;
}
