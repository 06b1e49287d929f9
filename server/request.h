/* One request, as its handler sees it.
 *
 * A handler is a chain of steps. Each runs inside a transaction, `request->db`, with the path's
 * cohort freshly read, and ends by failing, by replying, or by naming the next step and where it
 * runs. Between steps the request is suspended and holds no thread. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include "api/cohort.h"
#include "api/page.h"
#include "api/token.h"
#include "server/service.h"
#include "server/store/idempotency.h"

enum {
    REQUEST_ID_SIZE = 17,
    MAX_PARAMETERS = 16
};

struct request;
typedef enum status step_function(struct request *request, struct error *error);

enum stage {
    STAGE_CONNECTION, /* reads, and must be brief: other connections wait */
    STAGE_WORKER,     /* reads */
    STAGE_FITTER,     /* reads, and may take as long as a fit */
    STAGE_WRITER,     /* writes; on failure nothing is stored */
    STAGE_WAITING,    /* becomes STAGE_WORKER when a job or a model may have changed */
    STAGE_DONE
};

struct parameter {
    const char *name;
    const char *value;
};

struct reply {
    unsigned status; /* 0 until there is one */
    const char *type;
    const char *body;
    size_t size; /* of a body that is not text */
    const char *location;
    const char *allow;
    int64_t job;               /* that a 202 is about */
    step_function *next_piece; /* in a stream: the step that replies again, once this is sent */
};

struct request {
    struct task task;
    struct service *service;
    struct arena arena; /* lives as long as the request */
    int64_t started_at;
    char request_id[REQUEST_ID_SIZE];

    /* What was sent. Absent text is NULL. */
    const char *method;
    const char *path; /* still percent-encoded */
    const char *content_type;
    const char *accept;
    const char *authorization;
    const char *idempotency_key;
    const char *origin;
    const char *if_none_match;
    const char *last_event_id;
    struct parameter query[MAX_PARAMETERS];
    size_t query_count;
    char *body;
    size_t body_size;

    /* What the route made of the path. */
    const struct route *route;
    const char *cohort_name;
    const char *id; /* of a subject, model, job or prediction */
    const char *visit;

    /* For steps. */
    struct db *db;
    struct token token; /* with an id of 0 on a route that needs none */
    int64_t subject;    /* the key of the one person whom it is about, for the audit trail */
    struct cohort cohort;
    enum stage stage;
    void *state;
    void (*release_state)(void *state);
    bool under_way;        /* part of its work is done, so a full queue no longer refuses it */
    bool erases_models;    /* so the cohort's model leaves memory after the commit */
    int64_t damaged_model; /* a key: it is dropped, and the step that failed on it runs again */
    const struct answer *answers; /* that it stored, for the metrics */
    size_t answer_count;
    bool negotiates; /* its reply depends on Accept */
    struct reply reply;
    const char *details; /* a JSON object whose members join the reply, even a refusal; or NULL */
    step_function *epilogue; /* takes a successful reply, outside any transaction, and goes on */
    struct rendering *rendering;

    /* For the dispatcher. */
    step_function *step;
    step_function *next_step;
    step_function *step_to_repeat; /* once a damaged model is dropped */
    uint64_t epoch;
    struct write write;
    struct error error;
    struct idempotency_record record;
    struct mention *mentions;
    enum stage next_stage;
    enum stage stage_to_repeat;
    bool streaming; /* its reply has begun */
    bool fingerprinted;
    bool audited;
    bool has_waited;     /* since its last step, so its token is checked again */
    int64_t awaited_job; /* with ?wait=true, once the job is accepted */
    void (*resume)(struct request *request);
};

/* The value of a query parameter, or NULL. */
const char *request_query(const struct request *request, const char *name);

/* A parameter that is "true" or "false"; absent is false. */
MUST_USE enum status request_flag(bool *out, const struct request *request, const char *name,
                                  struct error *error);

/* A parameter that is a date or a time. If it is absent, `time` is left as it is. */
MUST_USE enum status request_time(int64_t *time, const struct request *request, const char *name,
                                  struct error *error);

MUST_USE enum status request_page(struct page *out, const struct request *request,
                                  struct error *error);

/* Whether on_conflict is "replace". */
MUST_USE enum status request_replaces(bool *out, const struct request *request,
                                      struct error *error);

bool request_has_type(const struct request *request, const char *type);

/* The body's format, by its Content-Type: INPUT_ANY for a form with several files. */
MUST_USE enum status request_format(enum input_format *out, const struct request *request,
                                    struct error *error);

/* The body as a JSON object, which the caller owns. No body is an empty object. */
MUST_USE enum status request_json(json_t **out, const struct request *request, struct error *error);

/* Zeroed memory for the handler's steps to share, which `release` tidies when the request ends. */
void *request_new_state(struct request *request, size_t size, void (*release)(void *state));

/* Ends a step by naming the next. */
enum status request_continue(struct request *request, enum stage stage, step_function *step);

/* These end a step with a reply. The first takes `json`; for both, NULL means that memory ran
 * out. Text must outlive the request. */
MUST_USE enum status request_reply(struct request *request, unsigned status, json_t *json,
                                   struct error *error);
MUST_USE enum status request_reply_text(struct request *request, unsigned status, const char *text,
                                        struct error *error);
enum status request_reply_empty(struct request *request);

/* `json` is the text of an object that has members. Gives it with the request's details. */
const char *request_add_details(struct request *request, const char *json);

/* Sets Location to the cohort's path, followed by the formatted text. */
void request_locate(struct request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says whom a write is about (either key may be 0): for the audit trail, and so that a reply kept
 * for retries is erased with them. */
void request_mention(struct request *request, int64_t subject, int64_t prediction);

#endif
