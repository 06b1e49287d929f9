/* Whether the points or commas in a table's numbers mark decimals. One table has one decimal mark,
 * and no thousands separator; but 1,234 alone does not say which it holds. */
#ifndef API_FORMATS_MARKS_H
#define API_FORMATS_MARKS_H

#include "api/formats/rows.h"

/* What one column has held so far. Start it zeroed. */
struct column_marks {
    bool has_hundreds; /* a whole number such as 950 */
    size_t small_line; /* of the first number such as 8,336, or 0 */
};

/* Start it zeroed. */
struct marks {
    char mark;       /* of the first number that had one */
    bool is_decimal; /* some number, such as 0,234 or 1,23, proves it */
    bool is_doubted; /* something suggests thousands */
    size_t line;     /* of the number to blame */
    const char *header;
};

/* Takes note of a cell that is a number. Fails if its mark is not the table's. */
MUST_USE enum status marks_note(struct marks *marks, struct column_marks *column,
                                const struct row *row, size_t c, const char *header,
                                struct error *error);

/* Takes note of a cell that should have been a number, and may be one such as 1,234,567. */
void marks_note_faulty(struct marks *marks, const char *cell);

/* After the last row: fails if the marks may stand for thousands. */
MUST_USE enum status marks_verdict(const struct marks *marks, struct error *error);

#endif
