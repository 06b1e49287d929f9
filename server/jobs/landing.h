/* Stores a fitted model and puts it into service. */
#ifndef SERVER_JOBS_LANDING_H
#define SERVER_JOBS_LANDING_H

#include "server/jobs/runner.h"

/* Ends the run, if it succeeds. Takes `model` and `card`; the card may be NULL for want of memory.
 */
MUST_USE enum status land_model(struct run *run, const struct snapshot *snapshot,
                                struct model *model, json_t *card, struct error *error);

#endif
