#include "server/intake.h"

#include <string.h>

#include "api/answer.h"
#include "api/build.h"
#include "api/formats/import.h"
#include "api/formats/multipart.h"
#include "api/json_gauge.h"
#include "api/render.h"
#include "server/patients.h"
#include "server/routes/routes.h"
#include "server/store/mappings.h"

static enum status open_part(struct intake *intake, const struct form_part *part,
                             struct error *error)
{
    struct span content = part->content;
    bool is_mapping = part->field != NULL && strcmp(part->field, "mapping") == 0;
    enum input_format format = input_format_of(content.start, content.length);
    if (format == INPUT_JSON && content.length > MAX_JSON_BYTES) {
        return fail(error, STATUS_TOO_LARGE, "body_too_large", "a JSON part has at most %d bytes",
                    MAX_JSON_BYTES);
    }
    if (format == INPUT_JSON && json_gauge_read(&(struct json_gauge){0}, content.start,
                                                content.length, error) != STATUS_OK) {
        return error->status;
    }
    if (!is_mapping) {
        intake->files[intake->file_count++] =
            (struct import_file){.name = part->file_name == NULL ? part->field : part->file_name,
                                 .format = format,
                                 .bytes = content.start,
                                 .size = content.length,
                                 .charset = part->charset};
        return STATUS_OK;
    }
    if (intake->sent_mapping != NULL) {
        return fail(error, STATUS_INVALID, "invalid_mapping", "send one mapping");
    }
    return input_parse_json(&intake->sent_mapping, content.start, content.length, error);
}

static enum status open_files(struct intake *intake, struct request *request, struct error *error)
{
    if (patient_body_is_dicom(request)) {
        return STATUS_OK;
    }
    if (request_query(request, "modality") != NULL) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "modality is for a DICOM report; a table's columns take a mapping");
    }
    struct arena *arena = &request->arena;
    struct span body = {request->body == NULL ? "" : request->body, request->body_size};
    enum input_format format = INPUT_JSON;
    struct form_part *parts = NULL;
    size_t count = 0;
    enum status status = request_format(&format, request, error);
    if (status == STATUS_OK && format == INPUT_ANY) {
        status = multipart_split(&parts, &count, arena, request->content_type, body, error);
    }
    intake->files = ARENA_NEW(arena, struct import_file, count + 1);
    if (intake->files == NULL) {
        return fail_memory(error);
    }
    if (format != INPUT_ANY) {
        intake->files[intake->file_count++] = (struct import_file){
            .name = request_query(request, "filename"),
            .format = format,
            .bytes = body.start,
            .size = body.length,
            .charset = multipart_parameter(arena, request->content_type, "charset")};
    }
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        status = open_part(intake, &parts[i], error);
    }
    return status;
}

static enum status load_mapping(struct mapping *out, json_t *sent, struct request *request,
                                struct error *error)
{
    json_t *json = mappings_load(request->db, request->cohort.key);
    enum status status = json == NULL ? fail_memory(error) : STATUS_OK;
    if (status == STATUS_OK && sent != NULL && json_object_update_recursive(json, sent) != 0) {
        status = fail(error, STATUS_INVALID, "invalid_mapping", "a mapping is a JSON object");
    }
    if (status == STATUS_OK) {
        status = mapping_read(out, json, error);
    }
    json_decref(json);
    return status;
}

enum status intake_open(struct intake *out, struct input_rules *rules, struct request *request,
                        struct error *error)
{
    const char *choice = request_query(request, "on_error");
    bool skips = choice != NULL && strcmp(choice, "skip") == 0;
    if (choice != NULL && !skips && strcmp(choice, "refuse") != 0) {
        return fail(error, STATUS_MALFORMED, "invalid_parameter",
                    "on_error must be refuse or skip");
    }
    if (request_flag(&out->is_dry_run, request, "dry_run", error) != STATUS_OK ||
        open_files(out, request, error) != STATUS_OK) {
        return error->status;
    }
    out->faults.are_skipped = skips || out->is_dry_run;
    out->description = out->is_dry_run ? json_array() : NULL;
    rules->options = (struct import_options){.mapping = &out->mapping,
                                             .subject_id = request_query(request, "subject_id"),
                                             .visit = request_query(request, "visit"),
                                             .date = request_query(request, "date"),
                                             .tracer = request_query(request, "tracer"),
                                             .reference = request_query(request, "reference"),
                                             .faults = &out->faults,
                                             .description = out->description};
    return load_mapping(&out->mapping, out->sent_mapping, request, error);
}

void intake_free(struct intake *intake)
{
    json_decref(intake->sent_mapping);
    json_decref(intake->description);
    mapping_free(&intake->mapping);
    faults_free(&intake->faults);
}

enum status intake_read(struct input *out, struct intake *intake, struct request *request,
                        const struct input_rules *rules, struct error *error)
{
    struct import import;
    request->details = NULL;
    faults_free(&intake->faults);
    (void)json_array_clear(intake->description);
    if (patient_body_is_dicom(request)) {
        return patient_read_volumetry(out, request, rules, error);
    }
    import_start(&import, out, rules, error);
    size_t added = 0;
    while (added < intake->file_count &&
           import_add(&import, &intake->files[added], added + 1 == intake->file_count)) {
        added++;
    }
    return import_finish(&import);
}

static json_t *render_faults(const struct import_faults *faults)
{
    json_t *json = faults_render(faults);
    if (faults->are_skipped) {
        build_set(&json, "skipped", build_count(faults->visits));
    }
    return json;
}

void intake_list_faults(const struct intake *intake, struct request *request)
{
    if (intake->faults.count > 0 || intake->faults.are_skipped) {
        request->details = json_to_text(&request->arena, render_faults(&intake->faults));
    }
}

enum status intake_read_to_score(struct input *out, struct request *request,
                                 struct input_rules rules, struct error *error)
{
    struct intake intake = {0};
    enum status status = intake_open(&intake, &rules, request, error);
    if (status == STATUS_OK) {
        status = intake_read(out, &intake, request, &rules, error);
        intake_list_faults(&intake, request);
    }
    intake_free(&intake);
    return status;
}

enum status intake_remember_mapping(const struct intake *intake, struct request *request,
                                    struct error *error)
{
    if (intake->sent_mapping == NULL) {
        return STATUS_OK;
    }
    struct mapping mapping = {0};
    enum status status = load_mapping(&mapping, intake->sent_mapping, request, error);
    if (status == STATUS_OK) {
        mappings_save(request->db, request->cohort.key, mapping.json);
    }
    mapping_free(&mapping);
    return status;
}

enum status intake_reply_dry_run(struct intake *intake, struct request *request,
                                 const struct enrolment_report *report, enum status status,
                                 struct error *error)
{
    struct import_faults *faults = &intake->faults;
    bool is_noted = faults->count > 0 && strcmp(faults->listed[0].message, error->message) == 0;
    if (status != STATUS_OK && !is_noted && !faults_note(faults, error)) {
        return status;
    }
    static const struct enrolment_report nothing = {0};
    json_t *reply = json_pack("{s:b}", "dry_run", true);
    if (request->route->role == ROLE_ENROL) {
        report = status == STATUS_OK ? report : &nothing;
        build_set(&reply, "created", build_count(report->created));
        build_set(&reply, "updated", build_count(report->updated));
        build_set(&reply, "unchanged", build_count(report->unchanged));
        if (report->set_aside != NULL) {
            build_set(&reply, "set_aside", json_incref(report->set_aside));
        }
    }
    build_set(&reply, "files", json_incref(intake->description));
    build_set(&reply, "mapping", json_incref(intake->mapping.json));
    intake_list_faults(intake, request);
    return request_reply(request, 200, reply, error);
}
