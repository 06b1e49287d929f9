#include "api/problem.h"

#include <stdio.h>
#include <string.h>

#include "api/build.h"
#include "api/input.h"
#include "api/text.h"

static const struct {
    unsigned code;
    const char *title;
} replies[] = {
    [STATUS_OK] = {200, "OK"},
    [STATUS_MALFORMED] = {400, "Bad Request"},
    [STATUS_INVALID] = {422, "Unprocessable Content"},
    [STATUS_UNSUPPORTED] = {415, "Unsupported Media Type"},
    [STATUS_TOO_LARGE] = {413, "Content Too Large"},
    [STATUS_UNAUTHORIZED] = {401, "Unauthorized"},
    [STATUS_FORBIDDEN] = {403, "Forbidden"},
    [STATUS_NOT_FOUND] = {404, "Not Found"},
    [STATUS_CONFLICT] = {409, "Conflict"},
    [STATUS_BUSY] = {503, "Service Unavailable"},
    [STATUS_CANCELLED] = {503, "Service Unavailable"},
    [STATUS_DAMAGED] = {500, "Internal Server Error"},
    [STATUS_NO_MEMORY] = {503, "Service Unavailable"},
    [STATUS_FAILED] = {500, "Internal Server Error"},
};

enum status error_at_key(struct error *error, const char *key)
{
    char shown[MAX_NAME_BYTES + 1];
    text_excerpt(shown, sizeof shown, key);
    char pointer[2 * sizeof shown + sizeof error->pointer] = "/";
    char *end = pointer + 1;
    for (const char *letter = shown; *letter != '\0'; letter++) {
        if (*letter == '~' || *letter == '/') {
            end = stpcpy(end, *letter == '~' ? "~0" : "~1");
        } else {
            *end++ = *letter;
        }
    }
    memcpy(end, error->pointer, strlen(error->pointer) + 1);
    text_excerpt(error->pointer, sizeof error->pointer, pointer);
    return error->status;
}

enum status error_at_item(struct error *error, size_t position)
{
    char key[24];
    (void)snprintf(key, sizeof key, "%zu", position);
    return error_at_key(error, key);
}

unsigned problem_http_status(enum status status)
{
    return replies[status].code;
}

/* An error's text may have been cut in the middle of a character. */
static json_t *shown(const char *text)
{
    char excerpt[sizeof(struct error)];
    text_excerpt(excerpt, sizeof excerpt, text);
    return json_string(excerpt);
}

json_t *problem_render(const struct error *error)
{
    json_t *problem = json_object();
    build_set(&problem, "type", json_string("about:blank"));
    build_set(&problem, "title", json_string(replies[error->status].title));
    build_set(&problem, "status", json_integer(replies[error->status].code));
    build_set(&problem, "code", json_string(error->code));
    build_set(&problem, "detail", shown(error->message));
    if (error->file[0] != '\0') {
        build_set(&problem, "file", shown(error->file));
    }
    if (error->pointer[0] != '\0') {
        build_set(&problem, "pointer", shown(error->pointer));
    }
    if (error->row > 0) {
        build_set(&problem, "row", build_count(error->row));
    }
    if (error->column[0] != '\0') {
        build_set(&problem, "column", shown(error->column));
    }
    return problem;
}
