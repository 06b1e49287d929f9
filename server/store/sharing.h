/* What replicas need of the PostgreSQL database that they share. */
#ifndef SERVER_STORE_SHARING_H
#define SERVER_STORE_SHARING_H

#include "server/store/db.h"

/* A number that differs after any commit. */
int64_t sharing_mark(struct db *db);

#endif
