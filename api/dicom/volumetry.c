/* The report becomes a JSON subject, which goes through the validator like any other. */
#include "api/dicom/volumetry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/build.h"
#include "api/dicom/attributes.h"
#include "api/dicom/sites.h"
#include "api/dicom/uid.h"
#include "api/formats/merge.h"
#include "api/problem.h"
#include "api/text.h"

#define MEASUREMENT_GROUP "125007"
#define VOLUME "118565006 G-D705"
#define DERIVATION "121401"
/* Total, and measured. A mean or a limit may be of a norm. */
#define PLAIN_DERIVATIONS "255619001 R-40507 258104002 R-41D41"

enum {
    MAX_DEPTH = 8,
    MAX_GROUP_ITEMS = 200,
    OLDEST = 115 /* a greater age comes from a placeholder for the birth date */
};

struct reader {
    const struct volumetry *report;
    struct error *error;
    json_t *subject;
    json_t *source;
    json_t *unused; /* an array of text */
};

/* NaN if it is no unit of volume. */
static double cubic_millimetres_in(const char *unit)
{
    static const struct {
        const char *names;
        double size;
    } units[] = {{"mm3 ul uL", 1}, {"cm3 ml mL cc", 1e3}, {"dm3 l L", 1e6}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (text_has_word(units[i].names, unit)) {
            return units[i].size;
        }
    }
    return NAN;
}

/* DICOM JSON may give a decimal as a number or as a string. */
static double read_decimal(json_t *value)
{
    if (!json_is_string(value)) {
        return json_is_number(value) ? json_number_value(value) : NAN;
    }
    char *end = NULL;
    double number = strtod(json_string_value(value), &end);
    return end != json_string_value(value) && end[strspn(end, " ")] == '\0' ? number : NAN;
}

static enum status skip(struct reader *reader, const struct site *site, json_t *measurement)
{
    if (json_array_size(reader->unused) <= MAX_UNUSED_NAMES) {
        const char *concept = dicom_text(dicom_first(measurement, CONCEPT_NAME), CODE_MEANING);
        /* The label is free text, and the list is stored with a prediction. */
        bool is_personal = identity_is_in(reader->report->identity, site->label);
        build_append(&reader->unused,
                     json_sprintf("%s: %s", is_personal ? "(withheld)" : site->label, concept));
    }
    return STATUS_OK;
}

static const char *modality_of(const struct reader *reader, const struct anatomy *region)
{
    if (region == NULL || reader->report->destination.modality != NULL) {
        return region == NULL ? NULL : reader->report->destination.modality;
    }
    if (alias_in_atlas(region, "aseg")) {
        return "mri_aseg_volume";
    }
    return alias_in_atlas(region, "aparc") ? "mri_dk_volume" : NULL;
}

static enum status set_once(struct reader *reader, json_t *object, const char *name, double value)
{
    json_t *known = json_object_get(object, name);
    if (known != NULL && !merge_is_rounding(json_number_value(known), value)) {
        return fail(reader->error, STATUS_INVALID, "ambiguous_region",
                    "the report gives %s two different volumes", name);
    }
    return json_object_set_new(object, name, json_real(value)) == 0 ? STATUS_OK
                                                                    : fail_memory(reader->error);
}

static enum status add_volume(struct reader *reader, const char *modality, const char *name,
                              double cubic_millimetres)
{
    json_t *features = json_object_get(reader->subject, "features");
    if (json_object_get(features, modality) == NULL) {
        (void)json_object_set_new(features, modality, json_object());
        if (json_object_set(json_object_get(reader->subject, "sources"), modality,
                            reader->source)) {
            return fail_memory(reader->error);
        }
    }
    double unit = cubic_millimetres_in(json_string_value(json_object_get(reader->source, "unit")));
    return set_once(reader, json_object_get(features, modality), name, cubic_millimetres / unit);
}

static enum status read_measurement(struct reader *reader, json_t *group, json_t *measurement)
{
    struct site site;
    enum status status = site_find(&site, group, measurement, reader->error);
    if (status != STATUS_OK) {
        return status;
    }
    json_t *measured = dicom_first(measurement, MEASURED_VALUE);
    json_t *number = dicom_first(measured, NUMERIC_VALUE);
    json_t *derivation = item_code(measurement, DERIVATION);
    const char *unit = dicom_text(dicom_first(measured, UNITS), CODE_VALUE);
    bool is_share = unit[0] == '%' || unit[0] == '{' || strcmp(unit, "1") == 0;
    const char *modality = modality_of(reader, site.region);
    if (!code_is(dicom_first(measurement, CONCEPT_NAME), VOLUME) || number == NULL ||
        json_is_null(number) || (modality == NULL && !site.is_intracranial) || is_share ||
        (derivation != NULL && !code_is(derivation, PLAIN_DERIVATIONS))) {
        return skip(reader, &site, measurement);
    }
    double volume = read_decimal(number) * cubic_millimetres_in(unit);
    if (!(volume >= 0 && volume <= MAX_MAGNITUDE)) {
        return fail(reader->error, STATUS_INVALID, "invalid_volume",
                    "a volume must be a number, not negative, in mm3, cm3, uL, mL or L");
    }
    /* Tools write 0 for what they failed to find. */
    if (volume == 0 && (site.is_intracranial || !site.region->is_small)) {
        return skip(reader, &site, measurement);
    }
    return site.is_intracranial ? set_once(reader, reader->subject, "icv", volume)
                                : add_volume(reader, modality, site.region->name, volume);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH */
static enum status read_container(struct reader *reader, json_t *container, size_t depth)
{
    json_t *items = dicom_values(container, CONTENT);
    bool is_group = code_is(dicom_first(container, CONCEPT_NAME), MEASUREMENT_GROUP);
    if (depth > MAX_DEPTH || (is_group && json_array_size(items) > MAX_GROUP_ITEMS)) {
        return fail(reader->error, STATUS_TOO_LARGE, "report_too_large",
                    "containers may be nested %d deep, and a group may have %d items", MAX_DEPTH,
                    MAX_GROUP_ITEMS);
    }
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        const char *type = dicom_text(item, VALUE_TYPE);
        enum status status = STATUS_OK;
        if (strcmp(type, "CONTAINER") == 0) {
            status = read_container(reader, item, depth + 1);
        } else if (is_group && strcmp(type, "NUM") == 0) {
            status = read_measurement(reader, container, item);
        }
        if (status != STATUS_OK) {
            error_at_item(reader->error, i);
            error_at_key(reader->error, "Value");
            return dicom_place(reader->error, CONTENT);
        }
    }
    return STATUS_OK;
}

/* In whole years: a finer age and the study's date would spell out the birth date. */
static json_t *read_age(json_t *data_set, const struct identity *identity)
{
    char *unit = NULL;
    long years = strtol(dicom_text(data_set, PATIENT_AGE), &unit, 10);
    if (*unit != 'Y' || years <= 0) {
        const char *born = identity->parts[IDENTITY_BIRTH_DATE];
        const char *studied = identity->parts[IDENTITY_STUDY_DATE];
        char date[sizeof "YYYY-MM-DD"];
        bool is_dated = identity_date(date, born) && identity_date(date, studied);
        years = is_dated ? (strtol(studied, NULL, 10) - strtol(born, NULL, 10)) / 10000 : 0;
    }
    return years > 0 && years <= OLDEST ? json_integer(years) : json_null();
}

/* Unless the request names it, a visit is named by its date, or else after its study's UID. */
static json_t *begin_subject(const struct volumetry *report, json_t *data_set,
                             const struct import_options *options)
{
    const char(*parts)[IDENTITY_PART_BYTES] = report->identity->parts;
    char study_date[sizeof "YYYY-MM-DD"];
    const char *date =
        identity_date(study_date, parts[IDENTITY_STUDY_DATE]) ? study_date : options->date;
    char undated[sizeof "study-00000000"];
    (void)snprintf(undated, sizeof undated, "study-%.8s",
                   uid_of(parts[IDENTITY_STUDY_UID]).urn + strlen("urn:uuid:"));
    const char *visit = options->visit != NULL ? options->visit : date;
    return json_pack("{s:s*, s:s, s:s*, s:s*, s:o, s:{}, s:{}}", "subject_id",
                     report->subject_id != NULL ? report->subject_id : options->subject_id, "visit",
                     visit != NULL ? visit : undated, "date", date, "sex",
                     text_has_word("F M", parts[IDENTITY_SEX]) ? parts[IDENTITY_SEX] : NULL, "age",
                     read_age(data_set, report->identity), "features", "sources");
}

static json_t *describe_source(json_t *data_set, const char *unit)
{
    const char *model = dicom_text(data_set, MODEL_NAME);
    char tool[MAX_NAME_BYTES + 1];
    char version[MAX_NAME_BYTES + 1];
    text_excerpt(tool, sizeof tool, *model != '\0' ? model : dicom_text(data_set, MANUFACTURER));
    text_excerpt(version, sizeof version, dicom_text(data_set, SOFTWARE_VERSIONS));
    return json_pack("{s:s, s:s, s:s}", "tool", *tool != '\0' ? tool : "DICOM SR", "version",
                     version, "unit", unit);
}

static enum status read_report(struct reader *reader, json_t *data_set,
                               const struct input_rules *rules)
{
    struct error *error = reader->error;
    if (strcmp(dicom_text(data_set, MANUFACTURER), OUR_NAME) == 0) {
        error_describe(error, STATUS_INVALID, "own_report", "neurodx made this report itself");
        return dicom_place(error, MANUFACTURER);
    }
    if (rules->purpose == PURPOSE_ENROL && json_object_get(reader->subject, "subject_id") == NULL) {
        error_describe(error, STATUS_INVALID, "identity_needed", "enrolment needs a PatientID");
        return dicom_place(error, PATIENT_ID);
    }
    enum status status = read_container(reader, data_set, 0);
    if (status == STATUS_OK &&
        json_object_size(json_object_get(reader->subject, "features")) == 0) {
        error_describe(error, STATUS_INVALID, "not_volumetry",
                       "no Measurement Group gives the Volume of a known brain region");
        return dicom_place(error, CONTENT);
    }
    return status;
}

static enum status list_unused(struct input *input, json_t *unused, struct error *error)
{
    for (size_t i = 0; i < json_array_size(unused); i++) {
        char name[MAX_NAME_BYTES + 1];
        text_excerpt(name, sizeof name, json_string_value(json_array_get(unused, i)));
        (void)names_add(&input->unused, &input->table.arena,
                        i < MAX_UNUSED_NAMES ? name : "(and more)");
    }
    if (unused == NULL || input->table.arena.failed) {
        input_free(input);
        return fail_memory(error);
    }
    return STATUS_OK;
}

static void describe_names(json_t **columns, const struct names *names, bool are_read)
{
    for (size_t i = 0; i < names->count; i++) {
        build_append(columns, json_pack("{s:s, s:s?, s:s}", "column", names->items[i], "read_as",
                                        are_read ? names->items[i] : NULL, "reason",
                                        are_read ? "dialect" : "unknown"));
    }
}

/* For a dry run. */
static json_t *describe_reading(const struct input *input)
{
    json_t *columns = json_array();
    describe_names(&columns, &input->table.features, true);
    describe_names(&columns, &input->unused, false);
    return json_pack("{s:n, s:[s], s:o}", "name", "dialects", "DICOM SR", "columns", columns);
}

enum status volumetry_read(struct input *out, const struct volumetry *report,
                           const struct input_rules *rules, struct error *error)
{
    *out = (struct input){0};
    const char *unit = report->destination.unit != NULL ? report->destination.unit : "mm3";
    if (isnan(cubic_millimetres_in(unit))) {
        return fail(error, STATUS_CONFLICT, "source_mismatch",
                    "the cohort's %s is in \"%s\", to which a volume cannot be converted",
                    report->destination.modality, unit);
    }
    json_t *data_set = NULL;
    enum status status = dicom_data_set(&data_set, report->json, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct reader reader = {.report = report,
                            .error = error,
                            .subject = begin_subject(report, data_set, &rules->options),
                            .source = describe_source(data_set, unit),
                            .unused = json_array()};
    status = reader.subject == NULL || reader.source == NULL
                 ? fail_memory(error)
                 : read_report(&reader, data_set, rules);
    if (status != STATUS_OK && data_set != report->json) {
        error_at_item(error, 0);
    }
    if (status == STATUS_OK) {
        struct input_rules whole = *rules; /* a report goes in whole, or not at all */
        whole.options = (struct import_options){0};
        status = input_from_json(out, reader.subject, &whole, error);
    }
    if (status == STATUS_OK) {
        status = list_unused(out, reader.unused, error);
    }
    if (status == STATUS_OK && rules->options.description != NULL) {
        (void)json_array_append_new(rules->options.description, describe_reading(out));
    }
    json_decref(reader.subject);
    json_decref(reader.source);
    json_decref(reader.unused);
    return status;
}
