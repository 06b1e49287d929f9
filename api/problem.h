/* Errors: their place in a JSON body, and their RFC 9457 problem documents. */
#ifndef API_PROBLEM_H
#define API_PROBLEM_H

#include <jansson.h>

#include "core/status.h"

#define PROBLEM_MEDIA_TYPE "application/problem+json"

/* Each puts a step before the JSON pointer of an error that is already described, so that a place
 * is built as the failure travels up, and gives its status. */
enum status error_at_key(struct error *error, const char *key);
enum status error_at_item(struct error *error, size_t position);

unsigned problem_http_status(enum status status);

/* {type: "about:blank", title, status, code, detail}, with pointer, row and column where the error
 * has them. The caller owns the result, which is NULL if memory ran out. */
json_t *problem_render(const struct error *error);

#endif
