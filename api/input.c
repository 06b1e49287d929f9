#include "api/input.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "api/formats/import.h"
#include "api/problem.h"

/* Jansson's own text quotes the input, which may be a patient's. */
static const char *describe_syntax(const json_error_t *problem)
{
    switch (json_error_code(problem)) {
    case json_error_duplicate_key:
        return "a key comes twice in one object";
    case json_error_invalid_utf8:
        return "the text is not UTF-8";
    case json_error_numeric_overflow:
        return "a number is too large";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "a string holds a control character";
    case json_error_premature_end_of_input:
        return "the JSON ends too soon";
    case json_error_stack_overflow:
        return "the JSON is nested too deeply";
    case json_error_end_of_input_expected:
        return "more follows the first JSON value; put several subjects in an array";
    default:
        break;
    }
    static const char *const not_numbers[] = {"'NaN'", "'nan'", "'Infinity'", "'-'"};
    for (size_t i = 0; i < sizeof not_numbers / sizeof *not_numbers; i++) {
        if (strstr(problem->text, not_numbers[i]) != NULL) {
            return "JSON has no NaN or Infinity; send null for a missing value";
        }
    }
    return "this is not a valid JSON object or array";
}

enum status input_parse_json(json_t **out, const char *bytes, size_t size, struct error *error)
{
    struct span text = text_skip_mark((struct span){size > 0 ? bytes : "", size});
    json_error_t problem = {0};
    *out = json_loadb(text.start, text.length, JSON_REJECT_DUPLICATES, &problem);
    if (*out != NULL) {
        return STATUS_OK;
    }
    if (json_error_code(&problem) == json_error_out_of_memory) {
        return fail_memory(error);
    }
    return fail(error, STATUS_MALFORMED, "malformed_json", "line %d, character %d: %s",
                problem.line, problem.column, describe_syntax(&problem));
}

enum status input_from_json(struct input *out, json_t *subjects, const struct input_rules *rules,
                            struct error *error)
{
    return import_one(out, &(struct import_file){.format = INPUT_JSON, .parsed = subjects}, rules,
                      error);
}

enum input_format input_format_of(const char *bytes, size_t size)
{
    struct span text = text_skip_mark((struct span){bytes, size});
    for (size_t i = 0; i < text.length; i++) {
        if (!isspace((unsigned char)text.start[i])) {
            return text.start[i] == '{' || text.start[i] == '[' ? INPUT_JSON : INPUT_TABLE;
        }
    }
    return INPUT_TABLE;
}

void input_free(struct input *input)
{
    table_free(&input->table);
    *input = (struct input){0};
}

static void place_in_table(struct error *error, enum place place, const char *name)
{
    const char *prefix = "";
    if (place == PLACE_SOURCE) {
        prefix = "source:";
    } else if (place == PLACE_SCORE && !field_is_scale(field_find(name))) {
        prefix = "score:";
    }
    (void)snprintf(error->column, sizeof error->column, "%s%s", prefix, name);
}

static void place_in_json(struct error *error, enum place place, const char *name)
{
    static const enum field parents[] = {[PLACE_FEATURE] = FIELD_FEATURES,
                                         [PLACE_SCORE] = FIELD_SCORES,
                                         [PLACE_SOURCE] = FIELD_SOURCES};
    const char *colon = place == PLACE_FEATURE ? strchr(name, ':') : NULL;
    error_at_key(error, colon == NULL ? name : colon + 1);
    if (colon != NULL) {
        char modality[MAX_NAME_BYTES + 1];
        (void)snprintf(modality, sizeof modality, "%.*s", (int)(colon - name), name);
        error_at_key(error, modality);
    }
    if (place != PLACE_FIELD) {
        error_at_key(error, field_names[parents[place]]);
    }
}

void input_place(struct error *error, const struct input *input, size_t row, enum place place,
                 const char *name)
{
    size_t origin = input->table.visits[row].origin;
    error->pointer[0] = '\0';
    error->column[0] = '\0';
    if (input->format == INPUT_TABLE) {
        error->row = origin;
        if (place != PLACE_VISIT) {
            place_in_table(error, place, name);
        }
        return;
    }
    if (place != PLACE_VISIT) {
        place_in_json(error, place, name);
    }
    if (input->is_batch) {
        error_at_item(error, origin);
    }
}
