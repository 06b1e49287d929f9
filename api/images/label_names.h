/* The list that names a label image's regions: a table, or lines of words. */
#ifndef API_IMAGES_LABEL_NAMES_H
#define API_IMAGES_LABEL_NAMES_H

#include "api/text.h"
#include "core/names.h"
#include "core/status.h"

enum {
    MAX_LABEL_NAMES_BYTES = 1 << 22,
    MAX_REGION_NAME_BYTES = 106 /* what "mri_convexity:" leaves of a feature's name */
};

/* A zeroed struct is empty. Its memory belongs to the arena that it was read with. */
struct label_names {
    struct names labels; /* in decimal */
    const char **names;  /* of each label */
};

MUST_USE enum status label_names_parse(struct label_names *out, struct arena *arena,
                                       struct span text, struct error *error);
MUST_USE enum status label_names_read(struct label_names *out, struct arena *arena,
                                      const char *path, struct error *error);

/* NULL if the label has no name. */
const char *label_names_find(const struct label_names *list, int32_t label);

#endif
