/* Stored predictions, with the inputs that they answered. */
#ifndef SERVER_STORE_PREDICTIONS_H
#define SERVER_STORE_PREDICTIONS_H

#include "api/answer.h"
#include "server/store/digest.h"

/* The names of an input's features, packed for storage. */
struct layout {
    struct bytes names;
    struct digest hash;
};

struct stored_prediction {
    struct answer answer; /* its features are set by predictions_read_features() */
    int64_t key;
    int64_t subject; /* or 0 */
};

/* False if memory ran out. */
bool layout_pack(struct layout *out, struct arena *arena, const struct names *features);

/* The key of the layout, which is stored if new. */
int64_t predictions_add_layout(struct db *db, int64_t cohort, const struct layout *layout);

/* Stores an answer, and sets its key. */
void predictions_add(struct db *db, int64_t cohort, int64_t layout,
                     struct stored_prediction *prediction);

bool predictions_find(struct stored_prediction *out, struct db *db, struct arena *arena,
                      int64_t cohort, const char *id);

/* Moves to the person's newest prediction whose id is below this one's. */
bool predictions_previous(struct stored_prediction *prediction, struct db *db, struct arena *arena,
                          int64_t subject);

/* Sets the answer's features, and gives their names. */
struct names predictions_read_features(struct stored_prediction *prediction, struct db *db,
                                       struct arena *arena);

void predictions_set_subject(struct db *db, int64_t prediction, int64_t subject);

/* Also forgets a person who was known by this prediction alone. */
void predictions_delete(struct db *db, const struct stored_prediction *prediction);

#endif
