/* Enrolling: from an upload, or from a stored prediction. */
#include <string.h>

#include "api/problem.h"
#include "api/screening.h"
#include "server/enrolment.h"
#include "server/intake.h"
#include "server/jobs/fit.h"
#include "server/routes/routes.h"
#include "server/store/subjects.h"

struct posting {
    struct enrolment enrolment;
    struct intake intake;
    struct digest rules; /* that the input was read by */
};

static void release(void *state)
{
    struct posting *posting = state;
    json_decref(posting->enrolment.report.set_aside);
    enrolment_free(&posting->enrolment);
    intake_free(&posting->intake);
}

static enum status begin(struct posting **out, struct request *request, struct error *error)
{
    bool replace = false;
    enum status status = request_replaces(&replace, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct posting *posting = request_new_state(request, sizeof *posting, release);
    if (posting == NULL) {
        return fail_memory(error);
    }
    posting->enrolment.replace = replace;
    posting->rules = enrolment_load_rules(&posting->enrolment, request);
    *out = posting;
    return STATUS_OK;
}

/* A damaged model counts as none: it must not stop an enrolment. */
static enum status screen(struct enrolment *enrolment, struct request *request, struct error *error)
{
    const struct cohort *cohort = &request->cohort;
    struct live_model *live = NULL;
    enum status status = STATUS_OK;
    if (cohort->serving.key != 0) {
        status = model_cache_load(&live, &request->service->models, request->db, cohort->key,
                                  cohort->serving.key, error);
    }
    if (status == STATUS_OK || status == STATUS_DAMAGED) {
        json_decref(enrolment->report.set_aside);
        enrolment->report.set_aside = NULL;
        status = screening_render(&enrolment->report.set_aside, live == NULL ? NULL : live->model,
                                  &enrolment->input, error);
    }
    live_model_release(live);
    return status;
}

static enum status reply_stored(struct enrolment *enrolment, struct request *request,
                                struct error *error)
{
    if (enrolment->changes > 0) {
        enrolment->report.job =
            fit_after_changes(request->db, &request->arena, &request->cohort, enrolment->changes);
    }
    return request_reply(
        request, 201,
        subject_render_enrolment(&request->cohort, &enrolment->report, &enrolment->input.unused),
        error);
}

static enum status read_body(struct posting *posting, struct request *request, struct error *error)
{
    struct enrolment *enrolment = &posting->enrolment;
    input_free(&enrolment->input);
    enum status status =
        intake_read(&enrolment->input, &posting->intake, request, &enrolment->rules, error);
    return status == STATUS_OK ? screen(enrolment, request, error) : status;
}

/* Stores the visits as ever, to meet what they would meet, and then takes it all back. */
static enum status rehearse(struct posting *posting, struct request *request, struct error *error)
{
    struct enrolment *enrolment = &posting->enrolment;
    struct cohort cohort = request->cohort;
    db_begin_part(request->db);
    enum status status = enrolment_store(enrolment, request, error);
    struct error undone = {.status = STATUS_CANCELLED};
    if (db_end_part(request->db, STATUS_CANCELLED, &undone) != STATUS_CANCELLED) {
        *error = undone;
        return error->status;
    }
    request->cohort = cohort;
    request->mentions = NULL;
    request->idempotency_key = NULL; /* no erasure would find a reply that was kept */
    return intake_reply_dry_run(&posting->intake, request, &enrolment->report, status, error);
}

static enum status store_upload(struct request *request, struct error *error)
{
    struct posting *posting = request->state;
    struct intake *intake = &posting->intake;
    struct digest rules = enrolment_load_rules(&posting->enrolment, request);
    enum status status = STATUS_OK;
    if (memcmp(&rules, &posting->rules, sizeof rules) != 0) {
        status = read_body(posting, request, error);
    }
    if (intake->is_dry_run) {
        return status == STATUS_OK ? rehearse(posting, request, error)
                                   : intake_reply_dry_run(intake, request, NULL, status, error);
    }
    if (status == STATUS_OK) {
        status = enrolment_store(&posting->enrolment, request, error);
    }
    if (status == STATUS_OK) {
        status = intake_remember_mapping(intake, request, error);
    }
    intake_list_faults(intake, request);
    return status == STATUS_OK ? reply_stored(&posting->enrolment, request, error) : status;
}

/* The body is read on a worker, so that the writer reads it only if the rules change meanwhile. */
enum status route_enrol(struct request *request, struct error *error)
{
    struct posting *posting = NULL;
    if (begin(&posting, request, error) != STATUS_OK ||
        intake_open(&posting->intake, &posting->enrolment.rules, request, error) != STATUS_OK) {
        return error->status;
    }
    enum status status = read_body(posting, request, error);
    if (status == STATUS_OK) {
        return request_continue(request, STAGE_WRITER, store_upload);
    }
    if (posting->intake.is_dry_run) {
        return intake_reply_dry_run(&posting->intake, request, NULL, status, error);
    }
    intake_list_faults(&posting->intake, request);
    return status;
}

/* The prediction's input, with the request's body laid over it. */
static enum status read_confirmed(struct enrolment *enrolment, struct request *request,
                                  struct stored_prediction *prediction, struct error *error)
{
    json_t *patch = NULL;
    enum status status = request_json(&patch, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct names features = predictions_read_features(prediction, request->db, &request->arena);
    json_t *subject = answer_render_input(&prediction->answer, &features);
    const char *known = prediction->answer.subject_id;
    if (known != NULL) {
        json_object_set_new(subject, "subject_id", json_string(known));
    }
    status = subject != NULL && subject_apply_patch(subject, patch)
                 ? input_from_json(&enrolment->input, subject, &enrolment->rules, error)
                 : fail_memory(error);
    json_decref(subject);
    json_decref(patch);
    if (status == STATUS_OK && known != NULL &&
        strcmp(known, enrolment->input.table.visits[0].subject_id) != 0) {
        error_describe(error, STATUS_CONFLICT, "subject_mismatch",
                       "the prediction is about another subject");
        return error_at_key(error, "subject_id");
    }
    return status;
}

enum status route_enrol_prediction(struct request *request, struct error *error)
{
    struct posting *posting = NULL;
    struct stored_prediction prediction;
    enum status status = begin(&posting, request, error);
    if (status == STATUS_OK) {
        status = route_find_prediction(&prediction, request, error);
    }
    if (status == STATUS_OK) {
        status = read_confirmed(&posting->enrolment, request, &prediction, error);
    }
    if (status == STATUS_OK) {
        status = screen(&posting->enrolment, request, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    /* An anonymous prediction now has a person, with whom it is erased. */
    const char *subject_id = posting->enrolment.input.table.visits[0].subject_id;
    predictions_set_subject(request->db, prediction.key,
                            subjects_add(request->db, request->cohort.key, subject_id));
    status = enrolment_store(&posting->enrolment, request, error);
    return status == STATUS_OK ? reply_stored(&posting->enrolment, request, error) : status;
}
