/* Any number of files, in any of the formats, as one input: each goes through the same validator,
 * and then their rows are joined into visits. */
#ifndef API_FORMATS_IMPORT_H
#define API_FORMATS_IMPORT_H

#include "api/formats/join.h"
#include "api/validator.h"

struct import {
    struct validator validator;
    struct part *parts;
    size_t part_count;
    size_t capacity;
    size_t described;   /* columns */
    enum status status; /* of a failure that ended the reading */
};

/* `rules` and `error` are borrowed until import_finish(). */
void import_start(struct import *import, struct input *out, const struct input_rules *rules,
                  struct error *error);

/* Reads a file, of which nothing is kept. False if there is no point in adding more. */
bool import_add(struct import *import, const struct import_file *file, bool is_last);

/* Gives the outcome, as input_from_json() does. */
MUST_USE enum status import_finish(struct import *import);

/* All three steps, for one file. */
MUST_USE enum status import_one(struct input *out, const struct import_file *file,
                                const struct input_rules *rules, struct error *error);

#endif
