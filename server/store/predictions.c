#include "server/store/predictions.h"

#include <string.h>

#include "server/clock.h"
#include "server/store/feed.h"
#include "server/store/worklist.h"

#define SELECT_PREDICTION                                                                          \
    "SELECT id, subject, name, reply, input, (SELECT name FROM subject WHERE id = p.subject)"      \
    " FROM prediction p WHERE "

bool layout_pack(struct layout *out, struct arena *arena, const struct names *features)
{
    size_t size = 0;
    for (size_t i = 0; i < features->count; i++) {
        size += strlen(features->items[i]) + 1;
    }
    char *names = arena_reserve(arena, size + 1, 1);
    if (names == NULL) {
        return false;
    }
    char *end = names;
    for (size_t i = 0; i < features->count; i++) {
        end = stpcpy(end, features->items[i]) + 1;
    }
    *out = (struct layout){.names = {names, size}, .hash = digest_of(names, size)};
    return true;
}

int64_t predictions_add_layout(struct db *db, int64_t cohort, const struct layout *layout)
{
    int64_t key = db_scalar(db, "SELECT id FROM layout WHERE cohort = ?1 AND hash = ?2",
                            INTEGER(cohort), DIGEST(&layout->hash));
    if (key != 0) {
        return key;
    }
    return db_insert(db, "INSERT INTO layout (cohort, hash, names) VALUES (?1, ?2, ?3)",
                     INTEGER(cohort), DIGEST(&layout->hash),
                     BLOB(layout->names.data, layout->names.size));
}

void predictions_add(struct db *db, int64_t cohort, int64_t layout,
                     struct stored_prediction *prediction)
{
    const struct answer *answer = &prediction->answer;
    int64_t day = answer->time / DAY;
    int64_t category = worklist_add(db, cohort, &answer->category, day);
    prediction->key = db_insert(
        db,
        "INSERT INTO prediction (cohort, name, subject, category, reply, input,"
        " layout, cells, day) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        INTEGER(cohort), TEXT(answer->id), OPTIONAL(prediction->subject), INTEGER(category),
        TEXT(answer->reply), TEXT(answer->input), INTEGER(layout),
        BLOB(answer->features.values, answer->features.count * sizeof(double)), INTEGER(day));
    feed_add_prediction(db, cohort, prediction->key);
}

static bool read_prediction(struct stored_prediction *out, struct query *query, struct arena *arena)
{
    if (!query_next(query)) {
        return false;
    }
    *out = (struct stored_prediction){.key = query_integer(query, 0),
                                      .subject = query_integer(query, 1),
                                      .answer = {.reply = query_copy(query, 3, arena),
                                                 .input = query_copy(query, 4, arena),
                                                 .subject_id = query_copy(query, 5, arena)}};
    (void)snprintf(out->answer.id, sizeof out->answer.id, "%s", query_text(query, 2));
    return true;
}

bool predictions_find(struct stored_prediction *out, struct db *db, struct arena *arena,
                      int64_t cohort, const char *id)
{
    return read_prediction(
        out, db_query(db, SELECT_PREDICTION "cohort = ?1 AND name = ?2", INTEGER(cohort), TEXT(id)),
        arena);
}

bool predictions_previous(struct stored_prediction *prediction, struct db *db, struct arena *arena,
                          int64_t subject)
{
    const char *id = arena_text(arena, prediction->answer.id);
    return read_prediction(
        prediction,
        db_query(db, SELECT_PREDICTION "subject = ?1 AND name < ?2 ORDER BY p.name DESC LIMIT 1",
                 INTEGER(subject), TEXT(id)),
        arena);
}

struct names predictions_read_features(struct stored_prediction *prediction, struct db *db,
                                       struct arena *arena)
{
    struct names features = {0};
    struct query *query = db_query(
        db,
        "SELECT names, cells FROM prediction p JOIN layout l ON l.id = p.layout WHERE p.id = ?1",
        INTEGER(prediction->key));
    if (!query_next(query)) {
        return features;
    }
    size_t size = query_bytes(query, 0).size;
    const char *names = query_text(query, 0); /* as text, it is sure to end in NUL */
    for (size_t at = 0; at < size; at += strlen(names + at) + 1) {
        (void)names_add(&features, arena, names + at);
    }
    struct bytes cells = query_bytes(query, 1);
    size_t count = cells.size / sizeof(double);
    double *values = count == 0 ? NULL : arena_copy(arena, cells.data, count, sizeof(double));
    if (arena->failed) {
        db_fail_memory(db);
    } else {
        prediction->answer.features = (struct cells){values, count};
    }
    return features;
}

void predictions_set_subject(struct db *db, int64_t prediction, int64_t subject)
{
    db_run(db, "UPDATE prediction SET subject = ?2 WHERE id = ?1", INTEGER(prediction),
           INTEGER(subject));
}

void predictions_delete(struct db *db, const struct stored_prediction *prediction)
{
    db_run(db, "DELETE FROM prediction WHERE id = ?1", INTEGER(prediction->key));
    db_run(db,
           "DELETE FROM subject WHERE id = ?1 AND ever_enrolled = 0"
           " AND NOT EXISTS (SELECT 1 FROM prediction WHERE subject = ?1)",
           INTEGER(prediction->subject));
}
