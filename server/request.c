#include "server/request.h"

#include <stdarg.h>
#include <string.h>

#include "api/render.h"
#include "api/timestamp.h"

const char *request_query(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->query_count; i++) {
        if (strcmp(request->query[i].name, name) == 0) {
            return request->query[i].value;
        }
    }
    return NULL;
}

enum status request_flag(bool *out, const struct request *request, const char *name,
                         struct error *error)
{
    const char *value = request_query(request, name);
    *out = value != NULL && strcasecmp(value, "true") == 0;
    if (value != NULL && !*out && strcasecmp(value, "false") != 0) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter", "%s must be true or false", name);
    }
    return STATUS_OK;
}

enum status request_time(int64_t *time, const struct request *request, const char *name,
                         struct error *error)
{
    const char *text = request_query(request, name);
    if (text != NULL && !timestamp_parse(time, text)) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "%s must be a date or time such as 2024-05-01 or 2024-05-01T09:30:00Z; in a "
                    "query, + is written %%2B",
                    name);
    }
    return STATUS_OK;
}

enum status request_replaces(bool *out, const struct request *request, struct error *error)
{
    const char *choice = request_query(request, "on_conflict");
    *out = choice != NULL && strcmp(choice, "replace") == 0;
    if (choice != NULL && !*out && strcmp(choice, "refuse") != 0) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "on_conflict must be refuse or replace");
    }
    return STATUS_OK;
}

enum status request_page(struct page *out, const struct request *request, struct error *error)
{
    return page_begin(out, request_query(request, "limit"), request_query(request, "cursor"),
                      error);
}

bool request_has_type(const struct request *request, const char *type)
{
    const char *given = request->content_type;
    return given != NULL && strcspn(given, "; \t") == strlen(type) &&
           strncasecmp(given, type, strlen(type)) == 0;
}

enum status request_format(enum input_format *out, const struct request *request,
                           struct error *error)
{
    if (request_has_type(request, "text/csv") ||
        request_has_type(request, "text/tab-separated-values") ||
        request_has_type(request, "text/plain")) {
        *out = INPUT_TABLE;
    } else if (request_has_type(request, "multipart/form-data")) {
        *out = INPUT_ANY;
    } else if (request_has_type(request, "application/json")) {
        *out = INPUT_JSON;
    } else {
        return fail(error, STATUS_UNSUPPORTED, "unsupported_media_type",
                    "send Content-Type: application/json, text/csv for a table, text/plain for a "
                    "stats file, multipart/form-data for several files, or application/dicom+json "
                    "for a DICOM report");
    }
    return STATUS_OK;
}

enum status request_json(json_t **out, const struct request *request, struct error *error)
{
    if (request->body_size == 0) {
        *out = json_object();
        return *out == NULL ? fail_memory(error) : STATUS_OK;
    }
    if (!request_has_type(request, "application/json") &&
        !request_has_type(request, "application/merge-patch+json")) {
        return fail(error, STATUS_UNSUPPORTED, "unsupported_media_type",
                    "send Content-Type: application/json");
    }
    json_t *json = NULL;
    enum status status = input_parse_json(&json, request->body, request->body_size, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!json_is_object(json)) {
        json_decref(json);
        return fail(error, STATUS_INVALID, "not_an_object", "the body must be a JSON object");
    }
    *out = json;
    return STATUS_OK;
}

void *request_new_state(struct request *request, size_t size, void (*release)(void *state))
{
    request->state = arena_zeroed(&request->arena, 1, size);
    request->release_state = request->state == NULL ? NULL : release;
    return request->state;
}

enum status request_continue(struct request *request, enum stage stage, step_function *step)
{
    request->next_stage = stage;
    request->next_step = step;
    return STATUS_OK;
}

const char *request_add_details(struct request *request, const char *json)
{
    if (json == NULL || request->details == NULL) {
        return json;
    }
    size_t length = strlen(json);
    char *whole = arena_reserve(&request->arena, length + strlen(request->details), 1);
    if (whole != NULL) {
        stpcpy(whole, json)[-1] = ',';
        memcpy(whole + length, request->details + 1, strlen(request->details));
    }
    return whole;
}

enum status request_reply_text(struct request *request, unsigned status, const char *text,
                               struct error *error)
{
    text = request_add_details(request, text);
    if (text == NULL) {
        return fail_memory(error);
    }
    request->reply.status = status;
    request->reply.type = "application/json";
    request->reply.body = text;
    return STATUS_OK;
}

enum status request_reply(struct request *request, unsigned status, json_t *json,
                          struct error *error)
{
    return request_reply_text(request, status, json_to_text(&request->arena, json), error);
}

enum status request_reply_empty(struct request *request)
{
    request->reply = (struct reply){.status = 204};
    return STATUS_OK;
}

void request_locate(struct request *request, const char *format, ...)
{
    char path[256];
    int length = snprintf(path, sizeof path, "/v1/cohorts/%s", request->cohort.name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path + length, sizeof path - (size_t)length, format, arguments);
    va_end(arguments);
    request->reply.location = arena_text(&request->arena, path);
}

void request_mention(struct request *request, int64_t subject, int64_t prediction)
{
    struct mention mention = {request->mentions, subject, prediction};
    struct mention *copy = arena_copy(&request->arena, &mention, 1, sizeof mention);
    if (db_allocated(request->db, copy)) {
        request->mentions = copy;
    }
}
