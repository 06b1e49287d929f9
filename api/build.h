/* Building JSON with one check at the end. A container that cannot take a value is released and
 * becomes NULL, which in turn fails its parent: no reply goes out with a part missing. */
#ifndef API_BUILD_H
#define API_BUILD_H

#include <jansson.h>

#include "core/names.h"

/* Both take over `value`, and accept NULL for it and for the container. */
void build_set(json_t **object, const char *key, json_t *value);
void build_append(json_t **array, json_t *value);

/* Takes both objects, and gives the first with the second's keys after its own. */
json_t *build_join(json_t *first, json_t *second);

/* What is missing (NaN or NULL) becomes null, and so does infinity. */
json_t *build_number(double value);
json_t *build_text(const char *text);

json_t *build_count(size_t count);

/* {name: value} for each of `names`. */
json_t *build_numbers(const struct names *names, const double *values);
json_t *build_counts(const struct names *names, const size_t *counts);

#endif
