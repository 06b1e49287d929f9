#include "server/store/patients.h"

#include "api/trajectory.h"

enum {
    RECENT_PREDICTIONS = 100
};

const char *patients_find(struct db *db, struct arena *arena, int64_t cohort,
                          const struct digest *patient)
{
    struct query *query = db_query(db,
                                   "SELECT name FROM crosswalk c JOIN subject s ON s.id = c.subject"
                                   " WHERE c.cohort = ?1 AND patient = ?2",
                                   INTEGER(cohort), DIGEST(patient));
    return query_next(query) ? query_copy(query, 0, arena) : NULL;
}

void patients_link(struct db *db, int64_t cohort, const struct digest *patient, int64_t subject)
{
    db_run(db,
           "INSERT INTO crosswalk VALUES (?1, ?2, ?3)"
           " ON CONFLICT (cohort, patient) DO UPDATE SET subject = ?3",
           INTEGER(cohort), DIGEST(patient), INTEGER(subject));
}

bool patients_is_linked(struct db *db, int64_t subject)
{
    return db_scalar(db, "SELECT 1 FROM crosswalk WHERE subject = ?1", INTEGER(subject)) != 0;
}

bool patients_exist(struct db *db)
{
    return db_scalar(db,
                     "SELECT 1 FROM crosswalk UNION ALL SELECT 1 FROM subject"
                     " WHERE substr(name, 1, length(?1)) = ?1 LIMIT 1",
                     TEXT(PSEUDONYM_PREFIX)) != 0;
}

bool patients_have_key(struct db *db)
{
    return db_number(db, "SELECT 1 FROM key_check") != 0;
}

void patients_set_key(struct db *db, const struct digest *key)
{
    db_script(db, "DELETE FROM key_check");
    if (key != NULL) {
        struct digest digest = digest_of(key->bytes, sizeof key->bytes);
        db_run(db, "INSERT INTO key_check VALUES (?1)", DIGEST(&digest));
    }
}

bool patients_is_key(struct db *db, const struct digest *key)
{
    struct digest digest = digest_of(key->bytes, sizeof key->bytes);
    return db_scalar(db, "SELECT 1 FROM key_check WHERE digest = ?1", DIGEST(&digest)) != 0;
}

void patients_merge(struct db *db, int64_t scored, int64_t subject)
{
    db_run(db, "UPDATE prediction SET subject = ?2 WHERE subject = ?1", INTEGER(scored),
           INTEGER(subject));
    db_run(db, "UPDATE mention SET subject = ?2 WHERE subject = ?1", INTEGER(scored),
           INTEGER(subject));
    db_run(db, "INSERT INTO merged_subject VALUES (?1, ?2)", INTEGER(scored), INTEGER(subject));
    db_run(db, "DELETE FROM subject WHERE id = ?1", INTEGER(scored));
}

void patients_note_report(struct db *db, int64_t prediction, const char *study, const char *series,
                          const char *instance)
{
    db_run(db,
           "INSERT INTO structured_report VALUES (?1, ?2, ?3, ?4)"
           " ON CONFLICT (prediction)"
           " DO UPDATE SET study_uid = ?2, series_uid = ?3, instance_uid = ?4",
           INTEGER(prediction), TEXT(study), TEXT(series), TEXT(instance));
}

/* A visit that is not named gets the default name, so dates and ages must agree as well. */
const char *patients_find_replaced(struct db *db, struct arena *arena, int64_t cohort,
                                   const struct visit *visit, const char *engine)
{
    struct query *query =
        db_query(db,
                 "SELECT json_object('id', name, 'sr', json(coalesce("
                 "  (SELECT json_object('study_uid', study_uid, 'series_uid', series_uid,"
                 "   'instance_uid', instance_uid) FROM structured_report WHERE prediction = p.id),"
                 "  (reply -> 'replaces') -> 'sr')))"
                 " FROM (SELECT id, name, reply, input FROM prediction"
                 "  WHERE subject = (SELECT id FROM subject WHERE cohort = ?1 AND name = ?2)"
                 "  ORDER BY name DESC LIMIT ?3) p"
                 " WHERE lower(input ->> 'visit') = lower(?4) AND reply ->> 'engine' = ?5"
                 " AND coalesce(abs(julianday(input ->> 'date') - julianday(?6)), 0) <= ?7"
                 " AND coalesce(abs(CAST(input ->> 'age' AS REAL) - ?8), 0) <= ?9 LIMIT 1",
                 INTEGER(cohort), TEXT(visit->subject_id), INTEGER(RECENT_PREDICTIONS),
                 TEXT(visit->name), TEXT(engine), TEXT(visit->date), INTEGER(SAME_VISIT_DAYS),
                 REAL(visit->age), INTEGER(SAME_VISIT_YEARS_OF_AGE));
    return query_next(query) ? query_copy(query, 0, arena) : NULL;
}
