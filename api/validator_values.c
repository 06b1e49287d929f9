/* The validator's rules for the values of one visit. */
#include "api/validator.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "api/formats/mapping.h"

enum {
    MAX_AGE = 130,
    MAX_EDUCATION = 60,
    MIN_YEAR = 1900
};

/* A time of day after the date is dropped. */
static bool parse_date(struct tm *out, const char *text, const char *format)
{
    struct tm given = {0};
    struct tm clock = {0};
    const char *rest = strptime(text, format, &given);
    bool valid = rest != NULL && (*rest == '\0' || ((*rest == 'T' || *rest == ' ') &&
                                                    strptime(rest + 1, "%H:%M", &clock) != NULL));
    *out = given;
    (void)timegm(out); /* carries 30 February into March */
    return valid && out->tm_mday == given.tm_mday && given.tm_year + 1900 >= MIN_YEAR;
}

/* Only 03/04/2020 and 03-04-2020 can be misread, so they need `order`, as a mapping states it. */
static enum status read_date(char text[MAX_NAME_BYTES + 1], char order, struct error *error)
{
    static const struct {
        const char *format;
        char order;
    } forms[] = {{"%Y-%m-%d", 0},   {"%Y/%m/%d", 0},   {"%Y.%m.%d", 0},   {"%d %b %Y", 0},
                 {"%d-%b-%Y", 0},   {"%b %d, %Y", 0},  {"%d/%m/%Y", 'd'}, {"%d-%m-%Y", 'd'},
                 {"%m/%d/%Y", 'm'}, {"%m-%d-%Y", 'm'}, {"%m.%d.%Y", 'm'}, {"%d.%m.%Y", 0}};
    struct tm calendar;
    bool valid = strlen(text) == strlen("YYYYMMDD") && parse_date(&calendar, text, "%Y%m%d");
    for (size_t i = 0; !valid && i < sizeof forms / sizeof *forms; i++) {
        valid = (forms[i].order == 0 || forms[i].order == order) &&
                parse_date(&calendar, text, forms[i].format);
    }
    if (!valid) {
        return fail(error, STATUS_INVALID, "invalid_date",
                    "the date must be a day of the calendar, written YYYY-MM-DD; one such as "
                    "03/04/2020 is ambiguous, and needs a mapping with date_order dmy or mdy");
    }
    (void)strftime(text, MAX_NAME_BYTES + 1, "%Y-%m-%d", &calendar);
    return STATUS_OK;
}

static enum status read_sex(enum sex *out, const char *text, struct error *error)
{
    static const struct {
        const char *word;
        enum sex sex;
    } words[] = {{"F", SEX_FEMALE},  {"female", SEX_FEMALE}, {"M", SEX_MALE},   {"male", SEX_MALE},
                 {"O", SEX_UNKNOWN}, {"other", SEX_UNKNOWN}, {"U", SEX_UNKNOWN}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i].word) == 0) {
            *out = words[i].sex;
            return STATUS_OK;
        }
    }
    return fail(error, STATUS_INVALID, "invalid_sex",
                "sex must be F, M or empty; studies differ on what a number means");
}

static enum status read_excluded(enum inclusion *out, const char *text, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = i % 2 == 0 ? INCLUSION_INCLUDED : INCLUSION_EXCLUDED;
            return STATUS_OK;
        }
    }
    return fail(error, STATUS_INVALID, "invalid_value", "excluded must be true, false or empty");
}

static enum status read_diagnosis(struct validator *validator, const char *text)
{
    struct spelling *classes = &validator->classes;
    if (spelling_find(classes, &validator->scratch, text) == NULL) {
        if (validator->rules->classes_closed) {
            return fail(validator->error, STATUS_INVALID, "unknown_class",
                        "'%s' is not a class of this cohort: correct it, or declare it first",
                        text);
        }
        if (classes->keys.count >= MAX_CLASSES) {
            return fail(validator->error, STATUS_TOO_LARGE, "too_many_classes",
                        "at most %d classes", MAX_CLASSES);
        }
    }
    validator->visit->diagnosis = arena_text(&validator->input->table.arena,
                                             spelling_settle(classes, &validator->scratch, text));
    return STATUS_OK;
}

enum status validator_text(struct validator *validator, enum field field, struct span text)
{
    if (text_is_missing(text_trim(text))) {
        return STATUS_OK;
    }
    char name[MAX_NAME_BYTES + 1];
    enum status status = validator_name(name, validator, text, field_names[field]);
    if (status != STATUS_OK) {
        return status;
    }
    struct visit *visit = validator->visit;
    struct arena *arena = &validator->input->table.arena;
    switch (field) {
    case FIELD_SUBJECT_ID:
        visit->subject_id = arena_text(arena, name);
        break;
    case FIELD_VISIT:
        visit->name =
            spelling_is_label(name, DEFAULT_VISIT_NAME)
                ? DEFAULT_VISIT_NAME
                : arena_text(arena, spelling_settle(&validator->visits, &validator->scratch, name));
        break;
    case FIELD_DATE:
        status = read_date(name, mapping_date_order(validator->rules->options.mapping),
                           validator->error);
        visit->date = arena_text(arena, name);
        break;
    case FIELD_DIAGNOSIS:
        status = read_diagnosis(validator, name);
        break;
    case FIELD_SEX:
        status = read_sex(&visit->sex, name, validator->error);
        break;
    case FIELD_EXCLUDED:
        status = read_excluded(&visit->inclusion, name, validator->error);
        break;
    default:
        visit->site =
            arena_text(arena, spelling_settle(&validator->sites, &validator->scratch, name));
        break;
    }
    return status;
}

static enum status check_range(struct validator *validator, const char *what, double value,
                               double low, double high)
{
    if (!(value >= low && value <= high)) {
        return fail(validator->error, STATUS_INVALID, "out_of_range",
                    "%s must be from %g to %g; leave a missing value empty", what, low, high);
    }
    return STATUS_OK;
}

enum status validator_covariate(struct validator *validator, enum field field, double value)
{
    if (field == FIELD_AGE) {
        validator->visit->age = value;
        return check_range(validator, "age, in years,", value, 0, MAX_AGE);
    }
    if (field == FIELD_EDUCATION) {
        validator->visit->education = value;
        return check_range(validator, "education, in years,", value, 0, MAX_EDUCATION);
    }
    validator->visit->icv = value;
    if (!(value > 0 && value <= MAX_MAGNITUDE)) {
        return fail(validator->error, STATUS_INVALID, "out_of_range",
                    "icv must be above 0 and at most %g; leave a missing value empty",
                    MAX_MAGNITUDE);
    }
    return STATUS_OK;
}

enum status validator_given_twice(struct validator *validator, const char *name)
{
    return fail(validator->error, STATUS_INVALID, "duplicate_name", "'%s' is given twice", name);
}

enum status validator_feature(struct validator *validator, size_t index, double value)
{
    struct table *table = &validator->input->table;
    if (!isnan(cells_get(&validator->visit->features, index))) {
        return validator_given_twice(validator, table->features.items[index]);
    }
    enum status status = check_range(validator, "a feature", value, -MAX_MAGNITUDE, MAX_MAGNITUDE);
    if (status != STATUS_OK) {
        return status;
    }
    return table_set_feature(table, validator->visit, index, value, validator->error);
}

enum status validator_score(struct validator *validator, size_t index, double value)
{
    struct table *table = &validator->input->table;
    const char *name = table->scores.items[index];
    if (!isnan(cells_get(&validator->visit->scores, index))) {
        return validator_given_twice(validator, name);
    }
    int maximum = field_score_maximum(name, validator->rules->adas_cog_maximum);
    enum status status = maximum == 0
                             ? check_range(validator, name, value, -MAX_MAGNITUDE, MAX_MAGNITUDE)
                             : check_range(validator, name, value, 0, maximum);
    if (status != STATUS_OK) {
        return status;
    }
    return table_set_score(table, validator->visit, index, value, validator->error);
}

/* The current visit's source for a modality, which is added if new. NULL when memory runs out. */
static struct source *find_source(struct validator *validator, const char *modality)
{
    struct visit *visit = validator->visit;
    for (size_t i = 0; i < visit->source_count; i++) {
        if (strcmp(visit->sources[i].modality, modality) == 0) {
            return &visit->sources[i];
        }
    }
    struct arena *arena = &validator->input->table.arena;
    struct source *sources = ARENA_NEW(arena, struct source, visit->source_count + 1);
    const char *copy = arena_text(arena, modality);
    if (sources == NULL || copy == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < visit->source_count; i++) {
        sources[i] = visit->sources[i];
    }
    visit->sources = sources;
    sources[visit->source_count].modality = copy;
    return &sources[visit->source_count++];
}

enum status validator_source_part(struct validator *validator, const char *modality,
                                  struct span part, struct span text)
{
    char name[MAX_NAME_BYTES + 1];
    enum status status = validator_name(name, validator, part, "the name of a source's part");
    if (status != STATUS_OK) {
        return status;
    }
    size_t which = 0;
    while (which < SOURCE_PARTS && strcasecmp(name, source_part_names[which]) != 0) {
        which++;
    }
    if (which == SOURCE_PARTS) {
        return fail(validator->error, STATUS_INVALID, "invalid_source",
                    "a source has a tool, version, atlas, unit, tracer and reference, but no '%s'",
                    name);
    }
    if (text_is_missing(text_trim(text))) {
        return STATUS_OK;
    }
    status = validator_name(name, validator, text, source_part_names[which]);
    if (status != STATUS_OK) {
        return status;
    }
    struct source *source = find_source(validator, modality);
    if (source == NULL) {
        return fail_memory(validator->error);
    }
    if (*source_part(source, which) != NULL) {
        return validator_given_twice(validator, source_part_names[which]);
    }
    *source_part(source, which) = arena_text(&validator->input->table.arena, name);
    return STATUS_OK;
}

enum status validator_default_source(struct validator *validator, struct source source)
{
    enum status status = STATUS_OK;
    for (size_t part = 0; status == STATUS_OK && part < SOURCE_PARTS; part++) {
        const char *text = *source_part(&source, part);
        struct source *own = text == NULL ? NULL : find_source(validator, source.modality);
        if (own != NULL && *source_part(own, part) == NULL) {
            status = validator_source_part(validator, source.modality,
                                           text_span(source_part_names[part]), text_span(text));
        }
    }
    return status;
}

/* Moves what comes before the next ; or = from `text` to `out`, and gives that separator, or 0.
 * What does not fit is too long for a name anyway. */
static char take_piece(char out[2 * MAX_NAME_BYTES], struct span *text)
{
    size_t length = 0;
    char separator = '\0';
    while (separator == '\0' && text->length > 0) {
        bool escaped =
            text->start[0] == '\\' && text->length > 1 && strchr(";=\\", text->start[1]) != NULL;
        char letter = text->start[escaped];
        *text = (struct span){text->start + 1 + escaped, text->length - 1 - escaped};
        if (!escaped && (letter == ';' || letter == '=')) {
            separator = letter;
        } else if (length + 1 < 2 * (size_t)MAX_NAME_BYTES) {
            out[length++] = letter;
        }
    }
    out[length] = '\0';
    return separator;
}

enum status validator_source(struct validator *validator, const char *modality, struct span text)
{
    if (memchr(text.start, '=', text.length) == NULL) {
        return validator_source_part(validator, modality, text_span("tool"), text);
    }
    enum status status = STATUS_OK;
    while (status == STATUS_OK && text_trim(text).length > 0) {
        char part[2 * MAX_NAME_BYTES];
        char value[2 * MAX_NAME_BYTES] = "";
        if (take_piece(part, &text) == '=' && take_piece(value, &text) == '=') {
            return fail(validator->error, STATUS_INVALID, "invalid_source",
                        "separate a source's parts by semicolons: tool=NAME; version=NUMBER");
        }
        status = validator_source_part(validator, modality, text_span(part), text_span(value));
    }
    return status;
}
