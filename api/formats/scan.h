/* What the readers share whose files hold one scan, with a line for each region. */
#ifndef API_FORMATS_SCAN_H
#define API_FORMATS_SCAN_H

#include "api/formats/aliases.h"
#include "api/validator.h"

enum {
    MAX_WORDS = 24
};

struct words {
    struct span items[MAX_WORDS];
    size_t count; /* may exceed MAX_WORDS */
};

/* One value of a region. */
struct reading {
    const char *label; /* what the file calls it */
    const char *name;  /* of the feature; NULL if it is not read */
    struct span value;
    size_t line;
};

struct words scan_split(struct span line);

/* Begins the file's visit. `dialect` names the format in a dry run. */
MUST_USE enum status scan_begin(struct validator *validator, const char *dialect);

/* Adds a feature to the source's modality, or sets the head size if `source` is NULL. A 0 is taken
 * for an absent region, unless the region is a small one. */
MUST_USE enum status scan_add(struct validator *validator, const struct source *source,
                              const struct reading *reading);

/* Ends the visit, which must have a value. */
MUST_USE enum status scan_end(struct validator *validator);

/* The region's name if it belongs to the atlas, and otherwise NULL. */
const char *scan_region(const char *label, const char *atlas);

#endif
