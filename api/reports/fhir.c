/* A FHIR R4 Bundle. Estimates have local codes: under LOINC's they would pass for tests. */
#include <string.h>

#include "api/build.h"
#include "api/dicom/tags.h"
#include "api/render.h"
#include "api/reports/forms.h"

#define LOCAL_CODES "urn:neurodx:codes"
#define SUBJECT_IDS "urn:neurodx:cohort:"
#define PREDICTION_IDS "urn:neurodx:prediction"

static json_t *concept(const char *system, const char *code, const char *text)
{
    return json_pack("{s:[{s:s, s:s}], s:s}", "coding", "system", system, "code", code, "text",
                     text);
}

static json_t *reference(const struct report *report, const char *name)
{
    return json_pack("{s:s}", "reference", uid_of(report->id, name).urn);
}

static void add_entry(json_t **entries, const struct report *report, const char *name,
                      json_t *resource)
{
    build_append(entries, json_pack("{s:s, s:o}", "fullUrl", uid_of(report->id, name).urn,
                                    "resource", resource));
}

static json_t *identifier(const char *system, const char *value)
{
    return json_pack("{s:s, s:s}", "system", system, "value", value);
}

/* Identifiers alone, which is what a record system matches by. */
static json_t *patient(struct arena *arena, const struct report_source *source)
{
    json_t *identifiers = json_array();
    const char *patient_id = source->identity->parts[IDENTITY_PATIENT_ID];
    const char *issuer = source->identity->parts[IDENTITY_ISSUER];
    if (*patient_id != '\0') {
        json_t *number = json_pack(
            "{s:o, s:s}", "type",
            concept("http://terminology.hl7.org/CodeSystem/v2-0203", "MR", "Medical record number"),
            "value", patient_id);
        if (*issuer != '\0') {
            build_set(&number, "assigner", json_pack("{s:s}", "display", issuer));
        }
        build_append(&identifiers, number);
    }
    if (source->subject_id != NULL) {
        build_append(
            &identifiers,
            identifier(report_format(arena, SUBJECT_IDS "%s", source->cohort), source->subject_id));
    }
    json_t *resource = json_pack("{s:s}", "resourceType", "Patient");
    if (identifiers == NULL || json_array_size(identifiers) > 0) {
        build_set(&resource, "identifier", json_incref(identifiers));
    }
    json_decref(identifiers);
    return resource;
}

static json_t *device(const struct report *report)
{
    return json_pack("{s:s, s:[{s:s, s:s}], s:[{s:{s:s}, s:s}, {s:{s:s}, s:s}]}", "resourceType",
                     "Device", "deviceName", "name", OUR_NAME, "type", "model-name", "version",
                     "type", "text", "software", "value", report->source.version, "type", "text",
                     "model", "value", report->model);
}

/* No clinician has verified a result, so none is final. */
static json_t *result(const struct report *report, const char *type, json_t *code,
                      const char *time_key)
{
    return json_pack("{s:s, s:s, s:o, s:o, s:s}", "resourceType", type, "status",
                     report->abstained ? "cancelled" : "preliminary", "code", code, "subject",
                     reference(report, "Patient"), time_key,
                     report->date != NULL ? report->date : report->created_at);
}

static json_t *outcome(const char *class)
{
    static const char *const snomed[][2] = {
        {"NC", "449888003"}, {"CN", "449888003"}, {"MCI", "386805003"}, {"AD", "26929004"}};
    for (size_t i = 0; i < sizeof snomed / sizeof *snomed; i++) {
        if (strcmp(class, snomed[i][0]) == 0) {
            return concept("http://snomed.info/sct", snomed[i][1], class);
        }
    }
    return json_pack("{s:s}", "text", class);
}

static json_t *rounded(double value)
{
    return json_real(round(100 * value) / 100);
}

static json_t *risk_assessment(const struct report *report)
{
    json_t *resource =
        result(report, "RiskAssessment", concept(LOCAL_CODES, "class-probabilities", REPORT_TITLE),
               "occurrenceDateTime");
    build_set(&resource, "performer", reference(report, "Device"));
    json_t *predictions = json_array();
    for (size_t i = 0; i < report->class_count; i++) {
        build_append(&predictions,
                     json_pack("{s:o, s:o}", "outcome", outcome(report->classes[i].name),
                               "probabilityDecimal", rounded(report->classes[i].percent)));
    }
    if (report->class_count > 0) {
        build_set(&resource, "prediction", json_incref(predictions));
    }
    json_decref(predictions);
    build_set(&resource, "note", json_pack("[{s:s}]", "text", report->headline));
    return resource;
}

static json_t *points(double value)
{
    return json_pack("{s:o, s:s, s:s, s:s}", "value", rounded(value), "unit", "score", "system",
                     "http://unitsofmeasure.org", "code", "{score}");
}

static json_t *observation(struct arena *arena, const struct report *report,
                           const struct report_score *score)
{
    json_t *code = concept(LOCAL_CODES, report_format(arena, "estimate-%s", score->name),
                           report_format(arena, "%s (from imaging)", score->title));
    json_t *resource = result(report, "Observation", code, "effectiveDateTime");
    build_set(&resource, "device", reference(report, "Device"));
    build_set(&resource, "method", concept(LOCAL_CODES, "estimate", REPORT_NOT_A_TEST));
    build_set(&resource, "valueQuantity", points(score->estimate));
    if (!isnan(score->low) && !isnan(score->high)) {
        const char *title = report_format(arena, "%g%% prediction interval", report->level);
        build_set(&resource, "component",
                  json_pack("[{s:o, s:{s:o, s:o}}]", "code",
                            concept(LOCAL_CODES, "prediction-interval", title), "valueRange", "low",
                            points(score->low), "high", points(score->high)));
    }
    return resource;
}

static const char *add_line(struct arena *arena, const char *text, const char *start,
                            const char *line)
{
    return line == NULL ? text : report_format(arena, "%s\n%s%s", text, start, line);
}

static const char *conclusion(struct arena *arena, const struct report *report)
{
    const char *text = add_line(arena, report->headline, "", report->plausible);
    for (size_t i = 0; i < report->warning_count; i++) {
        text = add_line(arena, text, "Warning: ", report->warnings[i]);
    }
    const char *const notes[] = {report->totals, report->replacement, report->assumptions,
                                 report->coverage, REPORT_DISCLAIMER};
    for (size_t i = 0; i < sizeof notes / sizeof *notes; i++) {
        text = add_line(arena, text, "", notes[i]);
    }
    return text;
}

static json_t *diagnostic_report(struct arena *arena, const struct report *report)
{
    json_t *resource =
        result(report, "DiagnosticReport", concept("http://loinc.org", "18748-4", REPORT_TITLE),
               "effectiveDateTime");
    build_set(&resource, "identifier", json_pack("[o]", identifier(PREDICTION_IDS, report->id)));
    build_set(&resource, "issued", json_string(report->created_at));
    build_set(&resource, "conclusion", json_string(conclusion(arena, report)));
    if (report->score_count > 0) {
        json_t *results = json_array();
        for (size_t i = 0; i < report->score_count; i++) {
            build_append(&results, reference(report, report_format(arena, "Observation %zu", i)));
        }
        build_set(&resource, "result", results);
    }
    const char *study = report->source.identity->parts[IDENTITY_STUDY_UID];
    if (*study != '\0') {
        build_set(
            &resource, "imagingStudy",
            json_pack("[{s:o}]", "identifier",
                      identifier("urn:dicom:uid", report_format(arena, "urn:oid:%s", study))));
    }
    return resource;
}

static json_t *revision(const struct report *report)
{
    return json_pack("{s:s, s:[o], s:s, s:[{s:o}], s:[{s:s, s:{s:s, s:o}}]}", "resourceType",
                     "Provenance", "target", reference(report, "DiagnosticReport"), "recorded",
                     report->created_at, "agent", "who", reference(report, "Device"), "entity",
                     "role", "revision", "what", "type", "DiagnosticReport", "identifier",
                     identifier(PREDICTION_IDS, report->replaced_id));
}

enum status report_write_fhir(struct span *out, struct arena *arena, const struct report *report,
                              struct error *error)
{
    json_t *entries = json_array();
    add_entry(&entries, report, "DiagnosticReport", diagnostic_report(arena, report));
    add_entry(&entries, report, "Patient", patient(arena, &report->source));
    add_entry(&entries, report, "Device", device(report));
    if (report->class_count > 0 || report->abstained) {
        add_entry(&entries, report, "RiskAssessment", risk_assessment(report));
    }
    for (size_t i = 0; i < report->score_count; i++) {
        add_entry(&entries, report, report_format(arena, "Observation %zu", i),
                  observation(arena, report, &report->scores[i]));
    }
    if (report->replaced_id != NULL) {
        add_entry(&entries, report, "Provenance", revision(report));
    }
    const char *text = json_to_text(
        arena, json_pack("{s:s, s:o, s:s, s:s, s:o}", "resourceType", "Bundle", "identifier",
                         identifier(PREDICTION_IDS, report->id), "type", "collection", "timestamp",
                         report->created_at, "entry", entries));
    if (text == NULL || arena->failed) {
        return fail_memory(error);
    }
    *out = text_span(text);
    return STATUS_OK;
}
