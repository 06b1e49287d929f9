/* What each column of a table is read as. In order of precedence: the user's mapping by name, our
 * own names, a dialect's fields and scores, the user's patterns, and a dialect's features. */
#ifndef API_FORMATS_COLUMNS_H
#define API_FORMATS_COLUMNS_H

#include "api/formats/aliases.h"
#include "api/formats/mapping.h"
#include "api/formats/rows.h"

/* Begins the columns that an export of predictions adds. */
#define PREDICTED_PREFIX "predicted:"

enum reason {
    REASON_UNKNOWN,
    REASON_MAPPING,
    REASON_NAME,
    REASON_DIALECT,
    REASON_GIVE_AWAY,
    REASON_SUPERSEDED, /* another column has precedence for its field */
    REASON_OUTCOME     /* of a subject to be scored */
};

struct choice {
    const char *header;
    const char *target; /* as a cohort table would name the column; NULL if it is not read */
    enum reason reason;
    size_t rank; /* among a dialect's columns, the lowest has precedence */
    /* The dialect that knows the header, whoever chose the target; or NULL. */
    const struct mapping *dialect;
    json_t *rule;
    const struct anatomy *region;
};

struct choices {
    struct choice *items;
    size_t count;
    const struct mapping *dialects[MAX_DIALECTS]; /* that apply to the table */
    size_t dialect_count;
};

/* False if memory ran out. */
MUST_USE bool columns_choose(struct choices *out, struct arena *arena, const struct row *header,
                             const struct mapping *mapping);

/* A member of the column's dialect rule, or else of its dialect; or NULL. */
json_t *columns_property(const struct choice *choice, const char *key);

/* The same for text, with the header's captures filled in. False if there is none. */
bool columns_text(char out[MAX_HEADER_BYTES + 1], const struct choice *choice, const char *key);

/* {column, read_as, reason} */
json_t *columns_render(const struct choice *choice);

/* The names of the dialects that chose a column's target. */
json_t *columns_render_dialects(const struct choices *choices);

/* The text from its header on: a title or notes may come first. `line` is the header's number. */
struct span columns_skip_titles(size_t *line, struct span text);

#endif
