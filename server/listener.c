#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Numeric addresses only: the daemon asks no name server. */
static struct addrinfo *parse_address(const char *address)
{
    const char *colon = strrchr(address, ':');
    if (colon == NULL) {
        return NULL;
    }
    const char *port = colon + 1;
    size_t digits = strspn(port, "0123456789");
    if (digits == 0 || port[digits] != '\0' || strtoul(port, NULL, 10) > UINT16_MAX) {
        return NULL;
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    char host[INET6_ADDRSTRLEN];
    (void)snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets,
                   address + brackets);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    const char *numeric = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    return getaddrinfo(numeric, port, &hints, &found) == 0 ? found : NULL;
}

static bool is_loopback(const struct addrinfo *address)
{
    if (address->ai_family == AF_INET6) {
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
    }
    uint32_t host = ntohl(((const struct sockaddr_in *)address->ai_addr)->sin_addr.s_addr);
    return host >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool switch_on(int socket, int option)
{
    int on = 1;
    return setsockopt(socket, SOL_SOCKET, option, &on, sizeof on) == 0;
}

/* The first socket offers to share only once it has the port. So a port that is in use is still
 * refused, and a second daemon never gets some of the first one's clients. */
static bool add_socket(struct listener *listener, struct addrinfo *address)
{
    int added = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (added < 0) {
        return false;
    }
    bool is_first = listener->count == 0;
    listener->sockets[listener->count++] = added;
    return switch_on(added, SO_REUSEADDR) && (is_first || switch_on(added, SO_REUSEPORT)) &&
           bind(added, address->ai_addr, address->ai_addrlen) == 0 &&
           listen(added, SOMAXCONN) == 0 && switch_on(added, SO_REUSEPORT) &&
           getsockname(added, address->ai_addr, &address->ai_addrlen) == 0;
}

static bool bind_and_listen(struct listener *out, struct addrinfo *address)
{
    for (size_t left = usable_cores(); left > 0; left--) {
        if (!add_socket(out, address)) {
            return false;
        }
    }
    char host[INET6_ADDRSTRLEN];
    char port[8];
    if (getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    (void)snprintf(out->address, sizeof out->address,
                   address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

enum status listener_open(struct listener *out, const char *address, bool allow_remote,
                          struct error *error)
{
    *out = (struct listener){0};
    struct addrinfo *parsed = parse_address(address);
    if (parsed == NULL) {
        return fail(error, STATUS_INVALID, "invalid_address",
                    "--listen takes an address and a port, such as 127.0.0.1:8080 or [::1]:8080");
    }
    enum status status = STATUS_OK;
    if (!allow_remote && !is_loopback(parsed)) {
        status = fail(error, STATUS_INVALID, "remote_address",
                      "%s is beyond loopback, where plain HTTP would expose tokens and patients' "
                      "data; give --tls-cert and --tls-key, or behind a TLS proxy on a trusted "
                      "network add --allow-plain-http",
                      address);
    } else if (!bind_and_listen(out, parsed)) {
        status = fail(error, STATUS_FAILED, "cannot_listen", "cannot listen on %s: %s", address,
                      strerror(errno));
        while (out->count > 0) {
            (void)close(out->sockets[--out->count]);
        }
    }
    freeaddrinfo(parsed);
    return status;
}
