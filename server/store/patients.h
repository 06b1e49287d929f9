/* The crosswalk from a patient's keyed hash to a subject, and the Structured Reports given out. */
#ifndef SERVER_STORE_PATIENTS_H
#define SERVER_STORE_PATIENTS_H

#include "core/table.h"
#include "server/store/digest.h"

#define PSEUDONYM_PREFIX "dcm-"

/* The id of the subject that a patient is linked to, or NULL. */
const char *patients_find(struct db *db, struct arena *arena, int64_t cohort,
                          const struct digest *patient);

void patients_link(struct db *db, int64_t cohort, const struct digest *patient, int64_t subject);
bool patients_is_linked(struct db *db, int64_t subject);

/* Whether any cohort holds a link or a pseudonym. */
bool patients_exist(struct db *db);

/* The database holds a digest of the key of patients' pseudonyms, never the key. Setting NULL
 * leaves it with none. */
bool patients_have_key(struct db *db);
void patients_set_key(struct db *db, const struct digest *key);
bool patients_is_key(struct db *db, const struct digest *key);

/* Gives the predictions and the audit history of a person who was never enrolled to another, and
 * forgets the first. */
void patients_merge(struct db *db, int64_t scored, int64_t subject);

/* Notes the Structured Report that was last made of a prediction. */
void patients_note_report(struct db *db, int64_t prediction, const char *study, const char *series,
                          const char *instance);

/* What a new prediction of `visit` by `engine` replaces, as JSON: {id, sr}, where sr is the visit's
 * last Structured Report, or null. NULL if there is nothing. */
const char *patients_find_replaced(struct db *db, struct arena *arena, int64_t cohort,
                                   const struct visit *visit, const char *engine);

#endif
