#include "api/formats/table_writer.h"

#include <string.h>

#include "api/build.h"
#include "api/fields.h"
#include "api/formats/columns.h"
#include "api/input.h"

struct writer {
    FILE *stream;
    const struct table *table;
    enum audience audience;
    const char *modalities[MAX_MODALITIES]; /* that some visit has a source for */
    size_t modality_count;
    bool has_excluded;
    struct names answers; /* the columns after PREDICTED_PREFIX */
    json_t *rows;         /* an object of answers for each visit */
};

static void survey(struct writer *writer)
{
    for (size_t row = 0; row < writer->table->count; row++) {
        const struct visit *visit = &writer->table->visits[row];
        writer->has_excluded |= visit->inclusion == INCLUSION_EXCLUDED;
        for (size_t i = 0; i < visit->source_count; i++) {
            size_t m = 0;
            while (m < writer->modality_count &&
                   strcmp(writer->modalities[m], visit->sources[i].modality) != 0) {
                m++;
            }
            if (m == writer->modality_count && m < MAX_MODALITIES) {
                writer->modalities[writer->modality_count++] = visit->sources[i].modality;
            }
        }
    }
}

static void write_heading(const struct writer *writer, const char *prefix, const char *name)
{
    char header[MAX_HEADER_BYTES + 1];
    (void)snprintf(header, sizeof header, "%s%s", prefix, name);
    (void)fputc(',', writer->stream);
    cells_write_text(writer->stream, header, writer->audience);
}

static void write_header(const struct writer *writer)
{
    const struct table *table = writer->table;
    (void)fputs(field_names[FIELD_SUBJECT_ID], writer->stream);
    for (enum field field = FIELD_VISIT; field < PLAIN_FIELDS; field++) {
        write_heading(writer, "", field_names[field]);
    }
    if (writer->has_excluded) {
        write_heading(writer, "", field_names[FIELD_EXCLUDED]);
    }
    for (size_t i = 0; i < writer->answers.count; i++) {
        write_heading(writer, PREDICTED_PREFIX, writer->answers.items[i]);
    }
    for (size_t i = 0; i < table->scores.count; i++) {
        const char *name = table->scores.items[i];
        write_heading(writer, field_is_scale(field_find(name)) ? "" : "score:", name);
    }
    for (size_t i = 0; i < table->features.count; i++) {
        write_heading(writer, "", table->features.items[i]);
    }
    for (size_t m = 0; m < writer->modality_count; m++) {
        write_heading(writer, "source:", writer->modalities[m]);
    }
    (void)fputc('\n', writer->stream);
}

static void write_cells(FILE *stream, const struct cells *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        (void)fputc(',', stream);
        cells_write_number(stream, cells_get(cells, i));
    }
}

static void write_source(const struct writer *writer, struct source source)
{
    char text[SOURCE_PARTS * 3 * MAX_NAME_BYTES];
    char *end = text;
    for (size_t part = 0; part < SOURCE_PARTS; part++) {
        const char *value = *source_part(&source, part);
        if (value != NULL) {
            end += sprintf(end, "%s%s=", end == text ? "" : "; ", source_part_names[part]);
        }
        for (size_t i = 0; value != NULL && value[i] != '\0' && i < MAX_NAME_BYTES; i++) {
            if (strchr(";=\\", value[i]) != NULL) {
                *end++ = '\\';
            }
            *end++ = value[i];
        }
    }
    *end = '\0';
    cells_write_text(writer->stream, text, writer->audience);
}

static void write_row(const struct writer *writer, size_t row)
{
    FILE *stream = writer->stream;
    const struct visit *visit = &writer->table->visits[row];
    for (enum field field = 0; field < PLAIN_FIELDS; field++) {
        (void)fputs(field == 0 ? "" : ",", stream);
        cells_write_text(stream, field_text(visit, field),
                         field == FIELD_DATE ? FOR_PROGRAMS : writer->audience);
        cells_write_number(stream, field_number(visit, field));
    }
    if (writer->has_excluded) {
        (void)fputs(visit->inclusion == INCLUSION_EXCLUDED ? ",true" : ",false", stream);
    }
    for (size_t i = 0; i < writer->answers.count; i++) {
        json_t *value =
            json_object_get(json_array_get(writer->rows, row), writer->answers.items[i]);
        (void)fputc(',', stream);
        cells_write_text(stream, json_string_value(value), writer->audience);
        cells_write_number(stream, json_is_number(value) ? json_number_value(value) : NAN);
    }
    write_cells(stream, &visit->scores, writer->table->scores.count);
    write_cells(stream, &visit->features, writer->table->features.count);
    for (size_t m = 0; m < writer->modality_count; m++) {
        (void)fputc(',', stream);
        for (size_t i = 0; i < visit->source_count; i++) {
            if (strcmp(visit->sources[i].modality, writer->modalities[m]) == 0) {
                write_source(writer, visit->sources[i]);
            }
        }
    }
    (void)fputc('\n', stream);
}

static void write_all(struct writer *writer)
{
    survey(writer);
    write_header(writer);
    for (size_t row = 0; row < writer->table->count && !ferror(writer->stream); row++) {
        write_row(writer, row);
    }
}

void table_write(FILE *stream, const struct table *table, enum audience audience)
{
    write_all(&(struct writer){.stream = stream, .table = table, .audience = audience});
}

/* The items of an array, or the `key` of each, with semicolons between. */
static json_t *join_words(json_t *items, const char *key)
{
    json_t *text = json_string("");
    for (size_t i = 0; text != NULL && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        json_t *longer =
            json_sprintf("%s%s%s", json_string_value(text), i == 0 ? "" : "; ",
                         json_string_value(key == NULL ? item : json_object_get(item, key)));
        json_decref(text);
        text = longer;
    }
    return text;
}

/* Adds a column named "NAME:PART" to `row`, unless the reply has no such value. */
static void add_answer(json_t **row, const char *name, const char *part, json_t *value)
{
    char key[MAX_HEADER_BYTES + 1];
    (void)snprintf(key, sizeof key, "%s:%s", name, part);
    if (value != NULL) {
        build_set(row, key, json_incref(value));
    }
}

static json_t *flatten(json_t *reply)
{
    static const char *const plain[] = {"id", "created_at", "status", "engine", "diagnosis"};
    static const char *const parts[] = {"estimate", "low", "high"};
    json_t *row = json_object();
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        build_set(&row, plain[i], build_text(json_string_value(json_object_get(reply, plain[i]))));
    }
    add_answer(&row, "model", "version",
               json_object_get(json_object_get(reply, "model"), "version"));
    build_set(&row, "plausible", join_words(json_object_get(reply, "plausible"), NULL));
    build_set(&row, "warnings", join_words(json_object_get(reply, "warnings"), "code"));
    const char *name = NULL;
    json_t *value = NULL;
    json_t *probabilities = json_object_get(reply, "probabilities");
    json_object_foreach (probabilities, name, value) {
        add_answer(&row, "probability", name, value);
    }
    json_t *scores = json_object_get(reply, "scores");
    json_object_foreach (scores, name, value) {
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
            add_answer(&row, name, parts[i], json_object_get(value, parts[i]));
        }
        add_answer(&row, name, "scale", json_object_get(json_object_get(value, "scale"), "name"));
    }
    return row;
}

bool table_write_predictions(FILE *stream, const struct table *table, json_t *replies)
{
    struct arena arena = {0};
    struct writer writer = {
        .stream = stream, .table = table, .audience = FOR_SPREADSHEETS, .rows = json_array()};
    for (size_t i = 0; i < json_array_size(replies); i++) {
        json_t *row = flatten(json_array_get(replies, i));
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach (row, name, value) {
            names_add(&writer.answers, &arena, name);
        }
        build_append(&writer.rows, row);
    }
    bool complete = writer.rows != NULL && !arena.failed;
    if (complete) {
        write_all(&writer);
    }
    json_decref(writer.rows);
    arena_free(&arena);
    return complete;
}
