/* Scoring: the subjects in the body, or the stored visit that the path names.
 *
 * The usual request takes two steps: scoring_attempt() on the connection's thread, then storing on
 * the writer. Whatever is slow moves the attempt to a worker, and a cohort without a model makes it
 * wait. It starts afresh each time, from the cohort as it then is. */
#ifndef SERVER_ROUTES_SCORING_H
#define SERVER_ROUTES_SCORING_H

#include "server/routes/routes.h"

/* The request's state. */
struct scoring {
    struct question question;
    bool explain;
    bool joint;
    int64_t job;            /* the fit that it waits for */
    int64_t stored_subject; /* whose visit the path names */
    struct cohort cohort;   /* as it was when the answers were made */
    struct input input;
    struct layout layout;
    struct live_model *live;
    struct answer_context context;
    const size_t *order;           /* of the rows */
    size_t answered;               /* of that order */
    struct prediction *transduced; /* by row, in a joint batch */
    struct answer *answers;
    const char *reply;
};

/* predict.c */
step_function scoring_attempt;

/* scoring_input.c. `features` are the model's, or NULL while there is none. */
MUST_USE enum status scoring_read_input(struct request *request, const struct names *features,
                                        struct error *error);

/* For a dry run: replies with how the subjects in the body would be read, and scores no one. */
step_function scoring_rehearse;

/* scoring_answers.c: answers the input with the live model, stores the answers, and replies. */
step_function scoring_answer;

#endif
