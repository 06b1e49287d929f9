/* Idempotency-Key: a request that comes again gets its first reply, and has no second effect. */
#ifndef SERVER_REPLAY_H
#define SERVER_REPLAY_H

#include "server/request.h"

/* Sets the reply if the request's key has a record, and fails if that is of another request, or
 * has been erased. Called before every step, so that of two copies in flight only the first to
 * write takes effect.
 */
MUST_USE enum status replay_look_up(struct request *request, struct error *error);

/* For a request without a key: it is replayed if it comes again and has the same `outcome`. */
void replay_imply_key(struct request *request, const char *outcome);

/* Records the reply of a write step, in the same savepoint. */
void replay_record(struct request *request);

#endif
