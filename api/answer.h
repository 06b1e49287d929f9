/* A prediction as the service keeps it: the reply, and the input that it answered. */
#ifndef API_ANSWER_H
#define API_ANSWER_H

#include "api/cohort.h"
#include "core/explanation.h"

enum {
    ANSWER_ID_SIZE = 33
};

/* What lists and counts tell predictions apart by. */
struct category {
    const char *diagnosis; /* or NULL */
    const char *site;      /* or NULL */
    bool abstained;
    bool has_warnings;
};

/* An enrolled person whom an explanation names. */
struct neighbour {
    const char *subject_id;
    const char *entry; /* JSON */
};

struct answer {
    char id[ANSWER_ID_SIZE];
    int64_t time;
    const char *subject_id;
    struct category category;
    const char *reply; /* JSON, without the neighbours: they are erased with their own person */
    const char *whole_reply; /* with them; not stored */
    struct neighbour *neighbours;
    size_t neighbour_count;
    const char *input; /* JSON: the subject without its features */
    struct cells features;
    /* For the metrics; these are not stored. */
    const char **warning_codes;
    size_t warning_count;
    double novelty;
};

/* What the answers to one request share. */
struct answer_context {
    const struct cohort *cohort;
    const struct model_summary *summary;
    const struct input *input;
    int64_t time;
    uint64_t nonce;        /* random */
    const char **replaced; /* by row: what the answer replaces, as JSON, or NULL */

    bool joint;         /* the batch was transduced together */
    bool lacks_classes; /* the model does, though the cohort has diagnoses */
};

/* Ids sort by time, then by row. This is the least that an answer made at `time` can have. */
void answer_first_id(char id[ANSWER_ID_SIZE], int64_t time);

/* Text goes to `arena`; the subject id and the features are borrowed from the input. `explanation`
 * may be NULL. */
MUST_USE enum status answer_make(struct answer *out, struct arena *arena,
                                 const struct answer_context *context,
                                 const struct prediction *prediction,
                                 const struct explanation *explanation, size_t row,
                                 struct error *error);

/* {"predictions": [replies], "unused": [names]}, as text in `arena`. NULL if memory ran out. */
const char *answer_join(struct arena *arena, const struct answer *answers,
                        const struct input *input);

/* The JSON subject that was scored. `features` names the answer's cells. */
json_t *answer_render_input(const struct answer *answer, const struct names *features);

#endif
