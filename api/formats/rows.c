#include "api/formats/rows.h"

#include <csv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "core/arena.h"

struct splitter {
    row_handler *handle;
    void *context;
    struct error *error;
    enum status status;
    struct arena arena; /* of the current row */
    struct span *cells;
    struct row row;
    bool blank;
    bool row_ended;
};

static const char delimiters[] = "\t;,";

enum {
    DELIMITER_COUNT = sizeof delimiters - 1
};

/* Counts each delimiter in the first row that has any, and takes that row off `text`. */
static void count_delimiters(size_t counts[DELIMITER_COUNT], struct span *text)
{
    bool quoted = false;
    bool found = false;
    for (; text->length > 0; text->start++, text->length--) {
        char letter = text->start[0];
        quoted ^= letter == '"';
        const char *delimiter = quoted ? NULL : memchr(delimiters, letter, DELIMITER_COUNT);
        if (delimiter != NULL) {
            counts[delimiter - delimiters]++;
            found = true;
        } else if (found && !quoted && (letter == '\n' || letter == '\r')) {
            return;
        }
    }
}

/* Headers such as "Hippocampus, left" are not quoted between semicolons or tabs, so the commonest
 * delimiter is only the fallback. */
static char find_delimiter(struct span text)
{
    size_t first[DELIMITER_COUNT] = {0};
    size_t second[DELIMITER_COUNT] = {0};
    count_delimiters(first, &text);
    count_delimiters(second, &text);
    size_t commonest = 0;
    for (size_t d = 0; d < DELIMITER_COUNT; d++) {
        if (first[d] > 0 && first[d] == second[d]) {
            return delimiters[d];
        }
        commonest = first[d] >= first[commonest] ? d : commonest;
    }
    return delimiters[commonest];
}

static enum status keep_cell(struct splitter *splitter, const char *bytes, size_t size)
{
    if (splitter->row.count == MAX_COLUMNS) {
        return fail(splitter->error, STATUS_TOO_LARGE, "too_many_columns", "at most %d columns",
                    MAX_COLUMNS);
    }
    struct span cell = text_trim((struct span){size > 0 ? bytes : "", size});
    char *copy = arena_reserve(&splitter->arena, cell.length + 1, 1);
    if (copy == NULL) {
        return fail_memory(splitter->error);
    }
    memcpy(copy, cell.start, cell.length);
    copy[cell.length] = '\0';
    splitter->cells[splitter->row.count++] = (struct span){copy, cell.length};
    splitter->blank = splitter->blank && cell.length == 0;
    return STATUS_OK;
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct splitter *splitter = context;
    if (splitter->status == STATUS_OK) {
        splitter->status = keep_cell(splitter, bytes, size);
    }
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    struct splitter *splitter = context;
    if (splitter->status == STATUS_OK && !splitter->blank) {
        splitter->status = splitter->handle(splitter->context, &splitter->row);
    }
    arena_free(&splitter->arena);
    splitter->row.count = 0;
    splitter->blank = true;
    splitter->row_ended = true;
}

static enum status parser_failure(struct csv_parser *parser, struct error *error)
{
    if (csv_error(parser) != CSV_EPARSE) {
        return fail_memory(error);
    }
    return fail(error, STATUS_MALFORMED, "malformed_table",
                "a quotation mark is unclosed, or inside a cell without being doubled");
}

/* libcsv counts no lines, so it is fed one at a time. */
static enum status split(struct splitter *splitter, struct csv_parser *parser, struct span text)
{
    double size = (double)text.length;
    for (size_t number = splitter->row.line; splitter->status == STATUS_OK && text.length > 0;
         number++) {
        if (splitter->row_ended) {
            splitter->row.line = number;
        }
        splitter->row_ended = false;
        struct span line = text_take_line(&text);
        splitter->row.done = 1 - (double)text.length / size;
        if (u8_check((const uint8_t *)line.start, line.length) != NULL ||
            memchr(line.start, '\0', line.length) != NULL) {
            return fail(
                splitter->error, STATUS_MALFORMED, "invalid_encoding",
                "this is not UTF-8 text; save the table as \"CSV UTF-8\", or name its charset");
        }
        if (csv_parse(parser, line.start, line.length, on_cell, on_row, splitter) != line.length) {
            return parser_failure(parser, splitter->error);
        }
    }
    if (splitter->status == STATUS_OK && csv_fini(parser, on_cell, on_row, splitter) != 0) {
        return parser_failure(parser, splitter->error);
    }
    return splitter->status;
}

enum status rows_read(struct span text, size_t first_line, row_handler *handle, void *context,
                      struct error *error)
{
    struct span *cells = malloc(MAX_COLUMNS * sizeof *cells);
    struct csv_parser parser;
    if (cells == NULL || csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL) != 0) {
        free(cells);
        return fail_memory(error);
    }
    struct splitter splitter = {
        .handle = handle,
        .context = context,
        .error = error,
        .cells = cells,
        .row = {.cells = cells, .line = first_line, .delimiter = find_delimiter(text)},
        .blank = true,
        .row_ended = true,
    };
    csv_set_delim(&parser, (unsigned char)splitter.row.delimiter);
    csv_set_blk_size(&parser, BUFSIZ);
    enum status status = split(&splitter, &parser, text);
    if (status != STATUS_OK && error->row == 0) {
        error->row = splitter.row.line;
    }
    csv_free(&parser);
    arena_free(&splitter.arena);
    free(cells);
    return status;
}
