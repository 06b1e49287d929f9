/* Visits as a cohort table, which reads back as the same visits. */
#ifndef API_FORMATS_TABLE_WRITER_H
#define API_FORMATS_TABLE_WRITER_H

#include <jansson.h>

#include "api/formats/cells.h"
#include "core/table.h"

/* The caller checks ferror(). */
void table_write(FILE *stream, const struct table *table, enum audience audience);

/* The same for a spreadsheet, with the answers to each visit: `replies` has a prediction's for each
 * row. False if memory ran out. */
MUST_USE bool table_write_predictions(FILE *stream, const struct table *table, json_t *replies);

#endif
