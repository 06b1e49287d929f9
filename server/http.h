/* The HTTP server: the only part that knows libmicrohttpd. */
#ifndef SERVER_HTTP_H
#define SERVER_HTTP_H

#include "server/listener.h"
#include "server/service.h"
#include "server/tls.h"

struct http;

/* Serves with a thread for each of the listener's sockets, which it takes. `tls` is borrowed until
 * http_stop(), which is due even after a failure. */
MUST_USE enum status http_start(struct http **out, struct service *service,
                                const struct listener *listener, const struct tls *tls,
                                struct error *error);

/* Call after service_stop(). Lets the requests in progress be answered. Accepts NULL. */
void http_stop(struct http *http);

/* Percent-decodes in place. False if the result holds a NUL. */
bool http_unescape(char *text);

#endif
