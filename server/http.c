#include "server/http.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "api/text.h"
#include "core/parallel.h"
#include "server/browser.h"
#include "server/clock.h"
#include "server/dispatch.h"
#include "server/routes/routes.h"
#include "server/upload.h"

enum {
    SPARE_CONNECTIONS = 64, /* lets a newcomer in, so that a slow client can be cut off for it */
    GRACE_SECONDS = 2,
    /* The library's 32 KiB must hold the request's headers, its cookies again, and the reply's
     * headers. Without room it would close the connection after the work was done. */
    MAX_HEADER_KIB = 12,
    STREAM_BLOCK_BYTES = 16 << 10,
    DISCARD_BYTES = 64 << 20
};

struct http {
    struct service *service;
    struct MHD_Daemon *daemons[MAX_CORES];
    size_t daemon_count;
    _Atomic uint64_t next_id; /* of a request; it starts at random */
    pthread_mutex_t lock;     /* guards all below */
    pthread_cond_t changed;
    size_t exchanges;
    size_t suspended;
};

struct exchange {
    struct request request; /* first, so that a request leads back to its exchange */
    struct http *http;
    struct MHD_Connection *connection;
    struct connection *client;
    struct body_reader body;
    size_t discarded;
    size_t length_headers;
    bool odd_header;
    size_t piece_sent; /* bytes of a stream's current piece */
};

bool http_unescape(char *text)
{
    size_t length = MHD_http_unescape(text);
    return length == strlen(text);
}

static size_t keep_escaped(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strlen(text);
}

static void track_connection(void *context, struct MHD_Connection *connection, void **slot,
                             enum MHD_ConnectionNotificationCode event)
{
    struct service *service = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *slot = connections_add(&service->connections, socket);
    } else {
        connections_remove(*slot);
    }
}

/* NULL if there was no memory for it. */
static struct connection *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Sees the target before the library splits off its query. */
static void *measure_target(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context;
    struct connection *client = client_of(connection);
    if (client != NULL) {
        client->target_length = target == NULL ? 0 : strlen(target);
    }
    return NULL;
}

static void count(struct http *http, size_t *counter, bool up)
{
    pthread_mutex_lock(&http->lock);
    *counter = up ? *counter + 1 : *counter - 1;
    pthread_cond_signal(&http->changed);
    pthread_mutex_unlock(&http->lock);
}

/* Blanks after a value are no part of it (RFC 9110, 5.5), but the library leaves them. */
static const char *header(struct exchange *exchange, const char *name)
{
    const char *value = MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
    if (value == NULL) {
        return NULL;
    }
    struct span text = text_trim((struct span){value, strlen(value)});
    char *copy = ARENA_NEW(&exchange->request.arena, char, text.length + 1);
    return copy == NULL ? value : memcpy(copy, text.start, text.length);
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct request *request = context;
    if (*name != '\0' || value != NULL) {
        request->query[request->query_count++] = (struct parameter){name, value ? value : ""};
    }
    /* No route takes so many, so those that were read are enough to refuse the request. */
    return request->query_count < MAX_PARAMETERS ? MHD_YES : MHD_NO;
}

static enum MHD_Result count_length_header(void *context, enum MHD_ValueKind kind, const char *name,
                                           const char *value)
{
    (void)kind;
    struct exchange *exchange = context;
    bool is_encoding = strcasecmp(name, "Transfer-Encoding") == 0;
    exchange->length_headers += is_encoding || strcasecmp(name, "Content-Length") == 0;
    /* A proxy may take either of these for a length, where the library does not. */
    exchange->odd_header |=
        strpbrk(name, " \t") != NULL || (is_encoding && strcasecmp(value, "chunked") != 0);
    return MHD_YES;
}

static bool add_header(struct MHD_Response *response, const char *name, const char *value)
{
    return value == NULL || MHD_add_response_header(response, name, value) == MHD_YES;
}

static bool suspend(struct exchange *exchange);

/* Gives libmicrohttpd the current piece of a stream, and then sleeps until there is another. */
static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t capacity)
{
    (void)position;
    struct exchange *exchange = context;
    struct request *request = &exchange->request;
    if (request->reply.status != 200) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    const char *rest = request->reply.body + exchange->piece_sent;
    size_t size = strnlen(rest, capacity);
    if (size > 0) {
        memcpy(buffer, rest, size);
        exchange->piece_sent += size;
        return (ssize_t)size;
    }
    if (request->reply.next_piece == NULL || !suspend(exchange)) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    exchange->piece_sent = 0;
    dispatch_next_piece(request);
    return 0;
}

static bool add_browser_headers(struct MHD_Response *response, struct request *request, size_t size)
{
    struct parameter headers[MAX_BROWSER_HEADERS];
    size_t count = browser_headers(headers, request, size);
    bool complete = true;
    for (size_t i = 0; complete && i < count; i++) {
        complete = add_header(response, headers[i].name, headers[i].value);
    }
    return complete;
}

/* Orthanc's Lua, for one, gives a script neither the status nor the body of a failure. */
static unsigned status_to_send(struct exchange *exchange)
{
    unsigned status = exchange->request.reply.status;
    const char *preference = status >= 400 ? header(exchange, "Prefer") : NULL;
    return preference != NULL && strstr(preference, "problems-as-200") != NULL ? 200 : status;
}

static enum MHD_Result respond(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct reply *reply = &request->reply;
    const char *body = reply->body == NULL ? "" : reply->body;
    size_t size = reply->size > 0 ? reply->size : strlen(body);
    /* The body lives in the request's arena until the reply has been sent. */
    struct MHD_Response *response =
        reply->next_piece != NULL
            ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                exchange, NULL)
            : MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_PERSISTENT);
    if (response == NULL) {
        return MHD_NO;
    }
    bool complete =
        add_browser_headers(response, request, size) &&
        add_header(response, "Content-Type", reply->type) &&
        add_header(response, "Cache-Control", "no-store") &&
        add_header(response, "X-Content-Type-Options", "nosniff") &&
        add_header(response, "X-Request-Id", request->request_id) &&
        add_header(response, "Vary", request->negotiates ? "Accept" : NULL) &&
        add_header(response, "Location", reply->location) &&
        add_header(response, "Allow", reply->allow) &&
        add_header(response, "WWW-Authenticate", reply->status == 401 ? "Bearer" : NULL) &&
        add_header(response, "Retry-After", reply->status == 503 ? "1" : NULL);
    dispatch_report(request);
    if (reply->next_piece == NULL) {
        connection_await(exchange->client, size);
    } else {
        connection_hold(exchange->client);
    }
    enum MHD_Result result =
        complete ? MHD_queue_response(exchange->connection, status_to_send(exchange), response)
                 : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

static void resume(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    struct http *http = exchange->http;
    MHD_resume_connection(exchange->connection); /* from here on the exchange may be gone */
    count(http, &http->suspended, false);
}

/* The library ends the path at a NUL without a word, and what is left may name something else. It
 * leaves the request line in place, so the version shows where the target really ends. */
static enum status check_framing(struct exchange *exchange, const char *version,
                                 struct error *error)
{
    if (version > exchange->request.path + exchange->client->target_length + 1) {
        return fail(error, STATUS_MALFORMED, "invalid_url",
                    "the URL holds a NUL or ends in a space");
    }
    if (MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > MAX_HEADER_KIB << 10) {
        return fail(error, STATUS_MALFORMED, "headers_too_large",
                    "the URL and the headers may be at most %d KiB together", MAX_HEADER_KIB);
    }
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, count_length_header, exchange);
    if (exchange->length_headers > 1 || exchange->odd_header) {
        return fail(error, STATUS_MALFORMED, "ambiguous_length",
                    "send one Content-Length or one Transfer-Encoding: chunked, and no space in a "
                    "header's name");
    }
    return STATUS_OK;
}

/* A reply at this point closes the connection, and a client that is still sending may never see
 * it. So it is given early only to spare an upload; otherwise the body is discarded first. */
static enum MHD_Result read_headers(struct exchange *exchange, const char *version)
{
    struct request *request = &exchange->request;
    request->content_type = header(exchange, "Content-Type");
    request->accept = header(exchange, "Accept");
    request->origin = header(exchange, "Origin");
    request->if_none_match = header(exchange, "If-None-Match");
    request->last_event_id = header(exchange, "Last-Event-ID");
    request->authorization = header(exchange, "Authorization");
    if (strcmp(request->method, "POST") == 0) {
        request->idempotency_key = header(exchange, "Idempotency-Key");
    }
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    if (check_framing(exchange, version, &request->error) != STATUS_OK) {
        dispatch_refuse(request);
        return respond(exchange);
    }
    const char *length = header(exchange, "Content-Length");
    size_t declared = length == NULL ? 0 : strtoull(length, NULL, 10);
    if (!browser_answer_preflight(request) && dispatch_admit(request)) {
        connection_await(exchange->client, 0);
        if (upload_begin(&exchange->body, request, declared, &request->error) != STATUS_OK) {
            dispatch_refuse(request);
        }
    }
    bool refused = request->stage == STAGE_DONE;
    bool too_large = request->error.status == STATUS_TOO_LARGE || declared > DISCARD_BYTES;
    return refused && (too_large || header(exchange, "Expect")) ? respond(exchange) : MHD_YES;
}

static enum MHD_Result read_body(struct exchange *exchange, const char *bytes, size_t size)
{
    struct request *request = &exchange->request;
    if (request->stage == STAGE_DONE) {
        exchange->discarded += size;
        return exchange->discarded > DISCARD_BYTES ? MHD_NO : MHD_YES;
    }
    connection_received(exchange->client, size);
    if (upload_add(&exchange->body, request, bytes, size, &request->error) != STATUS_OK) {
        upload_end(&exchange->body, request);
        dispatch_refuse(request);
    }
    return MHD_YES;
}

/* libmicrohttpd aborts if it is stopped with a connection suspended. Checking under the lock means
 * that once http_stop() has seen none, there will be none. */
static bool suspend(struct exchange *exchange)
{
    struct http *http = exchange->http;
    pthread_mutex_lock(&http->lock);
    bool running = service_check_running(http->service, &exchange->request.error) == STATUS_OK;
    http->suspended += running;
    pthread_mutex_unlock(&http->lock);
    if (running) {
        MHD_suspend_connection(exchange->connection);
    }
    return running;
}

/* Called with the headers, with each piece of the body, at its end, and again on resuming. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **slot)
{
    struct http *http = context;
    struct exchange *exchange = *slot;
    if (exchange == NULL) {
        struct connection *client = client_of(connection);
        exchange = client == NULL ? NULL : malloc(sizeof *exchange);
        if (exchange == NULL) {
            return MHD_NO;
        }
        *exchange = (struct exchange){.request = {.service = http->service,
                                                  .started_at = clock_now(),
                                                  .method = method,
                                                  .path = path,
                                                  .resume = resume},
                                      .http = http,
                                      .connection = connection,
                                      .client = client};
        (void)snprintf(exchange->request.request_id, REQUEST_ID_SIZE, "%016" PRIx64,
                       http->next_id++);
        *slot = exchange;
        count(http, &http->exchanges, true);
        return read_headers(exchange, version);
    }
    if (*size > 0) {
        size_t taken = *size;
        *size = 0;
        return read_body(exchange, bytes, taken);
    }
    struct request *request = &exchange->request;
    connection_hold(exchange->client);
    if (request->stage != STAGE_DONE && !dispatch_begin(request)) {
        if (suspend(exchange)) {
            dispatch_continue(request);
            return MHD_YES;
        }
        dispatch_refuse(request);
    }
    return respond(exchange);
}

static void complete(void *context, struct MHD_Connection *connection, void **slot,
                     enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    (void)reason;
    struct http *http = context;
    struct exchange *exchange = *slot;
    if (exchange == NULL) {
        return;
    }
    struct request *request = &exchange->request;
    if (request->release_state != NULL) {
        request->release_state(request->state);
    }
    arena_free(&request->arena);
    upload_end(&exchange->body, request);
    connection_await(exchange->client, 0);
    free(exchange);
    *slot = NULL;
    count(http, &http->exchanges, false);
}

static struct MHD_Daemon *start_daemon(struct http *http, int socket, const struct tls *tls)
{
    struct MHD_OptionItem secure[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, tls->certificate},
                                      {MHD_OPTION_HTTPS_MEM_KEY, 0, tls->key},
                                      {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
                                      {MHD_OPTION_END, 0, NULL}};
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
    if (tls->key == NULL) {
        secure[0].option = MHD_OPTION_END;
    } else {
        flags |= MHD_USE_TLS;
    }
    const struct settings *settings = &http->service->settings;
    /* The library's own log stays off: it quotes paths. */
    /* clang-format off */
    return MHD_start_daemon(
        flags, 0, NULL, NULL, handle, http,
        MHD_OPTION_LISTEN_SOCKET, socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)settings->client_timeout,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, http->service,
        MHD_OPTION_URI_LOG_CALLBACK, measure_target, NULL,
        MHD_OPTION_ARRAY, secure,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escaped, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, complete, http,
        MHD_OPTION_END);
    /* clang-format on */
}

enum status http_start(struct http **out, struct service *service, const struct listener *listener,
                       const struct tls *tls, struct error *error)
{
    struct http *http = malloc(sizeof *http);
    if (http == NULL) {
        return fail_memory(error);
    }
    *http = (struct http){
        .service = service, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    uint64_t first_id = 0;
    randombytes_buf(&first_id, sizeof first_id);
    http->next_id = first_id;
    *out = http;
    for (size_t i = 0; i < listener->count; i++) {
        http->daemons[i] = start_daemon(http, listener->sockets[i], tls);
        if (http->daemons[i] == NULL) {
            return fail(error, STATUS_FAILED, "http_failed", "cannot start the HTTP server");
        }
        http->daemon_count++;
    }
    return STATUS_OK;
}

void http_stop(struct http *http)
{
    if (http == NULL) {
        return;
    }
    crews_dismiss(); /* a suspended request may be fitting a pattern */
    pthread_mutex_lock(&http->lock);
    while (http->suspended > 0) {
        pthread_cond_wait(&http->changed, &http->lock);
    }
    struct timespec limit = clock_timespec(clock_now() + GRACE_SECONDS * SECOND);
    int timed_out = 0;
    while (http->exchanges > 0 && !timed_out) {
        timed_out = pthread_cond_timedwait(&http->changed, &http->lock, &limit);
    }
    pthread_mutex_unlock(&http->lock);
    for (size_t i = 0; i < http->daemon_count; i++) {
        MHD_stop_daemon(http->daemons[i]);
    }
    free(http);
}
