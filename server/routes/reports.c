#include "server/routes/reports.h"

#include <string.h>

#include "api/render.h"
#include "api/reports/forms.h"
#include "server/patients.h"
#include "server/replay.h"
#include "server/routes/routes.h"
#include "server/version.h"

struct rendering {
    enum report_form form;
    struct identity identity;
    struct reply reply; /* the status and the Location to give */
};

static enum status compose_and_write(struct request *request, struct report_source *source,
                                     struct error *error)
{
    struct rendering *rendering = request->rendering;
    struct report report;
    struct span bytes = {0};
    enum status status = report_compose(&report, &request->arena, source, error);
    if (status == STATUS_OK) {
        status = form_writers[rendering->form](&bytes, &request->arena, &report, error);
    }
    if (status == STATUS_OK) {
        request->reply = rendering->reply;
        request->reply.type =
            form_media_types[form_is_dicom(rendering->form) ? FORM_SR : rendering->form];
        request->reply.body = bytes.start;
        request->reply.size = bytes.length;
    }
    return status;
}

static enum status render(struct request *request, struct error *error)
{
    struct stored_prediction stored;
    enum status status = route_find_prediction(&stored, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct report_source source = {.version = NEURODX_VERSION,
                                   .cohort = request->cohort.name,
                                   .subject_id = stored.answer.subject_id,
                                   .identity = &request->rendering->identity,
                                   .prediction = json_loads(stored.answer.reply, 0, NULL),
                                   .input = json_loads(stored.answer.input, 0, NULL)};
    if (form_shows_regions(request->rendering->form)) {
        status = route_explain(&source.explanation, request, &stored, error);
    }
    /* An answer that can no longer be explained is still reported. */
    source.unexplained =
        status == STATUS_NOT_FOUND ? arena_text(&request->arena, error->message) : NULL;
    if (status == STATUS_OK || status == STATUS_NOT_FOUND) {
        status = compose_and_write(request, &source, error);
    }
    json_decref(source.prediction);
    json_decref(source.input);
    json_decref(source.explanation);
    return status;
}

/* So that a later score of the visit can say which report it replaces. */
static enum status note_report(struct request *request, struct error *error)
{
    struct stored_prediction stored;
    enum status status = route_find_prediction(&stored, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    const struct identity *identity = &request->rendering->identity;
    struct filing filing = report_filing(stored.answer.id, identity, FORM_SR);
    patients_note_report(request->db, stored.key, identity->parts[IDENTITY_STUDY_UID],
                         filing.series.dicom, filing.instance.dicom);
    return request_continue(request, STAGE_WORKER, render);
}

/* Only the JSON is kept for a replay: the other forms may hold a name. */
static enum status replace_reply(struct request *request, struct error *error)
{
    (void)error;
    struct reply *reply = &request->reply;
    if (reply->location == NULL && request->id == NULL) {
        return STATUS_OK; /* a dry run, which made no prediction */
    }
    request->rendering->reply =
        (struct reply){.status = reply->status, .location = reply->location};
    if (reply->location != NULL) {
        request->id = strrchr(reply->location, '/') + 1;
    }
    *reply = (struct reply){0};
    request->idempotency_key = NULL;
    request->under_way = true;
    return request->rendering->form == FORM_SR
               ? request_continue(request, STAGE_WRITER, note_report)
               : request_continue(request,
                                  form_shows_regions(request->rendering->form) ? STAGE_FITTER
                                                                               : STAGE_WORKER,
                                  render);
}

static enum status prepare(struct request *request, enum report_form form, bool has_identity,
                           struct error *error)
{
    struct rendering *rendering = ARENA_NEW(&request->arena, struct rendering, 1);
    if (rendering == NULL) {
        return fail_memory(error);
    }
    rendering->form = form;
    request->rendering = rendering;
    request->epilogue = replace_reply;
    enum status status =
        has_identity ? patient_read_identity(&rendering->identity, request, error) : STATUS_OK;
    return status == STATUS_OK && form_is_dicom(form)
               ? identity_check_complete(&rendering->identity, error)
               : status;
}

enum status reports_prepare(struct request *request, struct error *error)
{
    enum report_form form = form_accepted(request->accept);
    request->negotiates = true;
    bool has_identity = request->id == NULL && patient_body_is_dicom(request);
    return form == FORM_JSON ? STATUS_OK : prepare(request, form, has_identity, error);
}

void reports_expect_retry(struct request *request, const char *reply)
{
    if (request->idempotency_key != NULL || request->id != NULL ||
        !patient_body_is_dicom(request)) {
        return;
    }
    json_t *answer = json_loads(reply, 0, NULL);
    json_object_del(answer, "id");
    json_object_del(answer, "created_at");
    json_object_del(answer, "replaces");
    json_object_del(json_object_get(answer, "model"), "changes_behind");
    replay_imply_key(request, json_to_text(&request->arena, answer));
}

/* Where either side is known to be someone else, the report would go to the wrong patient. */
static enum status check_patient(struct request *request, const struct stored_prediction *stored,
                                 struct error *error)
{
    const struct identity *identity = &request->rendering->identity;
    const char *subject_id = stored->answer.subject_id;
    if (subject_id == NULL || *identity->parts[IDENTITY_PATIENT_ID] == '\0') {
        return STATUS_OK;
    }
    struct patient patient;
    enum status status = patient_resolve(&patient, request, identity, error);
    if (status != STATUS_OK || strcmp(patient_subject_id(&patient), subject_id) == 0) {
        return status;
    }
    if (patient.linked != NULL || patients_is_linked(request->db, stored->subject) ||
        strncmp(subject_id, PSEUDONYM_PREFIX, strlen(PSEUDONYM_PREFIX)) == 0) {
        return fail(error, STATUS_CONFLICT, "subject_mismatch",
                    "the prediction is about another patient; check the issuer and the patient id");
    }
    return STATUS_OK;
}

enum status route_render_report(struct request *request, struct error *error)
{
    enum report_form form = form_accepted(request->accept);
    struct stored_prediction stored;
    if (route_find_prediction(&stored, request, error) != STATUS_OK ||
        prepare(request, form == FORM_JSON ? FORM_SR : form, true, error) != STATUS_OK ||
        check_patient(request, &stored, error) != STATUS_OK) {
        return error->status;
    }
    return request_reply_text(request, 200, stored.answer.reply, error);
}
