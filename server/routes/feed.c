/* Server-sent events. Each step sends what has been committed since the last; with nothing to send
 * the request is parked, and holds no thread. */
#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "server/clock.h"
#include "server/routes/routes.h"
#include "server/store/feed.h"

enum {
    EVENTS_AT_ONCE = 256,
    HEARTBEAT_SECONDS = 5,    /* only a write shows that a client has gone */
    MAX_ARENA_BYTES = 1 << 20 /* each step adds a little; past this, the client reconnects */
};

struct subscription {
    struct service *service;
    int64_t last_id;
    int64_t sent_at; /* 0 before the opening */
    char *piece;
    size_t piece_size;
};

static void release(void *state)
{
    struct subscription *subscription = state;
    subscription->service->stream_count--;
    free(subscription->piece);
}

static bool write_piece(FILE *stream, struct request *request)
{
    struct subscription *subscription = request->state;
    if (subscription->sent_at == 0) {
        feed_write_opening(stream, subscription->last_id);
    }
    struct event event;
    size_t count = 0;
    for (; count < EVENTS_AT_ONCE &&
           feed_next(&event, request->db, request->cohort.key, subscription->last_id);
         count++) {
        if (!feed_write_event(stream, &event)) {
            return false;
        }
        subscription->last_id = event.id;
    }
    if (ftell(stream) == 0 && clock_now() - subscription->sent_at > HEARTBEAT_SECONDS * SECOND) {
        feed_write_heartbeat(stream);
    }
    return true;
}

static enum status send_news(struct request *request, struct error *error)
{
    struct subscription *subscription = request->state;
    free(subscription->piece);
    subscription->piece = NULL;
    FILE *stream = open_memstream(&subscription->piece, &subscription->piece_size);
    if (stream == NULL) {
        return fail_memory(error);
    }
    bool written = write_piece(stream, request);
    if (fclose(stream) != 0 || !written) {
        return fail_memory(error);
    }
    bool goes_on = request->arena.total < MAX_ARENA_BYTES;
    if (subscription->piece_size == 0 && goes_on) {
        return request_continue(request, STAGE_WAITING, send_news);
    }
    subscription->sent_at = clock_now();
    request->reply = (struct reply){.status = 200,
                                    .type = FEED_MEDIA_TYPE,
                                    .body = subscription->piece,
                                    .next_piece = goes_on ? send_news : NULL};
    return STATUS_OK;
}

enum status route_events(struct request *request, struct error *error)
{
    const char *given = request->last_event_id;
    int64_t last_id = given == NULL ? feed_last_id(request->db) : parse_positive(given);
    if (given != NULL &&
        ((last_id == 0 && strcmp(given, "0") != 0) || last_id > feed_id_bound(request->db))) {
        return fail(error, STATUS_MALFORMED, "unknown_event",
                    "Last-Event-ID must be an id that this database has sent, or 0");
    }
    struct subscription *subscription = request_new_state(request, sizeof *subscription, release);
    if (subscription == NULL) {
        return fail_memory(error);
    }
    *subscription = (struct subscription){.service = request->service, .last_id = last_id};
    /* A stream is never cut off to make room, so streams may not take all the connections. */
    size_t most = smaller_size(MAX_STREAMS, request->service->settings.max_connections / 2);
    if (request->service->stream_count++ >= most) {
        return fail(error, STATUS_BUSY, "too_many_streams", "at most %zu event streams may be open",
                    most);
    }
    return send_news(request, error);
}
