#include "server/store/postgres_link.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    SILENCE_MILLISECONDS = 3000
};

/* libpq's messages quote what it took for the host, the port or the database. After a bare / or @
 * in a password, or with no @ after it, that would be a piece of the password. */
bool link_url_is_sound(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *rest = scheme_end == NULL ? "" : scheme_end + strlen("://");
    const char *last_at = strrchr(rest, '@');
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_sound = options != NULL && (last_at == NULL || last_at == rest + strcspn(rest, "/?@"));
    for (const PQconninfoOption *option = options; is_sound && option->keyword != NULL; option++) {
        if (option->val != NULL && strcmp(option->keyword, "port") == 0) {
            is_sound = option->val[strspn(option->val, "0123456789,")] == '\0';
        }
    }
    PQconninfoFree(options);
    return is_sound;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* The URL overrides what stands before it, and is overridden by what follows. A standby would
 * still know a revoked token or an erased person, so not even a reader may use one. */
PGconn *link_open(const char *url)
{
    const char *keys[] = {"fallback_application_name", "connect_timeout",  "keepalives_idle",
                          "keepalives_interval",       "tcp_user_timeout", "dbname",
                          "target_session_attrs",      "client_encoding",  NULL};
    const char *values[] = {"neurodx", "5", "5", "2", "15000", url, "read-write", "UTF8", NULL};
    PGconn *link = PQconnectdbParams(keys, values, true);
    if (link != NULL) {
        PQsetNoticeProcessor(link, ignore_notice, NULL);
    }
    return link;
}

/* False after a silence. Otherwise PQgetResult() has a result, or a failure, without waiting. */
static bool await_result(PGconn *link, int milliseconds)
{
    while (PQisBusy(link)) {
        struct pollfd socket = {.fd = PQsocket(link), .events = POLLIN};
        int ready = poll(&socket, 1, milliseconds);
        if (ready == 0 || (ready < 0 && errno != EINTR)) {
            return false;
        }
        if (!PQconsumeInput(link)) {
            break;
        }
    }
    return true;
}

/* TCP's timeouts miss a server that hangs, and a proxy that has lost its other half. A deadline
 * would also end a long statement, such as a large cohort's deletion. So a second link asks. */
static bool is_at_work(const char *url, int64_t backend)
{
    char sql[192];
    (void)snprintf(sql, sizeof sql,
                   "SELECT 1 FROM pg_stat_activity WHERE pid = %" PRId64 " AND usename = "
                   "session_user AND wait_event_type IS DISTINCT FROM 'Client'",
                   backend);
    PGconn *link = link_open(url);
    PGresult *result = NULL;
    if (PQsendQuery(link, sql) && await_result(link, SILENCE_MILLISECONDS)) {
        result = PQgetResult(link);
    }
    bool is_listed = PQresultStatus(result) == PGRES_TUPLES_OK && PQntuples(result) > 0;
    PQclear(result);
    PQfinish(link);
    return is_listed;
}

PGresult *link_receive(PGconn *link, const char *url, int64_t backend)
{
    PGresult *last = NULL;
    for (;;) {
        while (!await_result(link, SILENCE_MILLISECONDS)) {
            /* The result may have come while we asked. */
            if (!is_at_work(url, backend) && !await_result(link, SILENCE_MILLISECONDS / 10)) {
                PQclear(last);
                return NULL;
            }
        }
        PGresult *result = PQgetResult(link);
        if (result == NULL) {
            return last;
        }
        PQclear(last);
        last = result;
        if (PQstatus(link) == CONNECTION_BAD) {
            return last;
        }
    }
}
