/* The PostgreSQL driver's connection: making it, making it again, and reading its failures. */
#ifndef SERVER_STORE_POSTGRES_SESSION_H
#define SERVER_STORE_POSTGRES_SESSION_H

#include "server/store/driver.h"
#include "server/store/postgres_link.h"

struct session {
    char *url;
    PGconn *link;    /* NULL while there is none */
    uint64_t number; /* rises with each link, whose prepared statements are its own */
    int64_t backend; /* the server's process for the last link that was made, or 0 */
};

/* Connects only when the first statement comes. */
void session_open(struct db *db, const char *url);
void session_close(struct db *db);
bool session_in_transaction(struct db *db);

/* Begins a transaction unless one is open, on a new link if the last was lost. */
MUST_USE bool session_enter(struct db *db);

/* Follows one of libpq's PQsend functions. Gives the result, or NULL with the transaction failed.
 */
PGresult *session_receive(struct db *db, bool was_sent);

#endif
