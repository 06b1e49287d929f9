/* Delimited text as rows of cells, whatever the columns mean. */
#ifndef API_FORMATS_ROWS_H
#define API_FORMATS_ROWS_H

#include "api/text.h"
#include "core/status.h"

enum {
    MAX_COLUMNS = 16384 /* as in a spreadsheet */
};

/* Cells are trimmed, terminated and valid UTF-8, and last until the handler returns. */
struct row {
    const struct span *cells;
    size_t count;
    size_t line; /* on which the row begins, from 1 */
    char delimiter;
    double done; /* the share of the text that has been read */
};

typedef enum status row_handler(void *context, const struct row *row);

/* Hands over each row that is not blank, until a handler fails. The delimiter is the first of
 * tab, semicolon and comma that the first two rows have equally often, or else the first row's
 * commonest. A failure gets its row here, if it has none. */
MUST_USE enum status rows_read(struct span text, size_t first_line, row_handler *handle,
                               void *context, struct error *error);

#endif
