/* What a reply says beside its answer: each warning has a stable code and a sentence with the
 * remedy. */
#ifndef API_WARNINGS_H
#define API_WARNINGS_H

#include <jansson.h>

#include "core/model.h"

enum {
    MAX_WARNING_NAMES = 20
};

/* The first few names of many. */
struct name_sample {
    const char *names[MAX_WARNING_NAMES];
    size_t count; /* of all */
};

/* The cells that are not missing. */
size_t count_values(const struct cells *cells);

/* The visit's features that have a value and are not among `known`. */
struct name_sample unknown_features(const struct table *subjects, size_t row,
                                    const struct names *known);

/* A warning is {code, message}. One about modalities or features adds {count, names}, and one about
 * their values {features: [{name, expected_low, expected_high}]}. NULL if memory ran out. */
json_t *warnings_render(const struct prediction *prediction, const struct model_summary *summary,
                        const struct table *subjects, size_t row);

/* Appends the warnings about values that were set aside. */
void warnings_add_faults(json_t **warnings, const struct findings *findings,
                         const struct names *features, const struct names *modalities);

#endif
