/* Bytes to visits. Every format goes through one validator, so a subject means the same by every
 * door. docs/data.md is the reference for what is accepted. */
#ifndef API_INPUT_H
#define API_INPUT_H

#include <jansson.h>

#include "api/formats/faults.h"
#include "core/table.h"

enum {
    MAX_NAME_BYTES = 120, /* an id, class, site, score, "modality:feature" or part of a source */
    MAX_UNUSED_NAMES = 100,
    /* Visits times features, which is what memory holds. A table spends a byte on an empty cell,
     * and JSON nothing, so a small array could otherwise claim a great deal. */
    MAX_JSON_CELLS = 20000000,
    MAX_CELLS = 250000000, /* in one table */
    MAX_COHORT_CELLS = 500000000,
    MMSE_MAXIMUM = 30,
    ADAS_COG_11_MAXIMUM = 70,
    ADAS_COG_13_MAXIMUM = 85
};

#define DEFAULT_VISIT_NAME "bl"

enum input_format {
    INPUT_JSON,  /* a subject, or an array of them */
    INPUT_TABLE, /* a table with commas, semicolons or tabs, or a tool's stats file */
    INPUT_ANY    /* whichever input_format_of() says */
};

enum purpose {
    PURPOSE_ENROL, /* each visit needs a subject id */
    PURPOSE_SCORE  /* diagnoses and scores are not read, and are listed as unused */
};

/* What the user says about some files. Each member may be NULL. */
struct import_options {
    const struct mapping *mapping;
    /* For the visits and the PET modalities that do not say. */
    const char *subject_id;
    const char *visit;
    const char *date;
    const char *tracer;
    const char *reference;
    bool keeps_repeats;           /* rows are neither joined, nor refused for naming one visit */
    struct import_faults *faults; /* without it, the first fault ends the reading */
    json_t *description;          /* an array that gets {name, dialects, columns} for each file */
    bool (*progress)(void *context, double done); /* through one table; its result is ignored */
    void *context;
};

struct import_file {
    const char *name; /* may be NULL */
    enum input_format format;
    const char *bytes;
    size_t size;
    json_t *parsed;      /* JSON, in place of the bytes */
    const char *charset; /* NULL for UTF-8 */
    const char *subject; /* the name of the subject's folder, if it lies in one */
};

/* A zeroed struct enrols into a new cohort. */
struct input_rules {
    enum purpose purpose;
    int adas_cog_maximum; /* 0 is ADAS_COG_13_MAXIMUM */
    /* The names that the cohort or model already has; each may be NULL. A name that differs from
     * one of them only by case or spaces takes its spelling. */
    const struct names *classes;
    const struct names *scores;
    const struct names *features;
    bool classes_closed; /* a diagnosis that is not among `classes` is refused */
    struct import_options options;
};

/* What was read. There is at least one visit, each has a name, and no (subject, visit) pair comes
 * twice. The dictionaries may hold names for which no visit has a value. */
struct input {
    struct table table;
    struct names unused; /* columns or keys not read; past MAX_UNUSED_NAMES, "(and more)" */
    enum input_format format;
    bool is_batch; /* a table or a JSON array, even of one visit; or several visits */
};

/* For bytes that come without a media type: JSON begins with a brace or a bracket. */
enum input_format input_format_of(const char *bytes, size_t size);

/* On success release `out` with input_free(); on failure it is left empty, and `error` names the
 * place. `out` keeps nothing of `rules` or of `subjects`, which is not changed. */
MUST_USE enum status input_from_json(struct input *out, json_t *subjects,
                                     const struct input_rules *rules, struct error *error);

/* Accepts a zeroed struct. */
void input_free(struct input *input);

/* Parses any request body: duplicate keys are refused, and the message quotes none of the input.
 * The caller owns `*out`, an object or an array. */
MUST_USE enum status input_parse_json(json_t **out, const char *bytes, size_t size,
                                      struct error *error);

/* The validator's rule for names, for those that arrive another way, such as a declared class:
 * UTF-8, not empty, no control character, at most MAX_NAME_BYTES. `what` begins the message. */
MUST_USE enum status input_check_name(const char *name, const char *what, struct error *error);

enum place {
    PLACE_VISIT,   /* the whole visit; the name is ignored */
    PLACE_FIELD,   /* "diagnosis", "age", "date", ... */
    PLACE_FEATURE, /* "modality:feature" */
    PLACE_SCORE,   /* "mmse", ... */
    PLACE_SOURCE   /* a modality */
};

/* Gives an error that is already described the place of something in visit `row` of the input: a
 * JSON pointer, or a row and column. */
void input_place(struct error *error, const struct input *input, size_t row, enum place place,
                 const char *name);

#endif
