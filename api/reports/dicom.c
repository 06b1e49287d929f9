/* The two DICOM forms. The Structured Report's tree follows TID 1500. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "api/build.h"
#include "api/dicom/part10.h"
#include "api/dicom/tags.h"
#include "api/reports/forms.h"
#include "api/timestamp.h"

#define OUR_SCHEME "99NEURODX"

#define CONTAINS "CONTAINS"
#define MODIFIES "HAS CONCEPT MOD"
#define OBSERVES "HAS OBS CONTEXT"

struct filing report_filing(const char *prediction, const struct identity *identity,
                            enum report_form form)
{
    struct uid instance =
        uid_of(prediction, form_media_types[form], identity->parts[IDENTITY_STUDY_UID],
               identity->parts[IDENTITY_ISSUER], identity->parts[IDENTITY_PATIENT_ID]);
    return (struct filing){.series = uid_of(instance.dicom, "series"), .instance = instance};
}

/* A sequence of one code. */
static json_t *code(const char *value, const char *scheme, const char *meaning)
{
    return json_pack("[{s:s, s:s, s:s}]", CODE_VALUE, value, CODING_SCHEME, scheme, CODE_MEANING,
                     meaning);
}

static json_t *ours(const char *value, const char *meaning)
{
    return code(value, OUR_SCHEME, meaning);
}

/* What both forms have, with `specific` added. */
static json_t *instance_of(const struct report *report, enum report_form form, json_t *specific)
{
    int64_t microseconds = 0;
    (void)timestamp_parse(&microseconds, report->created_at);
    struct tm local = {0};
    localtime_r(&(time_t){microseconds / 1000000}, &local);
    char date[sizeof "YYYYMMDD"];
    char time[sizeof "HHMMSS"];
    (void)strftime(date, sizeof date, "%Y%m%d", &local);
    (void)strftime(time, sizeof time, "%H%M%S", &local);
    struct filing filing = report_filing(report->id, report->source.identity, form);
    json_t *instance = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:s+, s:[{s:s, s:s}]}", CHARACTER_SET,
        "ISO_IR 192", SOP_INSTANCE, filing.instance.dicom, SERIES_UID, filing.series.dicom,
        INSTANCE_NUMBER, "1", CONTENT_DATE, date, CONTENT_TIME, time, MANUFACTURER, OUR_NAME,
        MODEL_NAME, OUR_NAME, SOFTWARE_VERSIONS, report->source.version, SERIES_DESCRIPTION,
        report->abstained ? "neurodx: no estimate (abstained)" : "neurodx estimate",
        report->replacement != NULL ? ", revised" : "", CODING_SCHEMES, CODING_SCHEME, OUR_SCHEME,
        CODING_SCHEME_NAME, "neurodx local codes");
    return build_join(build_join(instance, identity_attributes(report->source.identity)), specific);
}

static json_t *item(const char *relationship, const char *type, json_t *concept, const char *tag,
                    json_t *value)
{
    return json_pack("{s:s, s:s, s:o, s:o}", RELATIONSHIP, relationship, VALUE_TYPE, type,
                     CONCEPT_NAME, concept, tag, value);
}

static json_t *text_item(const char *relationship, json_t *concept, const char *text)
{
    return item(relationship, "TEXT", concept, TEXT_VALUE, json_string(text));
}

static json_t *container(json_t *concept, json_t *children)
{
    json_t *parent = item(CONTAINS, "CONTAINER", concept, CONTENT, children);
    build_set(&parent, CONTINUITY, json_string("SEPARATE"));
    return parent;
}

/* Takes `concept`, and adds nothing for NaN.
 */
static void add_number(json_t **items, json_t *concept, double value, bool is_percent)
{
    if (isnan(value)) {
        json_decref(concept);
        return;
    }
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%.4g", value);
    json_t *unit = is_percent ? code("%", "UCUM", "percent") : code("{score}", "UCUM", "score");
    build_append(items, item(CONTAINS, "NUM", concept, MEASURED_VALUE,
                             json_pack("[{s:s, s:o}]", NUMERIC_VALUE, digits, UNITS, unit)));
}

static json_t *tracking_items(const struct report *report, const char *name)
{
    return json_pack("[o, o]",
                     text_item(OBSERVES, code("112039", "DCM", "Tracking Identifier"), name),
                     item(OBSERVES, "UIDREF", code("112040", "DCM", "Tracking Unique Identifier"),
                          UID_VALUE, json_string(uid_of(report->id, name).dicom)));
}

static void add_group(json_t **groups, json_t *items)
{
    build_append(groups, container(code("125007", "DCM", "Measurement Group"), items));
}

static json_t *measurements(const struct report *report)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < report->class_count; i++) {
        json_t *items = tracking_items(report, report->classes[i].name);
        add_number(&items, ours("PROBABILITY", "Estimated probability of this class"),
                   report->classes[i].percent, true);
        add_group(&groups, items);
    }
    for (size_t i = 0; i < report->score_count; i++) {
        const struct report_score *score = &report->scores[i];
        json_t *items = tracking_items(report, score->title);
        add_number(&items, ours("ESTIMATE", REPORT_NOT_A_TEST), score->estimate, false);
        add_number(&items, ours("LOW", "Lower end of the prediction interval"), score->low, false);
        add_number(&items, ours("HIGH", "Upper end of the prediction interval"), score->high,
                   false);
        add_number(&items, ours("LEVEL", "Level of the prediction interval"), report->level, true);
        add_group(&groups, items);
    }
    return container(code("126010", "DCM", "Imaging Measurements"), groups);
}

static void add_statement(json_t **items, const char *value, const char *meaning, const char *text)
{
    if (text != NULL) {
        build_append(items, text_item(CONTAINS, ours(value, meaning), text));
    }
}

static json_t *statements(const struct report *report)
{
    json_t *items = json_array();
    add_statement(&items, report->abstained ? "ABSTAINED" : "RESULT", "Result", report->headline);
    add_statement(&items, "PLAUSIBLE", "Plausible classes", report->plausible);
    add_statement(&items, "TOTALS", "Combined classes", report->totals);
    for (size_t i = 0; i < report->warning_count; i++) {
        add_statement(&items, "WARNING", "Warning", report->warnings[i]);
    }
    add_statement(&items, "REPLACES", "Replacement", report->replacement);
    add_statement(&items, "ASSUMPTIONS", "Assumptions", report->assumptions);
    add_statement(&items, "INPUT", "Input", report->coverage);
    add_statement(&items, "MODEL", "Model", report->model);
    add_statement(&items, "PREDICTION", "Prediction id", report->id);
    add_statement(&items, "USE", "Intended use", REPORT_DISCLAIMER);
    return container(code("C0034375", "UMLS", "Qualitative Evaluations"), items);
}

static json_t *content_of(const struct report *report)
{
    json_t *items = json_pack(
        "[o, o, o, o, o]",
        item(MODIFIES, "CODE", code("121049", "DCM", "Language of Content Item and Descendants"),
             CONCEPT_CODE, code("en", "RFC5646", "English")),
        item(OBSERVES, "CODE", code("121005", "DCM", "Observer Type"), CONCEPT_CODE,
             code("121007", "DCM", "Device")),
        item(OBSERVES, "UIDREF", code("121012", "DCM", "Device Observer UID"), UID_VALUE,
             json_string(uid_of(OUR_NAME, "device").dicom)),
        text_item(OBSERVES, code("121013", "DCM", "Device Observer Name"), OUR_NAME),
        item(MODIFIES, "CODE", code("121058", "DCM", "Procedure reported"), CONCEPT_CODE,
             code("363679005", "SCT", "Imaging procedure")));
    if (report->class_count + report->score_count > 0) {
        build_append(&items, measurements(report));
    }
    build_append(&items, statements(report));
    return items;
}

static json_t *reference(const char *study, const char *series, const char *class,
                         const char *instance)
{
    return json_pack("[{s:s, s:[{s:s, s:[{s:s, s:s}]}]}]", STUDY_UID, study, REFERENCED_SERIES,
                     SERIES_UID, series, REFERENCED_SOPS, REFERENCED_SOP_CLASS, class,
                     REFERENCED_SOP_INSTANCE, instance);
}

static void add_references(json_t **document, const struct report *report)
{
    const char(*parts)[IDENTITY_PART_BYTES] = report->source.identity->parts;
    if (*parts[IDENTITY_SOURCE_CLASS] != '\0' && *parts[IDENTITY_SOURCE_SERIES] != '\0' &&
        *parts[IDENTITY_SOURCE_INSTANCE] != '\0') {
        build_set(document, OTHER_EVIDENCE,
                  reference(parts[IDENTITY_STUDY_UID], parts[IDENTITY_SOURCE_SERIES],
                            parts[IDENTITY_SOURCE_CLASS], parts[IDENTITY_SOURCE_INSTANCE]));
    }
    const char *study = NULL;
    const char *series = NULL;
    const char *instance = NULL;
    if (json_unpack(report->source.prediction, "{s:{s:{s:s, s:s, s:s}}}", "replaces", "sr",
                    "study_uid", &study, "series_uid", &series, "instance_uid", &instance) == 0) {
        build_set(document, PREDECESSORS, reference(study, series, COMPREHENSIVE_SR, instance));
    }
}

enum status report_write_sr(struct span *out, struct arena *arena, const struct report *report,
                            struct error *error)
{
    json_t *document = json_pack("{s:s, s:s, s:s, s:[], s:[], s:s, s:s, s:s, s:o, s:s, s:o}",
                                 SOP_CLASS, COMPREHENSIVE_SR, MODALITY, "SR", SERIES_NUMBER, "9001",
                                 REFERENCED_STEPS, PERFORMED_PROCEDURES, COMPLETION, "COMPLETE",
                                 VERIFICATION, "UNVERIFIED", VALUE_TYPE, "CONTAINER", CONCEPT_NAME,
                                 code("126000", "DCM", "Imaging Measurement Report"), CONTINUITY,
                                 "SEPARATE", CONTENT, content_of(report));
    add_references(&document, report);
    return part10_encode(out, arena, instance_of(report, FORM_SR, document), error);
}

enum status report_write_encapsulated_pdf(struct span *out, struct arena *arena,
                                          const struct report *report, struct error *error)
{
    struct span pdf = {0};
    enum status status = report_write_pdf(&pdf, arena, report, error);
    if (status != STATUS_OK) {
        return status;
    }
    json_t *document = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:s, s:o, s:s, s:o, s:I}", SOP_CLASS, ENCAPSULATED_PDF,
        MODALITY, "DOC", SERIES_NUMBER, "9002", CONVERSION_TYPE, "WSD", ACQUISITION_DATE_TIME, "",
        BURNED_IN_ANNOTATION, "YES", DOCUMENT_TITLE, REPORT_TITLE, CONCEPT_NAME,
        code("18748-4", "LN", "Diagnostic Imaging Report"), DOCUMENT_TYPE, "application/pdf",
        DOCUMENT, json_stringn_nocheck(pdf.start, pdf.length), DOCUMENT_LENGTH,
        (json_int_t)pdf.length);
    return part10_encode(out, arena, instance_of(report, FORM_ENCAPSULATED_PDF, document), error);
}
