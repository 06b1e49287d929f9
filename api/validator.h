/* The rules that hold whatever the format. A reader feeds visits in, value by value. A failure is
 * described in `error`, and the reader adds the place; validator_end_visit() adds its own. */
#ifndef API_VALIDATOR_H
#define API_VALIDATOR_H

#include "api/fields.h"
#include "api/input.h"
#include "api/spelling.h"
#include "api/text.h"

struct validator {
    struct input *input;
    const struct input_rules *rules;
    struct error *error;
    struct visit *visit;  /* the one being read */
    struct arena scratch; /* lasts until validator_finish() */
    struct spelling visits;
    struct spelling classes;
    struct spelling sites;
    struct spelling scores;
    struct spelling modalities;
    struct spelling features;
    struct names known_modalities;
    bool keeps_repeats;
    size_t planned_columns; /* of all the tables so far */
    /* Of the file being read. */
    const struct import_file *file;
    json_t *description; /* or NULL */
    size_t first_row;
    struct names visits_met;
    bool last_repeat_wins;
    bool has_more_files;
};

void validator_start(struct validator *validator, struct input *out,
                     const struct input_rules *rules, struct error *error);

/* Ends a reading that came to `status`, and returns the final one. A failure empties the input. */
MUST_USE enum status validator_finish(struct validator *validator, enum status status);

/* Notes the failure among the import's faults, and says whether to read on. A `row` or `column`
 * that is given becomes its place. */
bool validator_note(struct validator *validator, size_t row, const char *column);

/* Leaves out the visits from `first` on, for their faults. */
void validator_drop_visits(struct validator *validator, size_t first);

/* False for FIELD_NONE, and for the outcomes and the exclusion of a subject to be scored. */
bool validator_reads(const struct validator *validator, enum field field);

/* Lists a column or key as unused. */
void validator_skip(struct validator *validator, const char *name);

/* The same for one that is no field; but it is refused if it resembles a field that is not among
 * `present`, which has a bit for each. */
MUST_USE enum status validator_skip_unknown(struct validator *validator, const char *name,
                                            unsigned present);

/* Trims, checks and copies a name. `what` begins the message. */
MUST_USE enum status validator_name(char out[MAX_NAME_BYTES + 1], struct validator *validator,
                                    struct span name, const char *what);

/* Names in their settled spelling. A modality is borrowed until validator_finish(). */
MUST_USE enum status validator_modality(const char **out, struct validator *validator,
                                        struct span name);
MUST_USE enum status validator_feature_index(size_t *out, struct validator *validator,
                                             const char *modality, struct span name);
MUST_USE enum status validator_score_index(size_t *out, struct validator *validator,
                                           struct span name);

/* Refuses a second column or key that means the same as an earlier one. */
MUST_USE enum status validator_given_twice(struct validator *validator, const char *name);

MUST_USE enum status validator_begin_visit(struct validator *validator, size_t origin);
MUST_USE enum status validator_end_visit(struct validator *validator);

/* Values of the current visit. A missing number is never passed; missing text may be. */
MUST_USE enum status validator_text(struct validator *validator, enum field field,
                                    struct span text);
MUST_USE enum status validator_covariate(struct validator *validator, enum field field,
                                         double value);
MUST_USE enum status validator_feature(struct validator *validator, size_t index, double value);
MUST_USE enum status validator_score(struct validator *validator, size_t index, double value);
MUST_USE enum status validator_source_part(struct validator *validator, const char *modality,
                                           struct span part, struct span text);

/* Gives the current visit those parts of a source that it has not stated itself. */
MUST_USE enum status validator_default_source(struct validator *validator, struct source source);

/* A whole source: "tool=FreeSurfer; version=7.4", or just a tool's name. A backslash before ; or =
 * or another makes it text. */
MUST_USE enum status validator_source(struct validator *validator, const char *modality,
                                      struct span text);

#endif
