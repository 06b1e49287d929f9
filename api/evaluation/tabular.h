/* A table of text in aligned columns. A zeroed struct is empty. */
#ifndef API_EVALUATION_TABULAR_H
#define API_EVALUATION_TABULAR_H

#include <stdio.h>

#include "core/arena.h"

enum {
    MAX_TABULAR_COLUMNS = 40
};

struct tabular {
    struct arena arena;
    struct tabular_cell *first;
    struct tabular_cell *last;
    size_t column;
    int widths[MAX_TABULAR_COLUMNS];
    bool failed; /* memory ran out, in this table or an earlier one */
};

void tabular_cell(struct tabular *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tabular_end_row(struct tabular *table);

/* Writes the table after a blank line, and empties it. The first `labels` columns are
 * aligned left, and the others right. A column that is empty throughout takes no room. */
void tabular_write(struct tabular *table, FILE *stream, size_t labels);

#endif
