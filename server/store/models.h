/* Stored models: a row for each version, its bytes in chunks, and the people it was built on. */
#ifndef SERVER_STORE_MODELS_H
#define SERVER_STORE_MODELS_H

#include "api/cohort.h"
#include "server/store/sources.h"

enum {
    KEPT_MODELS = 10, /* of a cohort's newest versions, beside the pinned one */
    MODEL_CHUNK_BYTES = 1 << 20
};

struct fitted_model {
    struct model_version version; /* storing it sets its key, number and time */
    int64_t job;
    struct bytes bytes;
    bool has_classes;
    const struct sources *sources;
    const int64_t *members;
    size_t member_count;
};

bool models_find(struct model_version *out, struct db *db, struct arena *arena, int64_t cohort,
                 int64_t version);
bool models_find_by_job(struct model_version *out, struct db *db, struct arena *arena,
                        int64_t cohort, int64_t job);

/* The newest version below `version`. */
bool models_previous(struct model_version *out, struct db *db, struct arena *arena, int64_t cohort,
                     int64_t version);

bool models_exist(struct db *db, int64_t model);

/* The encoded model, in `arena`. */
struct bytes models_read(struct db *db, struct arena *arena, int64_t model);

/* Storing, which may span transactions. Only the last step makes the model the cohort's next
 * version, and it takes the version from those that are too old. */
void models_begin(struct db *db, int64_t cohort, struct fitted_model *fitted);
void models_add_chunk(struct db *db, const struct fitted_model *fitted, size_t position);
void models_publish(struct db *db, int64_t cohort, struct fitted_model *fitted);

/* Lets a sweep take what a job has begun to store, although the job is running. */
void models_disown(struct db *db, int64_t cohort, int64_t job);

/* Deletes a little of the models without a version, sparing any that a running job may be
 * storing, unless its key is `own`. False at the end. */
bool models_sweep(struct db *db, int64_t cohort, int64_t own);

/* These also unpin a version that they drop. The second says whether there was any. */
void models_drop(struct db *db, int64_t cohort, int64_t model);
bool models_drop_built_on(struct db *db, int64_t cohort, int64_t subject);

/* Adds this JSON to the card, if the model is still kept. */
void models_set_held_out(struct db *db, int64_t model, const char *held_out);

#endif
