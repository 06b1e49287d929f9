#include "server/store/audit.h"

void audit_add(struct db *db, const struct audit_entry *entry)
{
    db_run(db,
           "INSERT INTO audit (created_at, request, token, method, route, status, cohort, subject,"
           " object) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
           INTEGER(entry->at), TEXT(entry->request_id), INTEGER(entry->token), TEXT(entry->method),
           TEXT(entry->route), INTEGER(entry->status), TEXT(entry->cohort),
           OPTIONAL(entry->subject), TEXT(entry->object));
}

int64_t audit_last_id(struct db *db)
{
    return db_number(db, "SELECT max(id) FROM audit");
}

bool audit_has(struct db *db, int64_t id, const char *request_id)
{
    return db_scalar(db, "SELECT 1 FROM audit WHERE id = ?1 AND request = ?2", INTEGER(id),
                     TEXT(request_id)) != 0;
}

#define SEARCH(subjects)                                                                           \
    "SELECT a.created_at, request, token, method, route, status, a.cohort, subject, object, a.id," \
    " (SELECT name FROM token WHERE id = a.token),"                                                \
    " (SELECT name FROM subject WHERE id ="                                                        \
    "  coalesce((SELECT subject FROM merged_subject WHERE former = a.subject), a.subject))"        \
    " FROM audit a"                                                                                \
    " WHERE a.id < ?1 AND a.created_at >= ?2 AND a.created_at < ?3"                                \
    " AND (?4 = 0 OR token = ?4) AND (?5 = '' OR a.cohort = ?5) AND " subjects                     \
    " ORDER BY a.id DESC LIMIT ?7"

struct query *audit_search(struct db *db, const struct audit_filter *filter)
{
    /* Two statements, so that the second can use the index. */
    const char *sql = filter->subject_id == NULL
                          ? SEARCH("?6 = ''")
                          : SEARCH("subject IN (SELECT id FROM subject WHERE name = ?6 UNION ALL"
                                   " SELECT former FROM merged_subject m"
                                   " JOIN subject s ON s.id = m.subject WHERE name = ?6)");
    return db_query(db, sql, INTEGER(filter->end_id), INTEGER(filter->since),
                    INTEGER(filter->until), INTEGER(filter->token),
                    TEXT(filter->cohort ? filter->cohort : ""),
                    TEXT(filter->subject_id ? filter->subject_id : ""), INTEGER(filter->limit));
}

bool audit_next(struct audit_entry *out, struct query *search)
{
    if (!query_next(search)) {
        return false;
    }
    *out = (struct audit_entry){.at = query_integer(search, 0),
                                .request_id = query_text(search, 1),
                                .token = query_integer(search, 2),
                                .method = query_text(search, 3),
                                .route = query_text(search, 4),
                                .status = (unsigned)query_integer(search, 5),
                                .cohort = query_text(search, 6),
                                .subject = query_integer(search, 7),
                                .object = query_text(search, 8),
                                .id = query_integer(search, 9),
                                .token_name = query_text(search, 10),
                                .subject_id = query_text(search, 11)};
    return true;
}
