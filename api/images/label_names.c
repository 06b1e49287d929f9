#include "api/images/label_names.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/formats/rows.h"
#include "api/input.h"
#include "core/regions/regions.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

enum {
    DECIMAL_BYTES = sizeof "-2147483648"
};

struct reader {
    struct label_names *list;
    struct arena *arena;
    struct error *error;
    bool begun; /* a header can no longer come */
    size_t label_column;
    size_t name_column;
};

static bool is_number(const char *text)
{
    char *end = NULL;
    (void)strtod(text, &end);
    return end != text && *end == '\0' && isdigit((unsigned char)end[-1]);
}

static enum status add_name(struct reader *reader, const char *label_text, const char *name)
{
    struct error *error = reader->error;
    double label = is_number(label_text) ? strtod(label_text, NULL) : NAN;
    if (!(label >= 0 && label <= MAX_LABEL && label == floor(label))) {
        return fail(error, STATUS_MALFORMED, "invalid_label",
                    "expected a label's whole number and its name, such as '37 Hippocampus_L'");
    }
    if (strlen(name) > MAX_REGION_NAME_BYTES) {
        return fail(error, STATUS_TOO_LARGE, "invalid_name",
                    "a region's name may have at most %d bytes", MAX_REGION_NAME_BYTES);
    }
    if (label == 0) {
        return STATUS_OK;
    }
    enum status status = input_check_name(name, "a region's name", error);
    if (status != STATUS_OK) {
        return status;
    }
    char decimal[DECIMAL_BYTES];
    (void)snprintf(decimal, sizeof decimal, "%" PRId32, (int32_t)label);
    if (names_find(&reader->list->labels, decimal) != NO_INDEX) {
        return fail(error, STATUS_INVALID, "duplicate_name", "label %s is named twice", decimal);
    }
    size_t index = names_add(&reader->list->labels, reader->arena, decimal);
    const char *copy = arena_text(reader->arena, name);
    if (reader->arena->failed) {
        return fail_memory(error);
    }
    reader->list->names[index] = copy;
    return STATUS_OK;
}

/* The column under the first of `titles` that the header has; or NO_INDEX. */
static size_t find_column(const struct row *header, const char *const *titles, size_t taken)
{
    for (; *titles != NULL; titles++) {
        for (size_t column = 0; column < header->count; column++) {
            if (column != taken && strcasecmp(header->cells[column].start, *titles) == 0) {
                return column;
            }
        }
    }
    return NO_INDEX;
}

static enum status read_titles(struct reader *reader, const struct row *header)
{
    static const char *const labels[] = {"index", "roi_value", "id", "value", "label", NULL};
    static const char *const names[] = {"name", "roi_name", "label_name", "region", "label", NULL};
    reader->label_column = find_column(header, labels, NO_INDEX);
    reader->name_column = find_column(header, names, reader->label_column);
    if (reader->label_column == NO_INDEX || reader->name_column == NO_INDEX) {
        return fail(reader->error, STATUS_MALFORMED, "invalid_header",
                    "the header needs the columns 'index' and 'name'");
    }
    return STATUS_OK;
}

static enum status read_row(void *context, const struct row *row)
{
    struct reader *reader = context;
    bool is_header = !reader->begun && !is_number(row->cells[0].start);
    reader->begun = true;
    if (is_header) {
        return read_titles(reader, row);
    }
    return add_name(reader,
                    reader->label_column < row->count ? row->cells[reader->label_column].start : "",
                    reader->name_column < row->count ? row->cells[reader->name_column].start : "");
}

/* A label and a name, then perhaps numbers (a code or a colour) and a comment. */
static enum status read_words(struct reader *reader, char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *label = line + strspn(line, BLANKS);
    if (*label == '\0') {
        return STATUS_OK;
    }
    char *label_end = label + strcspn(label, BLANKS);
    char *name = label_end + strspn(label_end, BLANKS);
    char *name_end = name;
    *label_end = '\0';
    for (char *word = name; *word != '\0'; word += strspn(word, BLANKS)) {
        size_t length = strcspn(word, BLANKS);
        bool is_numeric = strspn(word, "0123456789.") == length;
        if (is_numeric && word == name) {
            break;
        }
        word += length;
        name_end = is_numeric ? name_end : word;
    }
    *name_end = '\0';
    return add_name(reader, label, name);
}

static enum status read_lines(struct reader *reader, char *text)
{
    for (size_t line = 1; *text != '\0'; line++) {
        char *end = text + strcspn(text, LINE_ENDS);
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        enum status status = read_words(reader, text);
        if (status != STATUS_OK) {
            reader->error->row = line;
            return status;
        }
        text = next;
    }
    return STATUS_OK;
}

/* In a table, the first word ends at a comma, semicolon or tab. */
static bool is_table(const char *text)
{
    const char *word = text + strspn(text, BLANKS LINE_ENDS);
    const char *end = word + strcspn(word, ",;" BLANKS LINE_ENDS);
    end += strspn(end, " ");
    return *word != '#' && *end != '\0' && strchr(",;\t", *end) != NULL;
}

enum status label_names_parse(struct label_names *out, struct arena *arena, struct span text,
                              struct error *error)
{
    text = text_skip_mark(text);
    if (memchr(text.start, '\0', text.length) != NULL) {
        return fail(error, STATUS_MALFORMED, "invalid_encoding",
                    "this is not UTF-8 text with a label and its name on each line");
    }
    /* The shortest entry is a digit, a separator, a letter and a line ending. */
    *out = (struct label_names){.names = ARENA_NEW(arena, const char *, text.length / 4 + 1)};
    char *copy = ARENA_NEW(arena, char, text.length + 1);
    if (arena->failed) {
        return fail_memory(error);
    }
    memcpy(copy, text.start, text.length);
    struct reader reader = {.list = out, .arena = arena, .error = error, .name_column = 1};
    enum status status =
        is_table(copy) ? rows_read(text, 1, read_row, &reader, error) : read_lines(&reader, copy);
    if (status == STATUS_OK && out->labels.count == 0) {
        return fail(error, STATUS_INVALID, "no_names", "it names no region");
    }
    return status;
}

enum status label_names_read(struct label_names *out, struct arena *arena, const char *path,
                             struct error *error)
{
    char *bytes = arena_reserve(arena, MAX_LABEL_NAMES_BYTES + 1, 1);
    if (bytes == NULL) {
        return fail_memory(error);
    }
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return fail(error, STATUS_FAILED, "unreadable_file", "%s", strerror(errno));
    }
    size_t size = fread(bytes, 1, MAX_LABEL_NAMES_BYTES + 1, file);
    int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (cause != 0) {
        return fail(error, STATUS_FAILED, "unreadable_file", "%s", strerror(cause));
    }
    if (size > MAX_LABEL_NAMES_BYTES) {
        return fail(error, STATUS_TOO_LARGE, "too_many_names",
                    "a list of names may have at most %d bytes", MAX_LABEL_NAMES_BYTES);
    }
    return label_names_parse(out, arena, (struct span){bytes, size}, error);
}

const char *label_names_find(const struct label_names *list, int32_t label)
{
    char decimal[DECIMAL_BYTES];
    (void)snprintf(decimal, sizeof decimal, "%" PRId32, label);
    size_t index = names_find(&list->labels, decimal);
    return index == NO_INDEX ? NULL : list->names[index];
}
