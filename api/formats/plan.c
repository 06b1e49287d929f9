#include "api/formats/plan.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_PLANNED_COLUMNS = 2000000
};

static bool has_prefix(const char *target, const char *word)
{
    struct span prefix = text_trim((struct span){target, strcspn(target, ":")});
    return prefix.length == strlen(word) && strncasecmp(prefix.start, word, prefix.length) == 0;
}

/* Refuses a column that means the same as an earlier one, however each is spelt. Tools repeat some
 * measures in each of their tables, so a dialect's feature may come again, with the same values. */
static enum status claim(struct plan *plan, struct validator *validator,
                         const struct column *column, const char *name)
{
    char meaning[MAX_NAME_BYTES + 16];
    (void)snprintf(meaning, sizeof meaning, "%d %s", (int)column->use, name);
    size_t before = plan->meanings.count;
    if (names_add(&plan->meanings, &validator->scratch, meaning) < before &&
        column->choice->reason != REASON_DIALECT) {
        return validator_given_twice(validator, name);
    }
    return STATUS_OK;
}

static enum status plan_modality(struct plan *plan, struct validator *validator,
                                 struct column *column, struct span name)
{
    const char *modality = NULL;
    enum status status = validator_modality(&modality, validator, name);
    if (status != STATUS_OK) {
        return status;
    }
    while (column->modality < plan->source_count &&
           strcmp(plan->sources[column->modality].modality, modality) != 0) {
        column->modality++;
    }
    if (column->modality == MAX_MODALITIES) {
        return fail(validator->error, STATUS_TOO_LARGE, "too_many_modalities",
                    "at most %d modalities", MAX_MODALITIES);
    }
    plan->source_count += column->modality == plan->source_count;
    plan->sources[column->modality].modality = modality;
    return STATUS_OK;
}

static void plan_dialect_source(struct source *source, struct arena *arena,
                                const struct choice *choice)
{
    for (size_t part = 0; choice->reason == REASON_DIALECT && part < SOURCE_PARTS; part++) {
        char text[MAX_HEADER_BYTES + 1];
        if (*source_part(source, part) == NULL &&
            columns_text(text, choice, source_part_names[part])) {
            *source_part(source, part) = arena_text(arena, text);
        }
    }
}

static void plan_stated_source(struct source *source, const struct mapping *mapping,
                               const struct import_options *options)
{
    if (strncasecmp(source->modality, "pet", 3) == 0) {
        source->tracer = source->tracer == NULL ? options->tracer : source->tracer;
        source->reference = options->reference;
    }
    json_t *sources = json_object_get(mapping->json, "sources");
    const char *modality = NULL;
    json_t *stated = NULL;
    json_object_foreach (sources, modality, stated) {
        for (size_t part = 0; part < SOURCE_PARTS; part++) {
            const char *text = json_string_value(json_object_get(stated, source_part_names[part]));
            if (*source_part(source, part) == NULL && strcasecmp(modality, source->modality) == 0) {
                *source_part(source, part) = text;
            }
        }
    }
}

static enum status plan_qualified(struct plan *plan, struct validator *validator,
                                  struct column *column, const char *target)
{
    struct span name = text_span(strchr(target, ':') + 1);
    bool is_source = has_prefix(target, "source") || has_prefix(target, "sources");
    struct span modality = is_source ? name : (struct span){target, strcspn(target, ":")};
    enum status status = plan_modality(plan, validator, column, modality);
    if (status != STATUS_OK) {
        return status;
    }
    struct source *source = &plan->sources[column->modality];
    if (is_source) {
        column->use = USE_SOURCE;
        return claim(plan, validator, column, source->modality);
    }
    column->use = USE_FEATURE;
    plan_dialect_source(source, &validator->scratch, column->choice);
    status = validator_feature_index(&column->index, validator, source->modality, name);
    if (status != STATUS_OK) {
        return status;
    }
    return claim(plan, validator, column, validator->input->table.features.items[column->index]);
}

static enum status plan_target(struct plan *plan, struct validator *validator,
                               struct column *column)
{
    const char *target = column->choice->target;
    const char *colon = strchr(target, ':');
    bool is_score = has_prefix(target, "score") || has_prefix(target, "scores");
    if (colon != NULL && !is_score) {
        return plan_qualified(plan, validator, column, target);
    }
    column->field = colon != NULL ? FIELD_SCORES : field_find(target);
    if (column->field == FIELD_NONE) {
        column->use = strcmp(target, TARGET_YEARS) == 0 ? USE_YEARS : USE_QUALITY;
    } else if (!validator_reads(validator, column->field)) {
        column->choice->target = NULL;
        column->choice->reason = REASON_OUTCOME;
        validator_skip(validator, column->choice->header);
        return STATUS_OK;
    } else if (colon != NULL || field_is_scale(column->field)) {
        column->use = USE_SCORE;
        struct span name = text_span(colon == NULL ? target : colon + 1);
        if (validator_score_index(&column->index, validator, name) != STATUS_OK) {
            return validator->error->status;
        }
        target = validator->input->table.scores.items[column->index];
    } else {
        column->use = field_is_number(column->field) ? USE_COVARIATE : USE_TEXT;
    }
    return claim(plan, validator, column, target);
}

static void plan_cells(struct column *column, const struct mapping *mapping)
{
    const struct choice *choice = column->choice;
    json_t *least = choice->reason == REASON_DIALECT ? columns_property(choice, "least") : NULL;
    json_t *divisor = columns_property(choice, "divisor");
    bool is_small = choice->region != NULL && choice->region->is_small;
    column->least = least == NULL || is_small ? NAN : json_number_value(least);
    column->divisor = divisor == NULL || column->use != USE_YEARS ? 1 : json_number_value(divisor);
    column->is_censored = json_is_true(columns_property(choice, "censored"));
    column->is_folder = json_is_true(columns_property(choice, "folder"));
    column->has_codes =
        column->field != FIELD_SUBJECT_ID && (columns_property(choice, "missing") != NULL ||
                                              json_object_get(mapping->json, "missing") != NULL);
}

static enum status plan_column(struct plan *plan, struct validator *validator,
                               struct column *column, unsigned present)
{
    const struct choice *choice = column->choice;
    if (choice->target != NULL) {
        enum status status = plan_target(plan, validator, column);
        plan_cells(column, plan->mapping);
        if (column->field == FIELD_SUBJECT_ID && choice->reason == REASON_DIALECT &&
            (present & 1U << FIELD_VISIT) == 0) {
            column->use = USE_SESSION;
        }
        return status;
    }
    if (choice->header[0] == '\0') {
        return STATUS_OK;
    }
    /* An export of predictions may have scored one visit several times. */
    validator->keeps_repeats |= validator->rules->purpose == PURPOSE_SCORE &&
                                strcmp(choice->header, PREDICTED_PREFIX "id") == 0;
    bool is_settled = choice->reason != REASON_UNKNOWN && choice->reason != REASON_GIVE_AWAY;
    return validator_skip_unknown(validator, choice->header, is_settled ? ~0U : present);
}

/* A bit for each field that has a column. JSON's three objects cannot be lacking from a table. */
static unsigned find_fields(const struct choices *choices)
{
    unsigned present = 1U << FIELD_SCORES | 1U << FIELD_FEATURES | 1U << FIELD_SOURCES;
    for (size_t c = 0; c < choices->count; c++) {
        const char *target = choices->items[c].target;
        present |= target == NULL ? 0 : 1U << field_find(target);
    }
    return present;
}

static void describe(const struct plan *plan, struct validator *validator)
{
    for (size_t c = 0; validator->description != NULL && c < plan->choices.count; c++) {
        struct choice choice = plan->choices.items[c];
        const struct column *column = &plan->columns[c];
        const struct names *features = &validator->input->table.features;
        if (column->use == USE_FEATURE) {
            choice.target = features->items[column->index];
        }
        json_array_append_new(json_object_get(validator->description, "columns"),
                              columns_render(&choice));
    }
    if (validator->description != NULL) {
        json_object_set_new(validator->description, "dialects",
                            columns_render_dialects(&plan->choices));
    }
}

static enum status check_is_header(const struct plan *plan, struct validator *validator,
                                   unsigned present)
{
    const struct input_rules *rules = validator->rules;
    if (plan->columns[0].is_folder && plan->columns[0].choice->reason == REASON_DIALECT &&
        plan->source_count == 0) {
        return fail(validator->error, STATUS_INVALID, "no_features",
                    "no column is a region's volume, thickness or area: write the table without "
                    "--transpose, or give a mapping");
    }
    if (rules->purpose == PURPOSE_ENROL && (present & 1U << FIELD_SUBJECT_ID) == 0 &&
        rules->options.subject_id == NULL) {
        return fail(validator->error, STATUS_INVALID, "missing_subject_id",
                    "the header needs a subject_id column, or a mapping that names one");
    }
    if (rules->purpose == PURPOSE_SCORE && validator->input->table.features.count == 0 &&
        !validator->has_more_files) {
        return fail(
            validator->error, STATUS_INVALID, "no_matching_features",
            "the header needs columns named MODALITY:FEATURE, a known tool's, or a mapping");
    }
    return STATUS_OK;
}

enum status plan_make(struct plan *out, struct validator *validator, const struct row *header)
{
    static const struct mapping none = {0};
    const struct import_options *options = &validator->rules->options;
    validator->planned_columns += header->count;
    if (validator->planned_columns > MAX_PLANNED_COLUMNS) {
        return fail(validator->error, STATUS_TOO_LARGE, "too_many_columns",
                    "at most %d columns in all the tables together", MAX_PLANNED_COLUMNS);
    }
    out->mapping = options->mapping == NULL ? &none : options->mapping;
    out->columns = ARENA_NEW(&validator->scratch, struct column, header->count);
    if (!columns_choose(&out->choices, &validator->scratch, header, out->mapping)) {
        return fail_memory(validator->error);
    }
    unsigned present = find_fields(&out->choices);
    for (size_t c = 0; c < header->count; c++) {
        struct column *column = &out->columns[c];
        *column = (struct column){.choice = &out->choices.items[c], .field = FIELD_NONE};
        validator->last_repeat_wins |=
            json_is_true(columns_property(column->choice, "last_row_wins"));
        if (plan_column(out, validator, column, present) != STATUS_OK) {
            column->use = USE_UNREAD;
            out->is_faulty = true;
            if (!validator_note(validator, header->line, column->choice->header)) {
                return validator->error->status;
            }
        }
    }
    for (size_t m = 0; m < out->source_count; m++) {
        plan_stated_source(&out->sources[m], out->mapping, options);
    }
    describe(out, validator);
    return check_is_header(out, validator, present);
}
