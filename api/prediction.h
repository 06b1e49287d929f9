/* What the server and the command line say about a subject to be scored. */
#ifndef API_PREDICTION_H
#define API_PREDICTION_H

#include "api/input.h"
#include "core/model.h"

/* The engine with this name; otherwise STATUS_INVALID, with a message that lists them. */
MUST_USE enum status prediction_engine(enum engine *out, const char *name, struct error *error);

/* Reads "single" or "joint". */
MUST_USE enum status prediction_transduction(bool *joint, const char *name, struct error *error);

/* Call once before scoring an input. Refuses it ("no_matching_features", with names and place) if
 * a visit has features and the model knows none of them, or if the input names no feature at all.
 * A visit whose cells are all empty passes, and the model abstains on it. */
MUST_USE enum status prediction_check_input(const struct input *input,
                                            const struct model_summary *summary,
                                            struct error *error);

/* The prediction of openapi.yaml, less what the service adds. `unused` may be NULL. The caller owns
 * the result, which is NULL if memory ran out. */
json_t *prediction_render(const struct prediction *prediction, const struct model_summary *summary,
                          const struct table *subjects, size_t row, const struct names *unused);

#endif
