/* Enrolled visits. Their cells are indexed by the cohort's dictionary. */
#ifndef SERVER_STORE_VISITS_H
#define SERVER_STORE_VISITS_H

#include "server/store/dictionary.h"

struct stored_visit {
    struct visit visit;
    int64_t key; /* 0 until it is stored */
    int64_t subject;
    bool excluded;
};

/* Where visits are read from, and where their memory comes from. Without a dictionary, they come
 * without features, scores or sources. */
struct visit_reader {
    struct db *db;
    struct arena *arena;
    int64_t cohort;
    const struct dictionary *dictionary;
};

/* A visit with everything missing, and room for every cell and source of the dictionary. */
bool visits_blank(struct stored_visit *out, const struct visit_reader *reader);

/* These have the same room. A visit is found by its name in either case of A to Z. */
bool visits_find(struct stored_visit *out, const struct visit_reader *reader,
                 const char *subject_id, const char *name);
bool visits_next(struct stored_visit *out, const struct visit_reader *reader,
                 const char *subject_id, const char *after_name);

/* Whether a visit with this one's subject id and name is stored. */
bool visits_exist(struct db *db, int64_t cohort, const struct visit *visit);

/* No cohort has more visits than this, which is cheaper to learn than a count. */
int64_t visits_bound(struct db *db);

/* Appends every visit that is not excluded to the dictionary's table, unless that would be huge
 * and nearly empty. */
MUST_USE enum status visits_load_for_fit(struct dictionary *dictionary, struct db *db,
                                         struct error *error);

/* Adds the visit, or replaces the one with its key. Its subject key must be set. */
void visits_save(struct db *db, const struct dictionary *dictionary, struct stored_visit *stored);

void visits_delete(struct db *db, int64_t visit);

#endif
