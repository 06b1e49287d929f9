/* One spelling for names that people would take for the same. The cohort's own spelling wins, and
 * for a new name the first one met. */
#ifndef API_SPELLING_H
#define API_SPELLING_H

#include "core/names.h"

/* Start it zeroed, but for `known` and the kind of name. */
struct spelling {
    const struct names *known; /* may be NULL */
    /* Case never matters. In a label (a class or a site) nor do spaces, a final full stop, or a
     * hyphen or underscore before a letter. In other names a space equals an underscore, and a
     * feature equals one of its modality that names the same region. */
    bool of_labels;
    bool of_classes;        /* then CN, NC and NL are one label too */
    bool of_visits;         /* only the case of A to Z is ignored, as in the store */
    bool indexed;           /* `known` has been folded; that waits for the first inexact name */
    struct names keys;      /* folded */
    struct names spellings; /* of each key */
};

/* The spelling of `name`, which must pass input_check_name(); NULL if there is none yet. Running
 * out of memory sets the arena's `failed`. */
const char *spelling_find(struct spelling *spelling, struct arena *arena, const char *name);

/* The same, but a new name becomes its own spelling. NULL when memory runs out. */
const char *spelling_settle(struct spelling *spelling, struct arena *arena, const char *name);

/* Whether `name`, as a label, equals one that is written in lower case without spaces. */
bool spelling_is_label(const char *name, const char *folded);

#endif
