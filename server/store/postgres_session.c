#include "server/store/postgres_session.h"

#include <stdlib.h>
#include <string.h>

#include "api/text.h"
#include "server/log.h"

/* Writers take turns, as in SQLite. So a check and the write that follows it cannot be parted, and
 * ids rise in the order of commits, which event streams rely on. The lock's key is "NDX1". */
#define BEGIN_WRITING                                                                              \
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1313101873)"
#define BEGIN_READING "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

/* Every query has its index, and a plan made while a table was small would scan it ever after. A
 * dead machine's connections would count against max_connections for two hours. */
#define SETTINGS                                                                                   \
    "SET enable_seqscan = off; SET jit = off; SET standard_conforming_strings = on;"               \
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_user_timeout = '20s';"  \
    "SELECT pg_backend_pid()"

/* A replica that hangs or vanishes in mid-write loses its turn. */
#define WRITER_SETTINGS                                                                            \
    "SET idle_in_transaction_session_timeout = '20s'; SET lock_timeout = '60s';"                   \
    "SELECT set_config('synchronous_commit', 'on', false)"                                         \
    " WHERE current_setting('synchronous_commit') = 'off';" SETTINGS

void session_open(struct db *db, const char *url)
{
    struct session *session = db->connection = calloc(1, sizeof *session);
    if (!db_allocated(db, session)) {
        return;
    }
    session->url = strdup(url);
    if (db_allocated(db, session->url) && !link_url_is_sound(url)) {
        error_describe(&db->failure, STATUS_INVALID, "database_url",
                       "the URL must be like postgresql://USER:PASSWORD@HOST:PORT/NAME, with any "
                       "@, /, ?, & or %% inside a part percent-encoded");
    }
}

static void disconnect(struct session *session)
{
    PQfinish(session->link);
    session->link = NULL;
}

void session_close(struct db *db)
{
    struct session *session = db->connection;
    if (session != NULL) {
        disconnect(session);
        free(session->url);
        free(session);
    }
}

bool session_in_transaction(struct db *db)
{
    const struct session *session = db->connection;
    PGTransactionStatusType status = PQtransactionStatus(session->link);
    return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

/* Clients, even without a token, are not told where the database is. */
static void refuse(struct db *db)
{
    error_describe(&db->failure, STATUS_BUSY, DATABASE_UNAVAILABLE,
                   "the database cannot be reached; try again");
}

/* The log has each reason once, but for a failure at the start, which the command reports. */
static void lose_link(struct db *db, const char *reason)
{
    struct session *session = db->connection;
    char text[sizeof db->outage];
    text_excerpt(text, sizeof text, reason);
    bool is_news = strcmp(text, db->outage) != 0 && !(db->writable && session->backend == 0);
    memcpy(db->outage, text, sizeof text);
    refuse(db);
    if (is_news) {
        struct error error = db->failure;
        db_explain(db, &error);
        log_error(NULL, &error);
    }
    disconnect(session);
}

static bool begins_with(const char *state, const char *prefix)
{
    return strncmp(state, prefix, strlen(prefix)) == 0;
}

/* The states are in appendix A of PostgreSQL's manual. */
static void describe_failure(struct db *db, const PGresult *result)
{
    const struct session *session = db->connection;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state == NULL || PQstatus(session->link) != CONNECTION_OK || begins_with(state, "08") ||
        begins_with(state, "57P") || begins_with(state, "25006") || begins_with(state, "25P03")) {
        lose_link(db, PQerrorMessage(session->link));
    } else if (begins_with(state, "55P03") || begins_with(state, "57014") ||
               begins_with(state, "40")) {
        error_describe(&db->failure, STATUS_BUSY, "database_busy", "the database is busy");
    } else if (begins_with(state, "53100")) {
        error_describe(&db->failure, STATUS_FAILED, STORAGE_FULL, FULL_DISK);
    } else if (begins_with(state, "22021")) {
        error_describe(&db->failure, STATUS_MALFORMED, "invalid_text", "text must be UTF-8");
    } else {
        /* Only a message of class 22 quotes a value. */
        error_describe(
            &db->failure, STATUS_FAILED, "database_failed", "the database failed: %s (SQLSTATE %s)",
            begins_with(state, "22") ? "a value was refused"
                                     : PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
            state);
    }
}

PGresult *session_receive(struct db *db, bool was_sent)
{
    const struct session *session = db->connection;
    PGresult *result =
        was_sent ? link_receive(session->link, session->url, session->backend) : NULL;
    if (result == NULL) {
        lose_link(db, was_sent ? "it has stopped answering" : PQerrorMessage(session->link));
        return NULL;
    }
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
        return result;
    }
    describe_failure(db, result);
    PQclear(result);
    return NULL;
}

static bool execute(struct db *db, const char *sql)
{
    const struct session *session = db->connection;
    PQclear(session_receive(db, PQsendQuery(session->link, sql)));
    return !db_has_failed(db);
}

static bool connect_link(struct db *db)
{
    struct session *session = db->connection;
    session->link = link_open(session->url);
    session->number++;
    if (PQstatus(session->link) != CONNECTION_OK) {
        lose_link(db, session->link == NULL ? "out of memory" : PQerrorMessage(session->link));
        return false;
    }
    PGresult *result =
        session_receive(db, PQsendQuery(session->link, db->writable ? WRITER_SETTINGS : SETTINGS));
    if (result == NULL) {
        disconnect(session);
        return false;
    }
    session->backend = strtoll(PQgetvalue(result, 0, 0), NULL, 10);
    PQclear(result);
    db->outage[0] = '\0';
    return true;
}

bool session_enter(struct db *db)
{
    const struct session *session = db->connection;
    if (session_in_transaction(db)) {
        return true;
    }
    if (db->cut_off != NULL && *db->cut_off) {
        disconnect(db->connection);
        refuse(db);
        return false;
    }
    const char *begin = db->writable ? BEGIN_WRITING : BEGIN_READING;
    if (session->link != NULL) {
        if (execute(db, begin) || session->link != NULL) {
            return !db_has_failed(db);
        }
        db->failure.status = STATUS_OK; /* it broke while idle, so nothing is lost */
    }
    return connect_link(db) && execute(db, begin);
}
