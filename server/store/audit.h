/* The audit trail's rows, which are only ever added. A person appears as their subject key, which
 * is never reused: once they are erased, nothing leads from it to their id. */
#ifndef SERVER_STORE_AUDIT_H
#define SERVER_STORE_AUDIT_H

#include "server/store/db.h"

/* What is absent is 0 or NULL. */
struct audit_entry {
    int64_t at;
    const char *request_id;
    int64_t token;
    const char *method;
    const char *route;
    unsigned status;
    const char *cohort;
    int64_t subject;
    const char *object; /* the id of a prediction, model, job or token */
    /* Set by audit_next(). */
    int64_t id;
    const char *token_name;
    const char *subject_id;
};

/* Entries from `since` up to `until`, with an id below `end_id`. A 0 or NULL passes any. */
struct audit_filter {
    int64_t end_id;
    int64_t since;
    int64_t until;
    int64_t token;
    const char *cohort;
    const char *subject_id;
    size_t limit;
};

void audit_add(struct db *db, const struct audit_entry *entry);

/* The id of the newest entry, and whether the entry with an id is that of a request. */
int64_t audit_last_id(struct db *db);
bool audit_has(struct db *db, int64_t id, const char *request_id);

/* Newest first. An entry's text is borrowed until the next. */
struct query *audit_search(struct db *db, const struct audit_filter *filter);
bool audit_next(struct audit_entry *out, struct query *search);

#endif
