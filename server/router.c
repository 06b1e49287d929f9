#include "server/router.h"

#include <string.h>

#include "api/text.h"
#include "server/http.h"
#include "server/routes/routes.h"

static const struct route routes[] = {
#define ROUTE(method, path, role, parameters, step, flags)                                         \
    {method, path, parameters, step, role, flags},
#include "server/routes/routes.def"
#undef ROUTE
};

static bool path_matches(const char *pattern, const char *path)
{
    while (*pattern != '\0') {
        if (*pattern == '{' && *path != '/' && *path != '\0') {
            pattern += strcspn(pattern, "/");
            path += strcspn(path, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static enum status decode(const char **out, struct request *request, const char *text,
                          size_t length, const char *what, struct error *error)
{
    char *copy = arena_zeroed(&request->arena, length + 1, 1);
    if (copy == NULL) {
        return fail_memory(error);
    }
    memcpy(copy, text, length);
    *out = copy;
    if (!http_unescape(copy)) {
        return fail(error, STATUS_MALFORMED, "invalid_url", "%s holds a NUL", what);
    }
    if (input_check_name(copy, what, error) != STATUS_OK) {
        error->status = STATUS_MALFORMED;
        error->code = "invalid_url";
        return STATUS_MALFORMED;
    }
    return STATUS_OK;
}

/* The path is split before it is decoded, so that an id may hold a slash. */
static enum status read_path(struct request *request, struct error *error)
{
    const char *pattern = request->route->path;
    const char *path = request->path;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && *pattern == '/') {
        pattern++;
        path++;
        size_t length = strcspn(path, "/");
        if (*pattern == '{') {
            const char **field = &request->id;
            if (strncmp(pattern, "{cohort}", strlen("{cohort}")) == 0) {
                field = &request->cohort_name;
            } else if (strncmp(pattern, "{visit}", strlen("{visit}")) == 0) {
                field = &request->visit;
            }
            status = decode(field, request, path, length, "a part of the path", error);
        }
        pattern += strcspn(pattern, "/");
        path += length;
    }
    return status;
}

static enum status read_parameter(struct request *request, struct parameter *parameter,
                                  struct error *error)
{
    const char *known = request->route->parameters;
    enum status status = decode(&parameter->name, request, parameter->name, strlen(parameter->name),
                                "a query parameter's name", error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!text_has_word(known, parameter->name)) {
        return fail(error, STATUS_MALFORMED, "unknown_parameter",
                    "unknown query parameter \"%s\"; this route takes: %s", parameter->name,
                    *known == '\0' ? "none" : known);
    }
    for (const struct parameter *other = request->query; other < parameter; other++) {
        if (strcmp(other->name, parameter->name) == 0) {
            return fail(error, STATUS_MALFORMED, "invalid_parameter", "%s is given twice",
                        parameter->name);
        }
    }
    /* The cursor of the longest id is longer than a name may be, and needs no decoding. */
    if (strcmp(parameter->name, "cursor") == 0) {
        return STATUS_OK;
    }
    return decode(&parameter->value, request, parameter->value, strlen(parameter->value),
                  parameter->name, error);
}

static enum status find_route(struct request *request, struct error *error)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char allow[64] = "";
    char *end = allow;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (!path_matches(routes[i].path, request->path)) {
            continue;
        }
        if (strcmp(routes[i].method, method) == 0) {
            request->route = &routes[i];
            return STATUS_OK;
        }
        end = stpcpy(end, end == allow ? "" : ", ");
        end = stpcpy(end, strcmp(routes[i].method, "GET") == 0 ? "GET, HEAD" : routes[i].method);
    }
    if (end == allow) {
        return fail(error, STATUS_NOT_FOUND, "unknown_route",
                    "no such route; /openapi.yaml lists them");
    }
    request->reply.allow = arena_text(&request->arena, allow);
    return fail(error, STATUS_MALFORMED, "method_not_allowed", "this path takes %s", allow);
}

enum status router_match(struct request *request, struct error *error)
{
    enum status status = find_route(request, error);
    if (status == STATUS_OK) {
        status = read_path(request, error);
    }
    for (size_t i = 0; status == STATUS_OK && i < request->query_count; i++) {
        status = read_parameter(request, &request->query[i], error);
    }
    return status;
}
