/* The driver for PostgreSQL. Values travel in binary, so doubles keep their bits. A statement runs
 * when its first row is asked for, and all its rows arrive at once: a query needs its LIMIT. */
#include <assert.h>
#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/store/dialect.h"
#include "server/store/postgres_session.h"

enum {
    MAX_VALUES = 32,
    BINARY = 1,

    /* Types, from the catalogue pg_type. */
    TYPE_BYTEA = 17,
    TYPE_INT8 = 20,
    TYPE_TEXT = 25,
    TYPE_FLOAT8 = 701,
    TYPE_NUMERIC = 1700
};

struct statement {
    uint64_t prepared_in; /* the session's number */
    char name[8];
    int count;
    Oid types[MAX_VALUES];
    const char *values[MAX_VALUES];
    int sizes[MAX_VALUES];
    uint64_t numbers[MAX_VALUES]; /* big-endian; `values` points here */
    PGresult *result;
    int row;
};

static void reset(struct query *query)
{
    struct statement *statement = query->statement;
    if (statement != NULL) {
        PQclear(statement->result);
        statement->result = NULL;
    }
}

static void close_connection(struct db *db)
{
    for (size_t i = 0; i < QUERY_SLOTS; i++) {
        reset(&db->queries[i]);
        free(db->queries[i].statement);
    }
    session_close(db);
}

/* The first statement begins the transaction, so a request that reads nothing needs no server. */
static void begin(struct db *db)
{
    (void)db;
}

static void script(struct db *db, const char *sql)
{
    const struct session *session = db->connection;
    char *text = dialect_translate(sql, "");
    if (db_allocated(db, text) && session_enter(db)) {
        PQclear(session_receive(db, PQsendQuery(session->link, text)));
    }
    free(text);
}

static void bind_value(struct statement *statement, size_t index, const struct value *value)
{
    static const Oid types[] = {[VALUE_NULL] = TYPE_INT8, /* only OPTIONAL() makes one */
                                [VALUE_INTEGER] = TYPE_INT8,
                                [VALUE_REAL] = TYPE_FLOAT8,
                                [VALUE_TEXT] = TYPE_TEXT,
                                [VALUE_BLOB] = TYPE_BYTEA};
    struct bytes bytes = value->bytes;
    if (value->type == VALUE_TEXT) {
        bytes.size = bytes.data == NULL ? 0 : strlen(bytes.data);
    } else if (value->type == VALUE_BLOB) {
        bytes.data = bytes.size == 0 ? "" : bytes.data;
    } else if (value->type == VALUE_INTEGER || (value->type == VALUE_REAL && !isnan(value->real))) {
        uint64_t bits = (uint64_t)value->integer;
        if (value->type == VALUE_REAL) {
            memcpy(&bits, &value->real, sizeof bits);
        }
        statement->numbers[index] = htobe64(bits);
        bytes = (struct bytes){&statement->numbers[index], sizeof bits};
    }
    statement->types[index] = types[value->type];
    statement->values[index] = bytes.data;
    statement->sizes[index] = (int)bytes.size;
}

static void start(struct query *query, const struct value *values, size_t count)
{
    assert(count <= MAX_VALUES);
    if (query->statement == NULL) {
        query->statement = calloc(1, sizeof(struct statement));
    }
    struct statement *statement = query->statement;
    if (!db_allocated(query->db, statement)) {
        return;
    }
    reset(query);
    statement->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        bind_value(statement, i, &values[i]);
    }
}

static bool prepare(struct query *query, const char *suffix)
{
    struct db *db = query->db;
    const struct session *session = db->connection;
    struct statement *statement = query->statement;
    if (statement->prepared_in == session->number) {
        return true;
    }
    (void)snprintf(statement->name, sizeof statement->name, "q%d", (int)(query - db->queries));
    char *text = dialect_translate(query->sql, suffix);
    if (db_allocated(db, text)) {
        PQclear(session_receive(db, PQsendPrepare(session->link, statement->name, text,
                                                  statement->count, statement->types)));
    }
    free(text);
    statement->prepared_in = db_has_failed(db) ? 0 : session->number;
    return !db_has_failed(db);
}

static bool execute(struct query *query, const char *suffix)
{
    const struct session *session = query->db->connection;
    struct statement *statement = query->statement;
    if (statement->result == NULL && session_enter(query->db) && prepare(query, suffix)) {
        int formats[MAX_VALUES];
        for (size_t i = 0; i < MAX_VALUES; i++) {
            formats[i] = BINARY;
        }
        statement->result = session_receive(
            query->db, PQsendQueryPrepared(session->link, statement->name, statement->count,
                                           statement->values, statement->sizes, formats, BINARY));
        statement->row = -1;
    }
    return statement->result != NULL;
}

static bool next(struct query *query)
{
    struct statement *statement = query->statement;
    return execute(query, "") && ++statement->row < PQntuples(statement->result);
}

static int64_t run(struct query *query)
{
    const struct statement *statement = query->statement;
    return execute(query, "") ? strtoll(PQcmdTuples(statement->result), NULL, 10) : 0;
}

static int64_t insert(struct query *query)
{
    return execute(query, " RETURNING id") ? query_scalar(query) : 0;
}

/* libpq ends every value with NUL. */
static const char *read_text(struct query *query, int column)
{
    const struct statement *statement = query->statement;
    return PQgetisnull(statement->result, statement->row, column)
               ? NULL
               : PQgetvalue(statement->result, statement->row, column);
}

static struct bytes read_bytes(struct query *query, int column)
{
    const struct statement *statement = query->statement;
    return (struct bytes){PQgetvalue(statement->result, statement->row, column),
                          (size_t)PQgetlength(statement->result, statement->row, column)};
}

/* A boolean or an integer of any width. A sum of integers is neither until it is cast. */
static int64_t read_integer(struct query *query, int column)
{
    const struct statement *statement = query->statement;
    assert(PQftype(statement->result, column) != TYPE_NUMERIC);
    struct bytes bytes = read_bytes(query, column);
    const unsigned char *digits = bytes.data;
    uint64_t bits = bytes.size > 0 && digits[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | digits[i];
    }
    return (int64_t)bits;
}

static double read_real(struct query *query, int column)
{
    double value = NAN;
    if (read_text(query, column) != NULL) {
        int64_t bits = read_integer(query, column);
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

const struct driver postgres_driver = {.open = session_open,
                                       .close = close_connection,
                                       .begin = begin,
                                       .in_transaction = session_in_transaction,
                                       .script = script,
                                       .start = start,
                                       .next = next,
                                       .run = run,
                                       .insert = insert,
                                       .reset = reset,
                                       .integer = read_integer,
                                       .real = read_real,
                                       .text = read_text,
                                       .bytes = read_bytes};
