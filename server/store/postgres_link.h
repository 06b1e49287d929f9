/* One libpq connection, on which no wait for a dead server is endless. */
#ifndef SERVER_STORE_POSTGRES_LINK_H
#define SERVER_STORE_POSTGRES_LINK_H

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether libpq can read the URL, and will quote no piece of its password. */
bool link_url_is_sound(const char *url);

/* Connects to whichever of the URL's hosts takes writes. PQstatus() says if that failed. */
PGconn *link_open(const char *url);

/* Waits for the last result of what was sent, for as long as the server's process `backend` is at
 * work on it. NULL if it is not, after which the link can only be closed. */
PGresult *link_receive(PGconn *link, const char *url, int64_t backend);

#endif
