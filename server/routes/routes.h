/* The routes of routes.def, and what their handlers share. */
#ifndef SERVER_ROUTES_ROUTES_H
#define SERVER_ROUTES_ROUTES_H

#include "api/job.h"
#include "server/request.h"
#include "server/store/predictions.h"
#include "server/store/visits.h"
#include "server/store/worklist.h"

/* Without ROUTE_BRIEF or ROUTE_WRITES, the first step runs on a request worker. */
enum route_flag {
    ROUTE_BRIEF = 1 << 0,  /* with a small body, the first step runs on the connection's thread */
    ROUTE_WRITES = 1 << 1, /* the first step runs on the writer */
    ROUTE_NEW_COHORT = 1 << 2, /* an admin may name a cohort that does not exist */
    /* The path names no cohort, yet a limited token may call: the handler asks auth_covers(). */
    ROUTE_SOME_COHORTS = 1 << 3,
    ROUTE_REPORTS = 1 << 4 /* its prediction takes the form that Accept asks for */
};

struct route {
    const char *method;
    const char *path;
    const char *parameters; /* separated by spaces */
    step_function *step;
    unsigned role; /* all of these are needed */
    unsigned flags;
};

#define ROUTE(method, path, role, parameters, step, flags) step_function step;
#include "server/routes/routes.def"
#undef ROUTE

/* Replies 202 with a job that the step has queued. With ?wait=true the request then goes on to
 * route_await_job(), whose reply is the result of the job's kind. */
MUST_USE enum status route_accept_job(struct request *request, int64_t id, struct error *error);
step_function route_await_job;

/* What the path names, or STATUS_NOT_FOUND. The visit comes as route_render_visit() gives it, and
 * `stored` holds only its keys and whether it is excluded. */
MUST_USE enum status route_read_visit(json_t **out, struct stored_visit *stored,
                                      struct request *request, struct error *error);
MUST_USE enum status route_find_prediction(struct stored_prediction *out, struct request *request,
                                           struct error *error);

/* The predictions that the query chooses. */
MUST_USE enum status route_read_filter(struct worklist_filter *out, const struct request *request,
                                       struct error *error);

/* The cohort's question, with the query's engine and level. */
MUST_USE enum status route_read_question(struct question *out, struct request *request,
                                         struct error *error);

/* A reference to one of the cohort's stored models, or STATUS_NOT_FOUND. A step that passes on
 * STATUS_DAMAGED runs again once the model has been dropped. */
MUST_USE enum status route_borrow_model(struct live_model **out, struct request *request,
                                        int64_t version, struct error *error);

/* On the writer. If that model served, a refit is ordered. */
void route_drop_damaged_model(struct request *request);

/* A stored reply, with the similar subjects who remain. */
json_t *route_render_prediction(struct request *request, const struct stored_prediction *stored);

/* Its stored explanation, or else a new one from the model that answered, which is a fitter's work.
 * STATUS_NOT_FOUND if there can be none. */
MUST_USE enum status route_explain(json_t **out, struct request *request,
                                   struct stored_prediction *stored, struct error *error);

/* A stored visit as a JSON subject, with "excluded". */
json_t *route_render_visit(const struct dictionary *dictionary, struct stored_visit *stored);

/* The replies to a finished fit, and to a finished evaluation. */
MUST_USE enum status route_reply_fitted(struct request *request, const struct job *job,
                                        struct error *error);
MUST_USE enum status route_reply_evaluated(struct request *request, const struct job *job,
                                           struct error *error);

#endif
