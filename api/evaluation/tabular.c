#include "api/evaluation/tabular.h"

#include <stdarg.h>
#include <stdint.h>
#include <uniwidth.h>

struct tabular_cell {
    struct tabular_cell *next;
    size_t column;
    int width;
    const char *text;
};

void tabular_cell(struct tabular *table, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct tabular_cell *cell = ARENA_NEW(&table->arena, struct tabular_cell, 1);
    const char *copy = arena_text(&table->arena, text);
    if (table->arena.failed) {
        return;
    }
    *cell = (struct tabular_cell){.column = table->column++,
                                  .width = u8_strwidth((const uint8_t *)text, "UTF-8"),
                                  .text = copy};
    if (cell->width > table->widths[cell->column]) {
        table->widths[cell->column] = cell->width;
    }
    *(table->last == NULL ? &table->first : &table->last->next) = cell;
    table->last = cell;
}

void tabular_end_row(struct tabular *table)
{
    table->column = 0;
}

void tabular_write(struct tabular *table, FILE *stream, size_t labels)
{
    int owed = 0; /* spaces, written only if text follows them */
    for (const struct tabular_cell *cell = table->first; cell != NULL; cell = cell->next) {
        if (cell->column == 0) {
            (void)fputc('\n', stream);
            owed = 0;
        }
        int width = table->widths[cell->column];
        int after = cell->column < labels ? width - cell->width : 0;
        owed += (width > 0 ? 2 : 0) + width - cell->width - after;
        if (cell->width > 0) {
            (void)fprintf(stream, "%*s%s", owed, "", cell->text);
            owed = 0;
        }
        owed += after;
    }
    if (table->first != NULL) {
        (void)fputc('\n', stream);
    }
    bool failed = table->failed || table->arena.failed;
    arena_free(&table->arena);
    *table = (struct tabular){.failed = failed};
}
