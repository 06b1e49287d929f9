/* core's structs as JSON. Each json_t that comes back is the caller's, who may add keys to it;
 * NULL means that memory ran out. */
#ifndef API_RENDER_H
#define API_RENDER_H

#include <jansson.h>

#include "core/model.h"

/* Flags for json_dumps(): a number typed with up to 15 digits reads as it was typed. */
#define RENDER_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

/* Takes `json`, which may be NULL, and gives its text in `arena`. NULL if memory ran out. */
const char *json_to_text(struct arena *arena, json_t *json);

/* An array of strings. */
json_t *render_names(const struct names *names);

/* A visit as a JSON subject, which input_from_json() reads back. What is missing is left out:
 * subject_id, visit, date, diagnosis, age, sex ("F" or "M"), education, icv, site,
 * scores {name: number}, features {modality: {name: number}},
 * sources {modality: {tool, version, atlas, unit, tracer, reference}}. */
json_t *render_visit(const struct table *table, size_t row);

#endif
