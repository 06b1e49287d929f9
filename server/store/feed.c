#include "server/store/feed.h"

void feed_add_prediction(struct db *db, int64_t cohort, int64_t prediction)
{
    db_run(db, "INSERT INTO event (cohort, prediction) VALUES (?1, ?2)", INTEGER(cohort),
           INTEGER(prediction));
}

void feed_add_erasure(struct db *db, int64_t cohort)
{
    db_run(db, "INSERT INTO event (cohort) VALUES (?1)", INTEGER(cohort));
}

int64_t feed_last_id(struct db *db)
{
    return db_number(db, "SELECT max(id) FROM event");
}

int64_t feed_id_bound(struct db *db)
{
    return db_number(db, "SELECT last_id FROM event_counter");
}

bool feed_next(struct event *out, struct db *db, int64_t cohort, int64_t id)
{
    struct query *query =
        db_query(db,
                 "SELECT e.id, p.name, c.diagnosis, c.site, c.abstained, c.has_warnings,"
                 " j.id, j.kind, j.state FROM event e"
                 " LEFT JOIN prediction p ON p.id = e.prediction"
                 " LEFT JOIN category c ON c.id = p.category LEFT JOIN job j ON j.id = e.job"
                 " WHERE e.cohort = ?1 AND e.id > ?2 ORDER BY e.id LIMIT 1",
                 INTEGER(cohort), INTEGER(id));
    if (!query_next(query)) {
        return false;
    }
    *out = (struct event){.id = query_integer(query, 0),
                          .prediction = query_text(query, 1),
                          .category = {.diagnosis = query_text(query, 2),
                                       .site = query_text(query, 3),
                                       .abstained = query_integer(query, 4) != 0,
                                       .has_warnings = query_integer(query, 5) != 0},
                          .job = query_integer(query, 6),
                          .job_kind = query_text(query, 7),
                          .job_state = query_text(query, 8)};
    return true;
}
