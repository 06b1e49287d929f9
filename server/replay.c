#include "server/replay.h"

#include <string.h>

enum {
    MAX_KEY_BYTES = 255
};

static struct digest extend_text(struct digest digest, const char *text)
{
    return digest_extend(digest, text, text == NULL ? 0 : strlen(text));
}

static enum status take_fingerprint(struct request *request, struct error *error)
{
    size_t length = strlen(request->idempotency_key);
    if (length == 0 || length > MAX_KEY_BYTES) {
        return fail(error, STATUS_MALFORMED, "invalid_idempotency_key",
                    "an Idempotency-Key has 1 to %d bytes", MAX_KEY_BYTES);
    }
    struct digest digest = extend_text(digest_of(request->body, request->body_size), request->path);
    for (size_t i = 0; i < request->query_count; i++) {
        digest = extend_text(extend_text(digest, request->query[i].name), request->query[i].value);
    }
    request->record.key = digest_of(request->idempotency_key, length);
    request->record.request = extend_text(digest, request->idempotency_key);
    request->fingerprinted = true;
    return STATUS_OK;
}

void replay_imply_key(struct request *request, const char *outcome)
{
    request->idempotency_key = "implied";
    request->record.is_implied = true;
    (void)take_fingerprint(request, &(struct error){0});
    request->record.key = extend_text(request->record.request, outcome);
}

enum status replay_look_up(struct request *request, struct error *error)
{
    if (request->idempotency_key == NULL) {
        return STATUS_OK;
    }
    if (!request->fingerprinted && take_fingerprint(request, error) != STATUS_OK) {
        return error->status;
    }
    struct idempotency_record found = request->record;
    enum idempotency_use use = idempotency_find(&found, request->db, &request->arena);
    if (use == KEY_TAKEN) {
        return fail(error, STATUS_INVALID, "idempotency_key_reused",
                    "this Idempotency-Key was used for another request");
    }
    if (use == KEY_SPENT) {
        return fail(error, STATUS_CONFLICT, "reply_erased",
                    "this request was carried out before; its reply went with an erasure");
    }
    if (use != KEY_ANSWERED) {
        return STATUS_OK;
    }
    /* While a request waits for its job, the record is the job's 202; the result replaces it. */
    if (request->awaited_job != 0 && found.job != 0) {
        return STATUS_OK;
    }
    request->details = NULL; /* the reply that was kept has them */
    request->reply.location = found.location;
    request->reply.job = found.job;
    return request_reply_text(request, found.status, found.reply, error);
}

void replay_record(struct request *request)
{
    if (request->idempotency_key == NULL) {
        return;
    }
    struct idempotency_record *record = &request->record;
    record->status = request->reply.status;
    record->location = request->reply.location;
    record->job = request->reply.job;
    record->reply = request->reply.body;
    idempotency_save(request->db, &request->arena, request->cohort.key, record, request->mentions);
}
