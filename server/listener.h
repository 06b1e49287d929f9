/* The listening sockets: one for each core, all on one port. The kernel shares clients out among
 * them, whereas on a single socket the first thread to wake would take a whole burst. */
#ifndef SERVER_LISTENER_H
#define SERVER_LISTENER_H

#include <stdbool.h>

#include "core/status.h"
#include "server/cores.h"

struct listener {
    int sockets[MAX_CORES];
    size_t count;
    char address[128]; /* with the real port, where 0 was asked for */
};

/* `address` is IPV4:PORT, [IPV6]:PORT or localhost:PORT. A malformed address, or one beyond
 * loopback without `allow_remote`, is STATUS_INVALID. */
MUST_USE enum status listener_open(struct listener *out, const char *address, bool allow_remote,
                                   struct error *error);

#endif
