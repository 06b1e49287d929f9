/* What db.c asks of an engine. Only db.c and the drivers include this. */
#ifndef SERVER_STORE_DRIVER_H
#define SERVER_STORE_DRIVER_H

#include "server/store/db.h"

enum {
    QUERY_SLOTS = 509 /* a prime well above the number of queries in the store */
};

struct query {
    struct db *db;
    const char *sql;
    void *statement; /* the driver's; NULL until it has been started */
    struct query *next_open;
    bool open; /* listed in db->open, to be reset when the transaction ends */
};

struct db {
    const struct driver *driver;
    void *connection; /* the driver's */
    bool writable;
    struct error failure;
    char outage[448];           /* why the server is out of reach */
    const atomic_bool *cut_off; /* see db_heed() */
    struct query *open;
    size_t query_count;
    struct query queries[QUERY_SLOTS];
};

/* A driver reports a failure in db->failure. Nothing is started, stepped or run after one. */
struct driver {
    void (*open)(struct db *db, const char *location);
    void (*close)(struct db *db); /* with its statements; also after a failure to open */
    void (*begin)(struct db *db);
    bool (*in_transaction)(struct db *db);
    void (*script)(struct db *db, const char *sql);

    void (*start)(struct query *query, const struct value *values, size_t count);
    bool (*next)(struct query *query);
    int64_t (*run)(struct query *query);
    int64_t (*insert)(struct query *query);
    void (*reset)(struct query *query);

    int64_t (*integer)(struct query *query, int column);
    double (*real)(struct query *query, int column);
    const char *(*text)(struct query *query, int column);
    struct bytes (*bytes)(struct query *query, int column);
};

extern const struct driver sqlite_driver;
extern const struct driver postgres_driver;

static inline bool db_has_failed(const struct db *db)
{
    return db->failure.status != STATUS_OK;
}

#endif
