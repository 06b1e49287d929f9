/* The validator's rules for names and for whole visits. validator_values.c has those for values. */
#include "api/validator.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

static enum status check_name(struct span name, const char *what, struct error *error)
{
    if (name.length == 0) {
        return fail(error, STATUS_INVALID, "invalid_name", "%s is empty", what);
    }
    if (name.length > MAX_NAME_BYTES) {
        return fail(error, STATUS_INVALID, "name_too_long", "%s is longer than %d bytes", what,
                    MAX_NAME_BYTES);
    }
    for (size_t at = 0; at < name.length;) {
        ucs4_t letter = 0;
        int length = u8_mbtoucr(&letter, (const uint8_t *)name.start + at, name.length - at);
        if (length < 0) {
            return fail(error, STATUS_INVALID, "invalid_encoding", "%s is not UTF-8", what);
        }
        /* Persian and Indic words are spelt with the two joiners. */
        bool invisible = uc_is_property_zero_width(letter) && !uc_is_property_join_control(letter);
        if (uc_is_cntrl(letter) || invisible) {
            return fail(error, STATUS_INVALID, "invalid_name",
                        "%s holds a control or invisible character", what);
        }
        at += (size_t)length;
    }
    return STATUS_OK;
}

enum status input_check_name(const char *name, const char *what, struct error *error)
{
    return check_name(text_span(name), what, error);
}

enum status validator_name(char out[MAX_NAME_BYTES + 1], struct validator *validator,
                           struct span name, const char *what)
{
    name = text_trim(name);
    enum status status = check_name(name, what, validator->error);
    if (status == STATUS_OK) {
        memcpy(out, name.start, name.length);
        out[name.length] = '\0';
    }
    return status;
}

/* Neighbouring features nearly always share a modality, so most need no look-up. */
static void list_modalities(struct names *out, struct arena *arena, const struct names *features)
{
    const char *previous = "";
    for (size_t i = 0; features != NULL && i < features->count; i++) {
        const char *feature = features->items[i];
        size_t length = strcspn(feature, ":");
        if (strncmp(feature, previous, length + 1) != 0) {
            char modality[MAX_NAME_BYTES + 1];
            (void)snprintf(modality, sizeof modality, "%.*s", (int)length, feature);
            names_add(out, arena, modality);
        }
        previous = feature;
    }
}

void validator_start(struct validator *validator, struct input *out,
                     const struct input_rules *rules, struct error *error)
{
    *out = (struct input){0};
    *validator = (struct validator){
        .input = out,
        .rules = rules,
        .error = error,
        .keeps_repeats = rules->options.keeps_repeats,
        .visits = {.of_visits = true},
        .classes = {.known = rules->classes, .of_labels = true, .of_classes = true},
        .sites = {.of_labels = true},
        .scores = {.known = rules->scores},
        .modalities = {.known = &validator->known_modalities},
        .features = {.known = rules->features},
    };
    list_modalities(&validator->known_modalities, &validator->scratch, rules->features);
}

enum status validator_finish(struct validator *validator, enum status status)
{
    const struct table *table = &validator->input->table;
    if (validator->scratch.failed || table->arena.failed) {
        status = fail_memory(validator->error);
    } else if (status == STATUS_OK && table->count == 0) {
        status = fail(validator->error, STATUS_INVALID, "no_subjects", "there is no subject in it");
    }
    arena_free(&validator->scratch);
    if (status != STATUS_OK) {
        input_free(validator->input);
    }
    return status;
}

bool validator_note(struct validator *validator, size_t row, const char *column)
{
    struct error *error = validator->error;
    error->row = row > 0 ? row : error->row;
    if (column != NULL) {
        text_excerpt(error->column, sizeof error->column, column);
    }
    error_in_file(error, validator->file->name);
    return faults_note(validator->rules->options.faults, error);
}

void validator_drop_visits(struct validator *validator, size_t first)
{
    struct table *table = &validator->input->table;
    struct import_faults *faults = validator->rules->options.faults;
    if (faults != NULL) {
        faults->visits += table->count - first;
    }
    table->count = first;
}

bool validator_reads(const struct validator *validator, enum field field)
{
    bool for_enrolment = field_is_outcome(field) || field == FIELD_EXCLUDED;
    return field != FIELD_NONE && !(validator->rules->purpose == PURPOSE_SCORE && for_enrolment);
}

void validator_skip(struct validator *validator, const char *name)
{
    struct input *input = validator->input;
    char shown[MAX_NAME_BYTES + 1];
    text_excerpt(shown, sizeof shown, name);
    bool fits =
        input->unused.count < MAX_UNUSED_NAMES || names_find(&input->unused, shown) != NO_INDEX;
    names_add(&input->unused, &input->table.arena, fits ? shown : "(and more)");
}

enum status validator_skip_unknown(struct validator *validator, const char *name, unsigned present)
{
    enum field field = field_resembled(name);
    if (validator_reads(validator, field) && (present & (1U << field)) == 0) {
        char shown[MAX_NAME_BYTES + 1];
        text_excerpt(shown, sizeof shown, name);
        return fail(validator->error, STATUS_INVALID, "misspelt_name",
                    "'%s' is not read: name it '%s' if that is meant, or else remove it", shown,
                    field_names[field]);
    }
    validator_skip(validator, name);
    return STATUS_OK;
}

static enum status check_new_modality(struct validator *validator, const char *name)
{
    static const char *const reserved[] = {"score", "source"};
    if (strchr(name, ':') != NULL) {
        return fail(validator->error, STATUS_INVALID, "invalid_name",
                    "the modality '%s' holds a colon", name);
    }
    if (strcasecmp(name, "predicted") == 0) {
        return fail(validator->error, STATUS_INVALID, "invalid_name",
                    "'%s' cannot be a modality: exports name their answers so", name);
    }
    /* A score that slipped in as a feature would give the answer away. */
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++) {
        if (strcasecmp(name, reserved[i]) == 0 || field_is_misspelt(name, reserved[i])) {
            return fail(validator->error, STATUS_INVALID, "misspelt_name",
                        "'%s' cannot be a modality: it is too like '%s'", name, reserved[i]);
        }
    }
    if (validator->modalities.keys.count >= MAX_MODALITIES) {
        return fail(validator->error, STATUS_TOO_LARGE, "too_many_modalities",
                    "at most %d modalities", MAX_MODALITIES);
    }
    return STATUS_OK;
}

enum status validator_modality(const char **out, struct validator *validator, struct span name)
{
    char text[MAX_NAME_BYTES + 1];
    enum status status = validator_name(text, validator, name, "the modality's name");
    if (status == STATUS_OK &&
        spelling_find(&validator->modalities, &validator->scratch, text) == NULL) {
        status = check_new_modality(validator, text);
    }
    if (status != STATUS_OK) {
        return status;
    }
    *out = spelling_settle(&validator->modalities, &validator->scratch, text);
    return *out == NULL ? fail_memory(validator->error) : STATUS_OK;
}

enum status validator_feature_index(size_t *out, struct validator *validator, const char *modality,
                                    struct span name)
{
    name = text_trim(name);
    size_t prefix = strlen(modality) + 1;
    if (prefix + name.length > MAX_NAME_BYTES) {
        return fail(validator->error, STATUS_INVALID, "name_too_long",
                    "the feature's name, with its modality, is longer than %d bytes",
                    MAX_NAME_BYTES);
    }
    char full[MAX_NAME_BYTES + 1];
    memcpy(full, modality, prefix - 1);
    full[prefix - 1] = ':';
    memcpy(full + prefix, name.start, name.length);
    full[prefix + name.length] = '\0';

    /* Nearly every name is one that the model has, or an earlier subject, and needs no checking. */
    const char *spelt = full;
    const struct names *known = validator->rules->features;
    if ((known == NULL || names_find(known, full) == NO_INDEX) &&
        names_find(&validator->input->table.features, full) == NO_INDEX) {
        enum status status = check_name(name, "the feature's name", validator->error);
        if (status != STATUS_OK) {
            return status;
        }
        spelt = spelling_settle(&validator->features, &validator->scratch, full);
    }
    if (spelt == NULL) {
        return fail_memory(validator->error);
    }
    return table_add_feature(out, &validator->input->table, spelt, validator->error);
}

enum status validator_score_index(size_t *out, struct validator *validator, struct span name)
{
    char text[MAX_NAME_BYTES + 1];
    enum status status = validator_name(text, validator, name, "the score's name");
    if (status != STATUS_OK) {
        return status;
    }
    const char *spelt = field_score_name(text);
    for (enum field scale = FIELD_MMSE; scale <= FIELD_ADAS_COG; scale++) {
        if (field_find(text) == scale) {
            spelt = field_names[scale];
        } else if (field_is_misspelt(text, field_names[scale])) {
            return fail(validator->error, STATUS_INVALID, "misspelt_name",
                        "the score '%s' is too like '%s': correct it, or name it otherwise", text,
                        field_names[scale]);
        }
    }
    spelt = spelling_settle(&validator->scores, &validator->scratch, spelt);
    if (spelt == NULL) {
        return fail_memory(validator->error);
    }
    return table_add_score(out, &validator->input->table, spelt, validator->error);
}

enum status validator_begin_visit(struct validator *validator, size_t origin)
{
    struct table *table = &validator->input->table;
    if ((table->count + 1) * table->features.count > MAX_CELLS) {
        return fail(validator->error, STATUS_TOO_LARGE, "too_many_cells",
                    "at most %d cells (visits times features) at a time", MAX_CELLS);
    }
    enum status status = table_add_visit(&validator->visit, table, validator->error);
    if (status == STATUS_OK) {
        validator->visit->origin = origin;
    }
    return status;
}

/* Where each of a file's rows is a visit that was met, the one has the other's index. */
static bool replace_earlier(struct validator *validator, size_t index)
{
    struct table *table = &validator->input->table;
    if (table->count - 1 != validator->first_row + validator->visits_met.count) {
        return false;
    }
    table->visits[validator->first_row + index] = table->visits[--table->count];
    validator_skip(validator, "(earlier rows of a visit that comes again)");
    return true;
}

static enum status check_identity(struct validator *validator)
{
    const struct visit *visit = validator->visit;
    if (visit->subject_id == NULL && validator->rules->purpose == PURPOSE_ENROL) {
        return fail(validator->error, STATUS_INVALID, "missing_subject_id",
                    "a subject_id is needed to enrol");
    }
    if (visit->subject_id == NULL || validator->keeps_repeats) {
        return STATUS_OK;
    }
    char pair[2 * (MAX_NAME_BYTES + 1)];
    (void)snprintf(pair, sizeof pair, "%s\n%s", visit->subject_id,
                   visit->is_unnamed && visit->date != NULL ? visit->date : visit->name);
    size_t before = validator->visits_met.count;
    size_t index = names_add(&validator->visits_met, &validator->scratch, pair);
    if (index < before && !(validator->last_repeat_wins && replace_earlier(validator, index))) {
        return fail(validator->error, STATUS_INVALID, "duplicate_visit",
                    "this subject's visit '%s' came earlier too: give each visit once, with its "
                    "own name under 'visit'",
                    visit->name);
    }
    return STATUS_OK;
}

static enum status apply_defaults(struct validator *validator)
{
    const struct import_options *options = &validator->rules->options;
    const char *defaults[] = {[FIELD_SUBJECT_ID] = options->subject_id,
                              [FIELD_VISIT] = options->visit,
                              [FIELD_DATE] = options->date};
    enum status status = STATUS_OK;
    for (enum field field = 0; status == STATUS_OK && field <= FIELD_DATE; field++) {
        if (defaults[field] != NULL && field_text(validator->visit, field) == NULL) {
            status = validator_text(validator, field, text_span(defaults[field]));
        }
    }
    return status;
}

enum status validator_end_visit(struct validator *validator)
{
    enum status status = apply_defaults(validator);
    if (status != STATUS_OK) {
        return status;
    }
    if (validator->visit->name == NULL) {
        validator->visit->name = DEFAULT_VISIT_NAME;
        validator->visit->is_unnamed = true;
    }
    status = check_identity(validator);
    if (status != STATUS_OK) {
        input_place(validator->error, validator->input, validator->input->table.count - 1,
                    PLACE_FIELD, field_names[FIELD_SUBJECT_ID]);
    }
    return status;
}
