#include "api/problem.h"
#include "server/enrolment.h"
#include "server/jobs/fit.h"
#include "server/routes/routes.h"
#include "server/store/cohorts.h"

static enum status find_visit(struct stored_visit *out, struct request *request,
                              const struct dictionary *dictionary, struct error *error)
{
    struct visit_reader reader = {request->db, &request->arena, request->cohort.key, dictionary};
    if (!visits_find(out, &reader, request->id, request->visit)) {
        return fail(error, STATUS_NOT_FOUND, "unknown_visit", "the cohort has no such visit");
    }
    return STATUS_OK;
}

json_t *route_render_visit(const struct dictionary *dictionary, struct stored_visit *stored)
{
    struct table view = {.visits = &stored->visit, .count = 1};
    if (dictionary != NULL) {
        view.features = dictionary->table.features;
        view.scores = dictionary->table.scores;
    }
    return subject_render_visit(&view, 0, stored->excluded);
}

enum status route_read_visit(json_t **out, struct stored_visit *stored, struct request *request,
                             struct error *error)
{
    struct dictionary dictionary;
    dictionary_load(&dictionary, request->db, request->cohort.key);
    enum status status = find_visit(stored, request, &dictionary, error);
    if (status == STATUS_OK) {
        *out = route_render_visit(&dictionary, stored);
        status = *out == NULL ? fail_memory(error) : STATUS_OK;
        stored->visit = (struct visit){0};
    }
    dictionary_free(&dictionary);
    return status;
}

enum status route_get_visit(struct request *request, struct error *error)
{
    json_t *visit = NULL;
    struct stored_visit stored;
    enum status status = route_read_visit(&visit, &stored, request, error);
    return status == STATUS_OK ? request_reply(request, 200, visit, error) : status;
}

/* A name that is still unknown once the visit is stored came with a null: a misspelt clearing. */
static enum status check_known(const struct input *input, const struct names *given,
                               const struct names *known, enum place place, struct error *error)
{
    for (size_t i = 0; i < given->count; i++) {
        if (names_find(known, given->items[i]) == NO_INDEX) {
            error_describe(error, STATUS_INVALID, "unknown_field",
                           "the cohort has no \"%s\" to clear", given->items[i]);
            input_place(error, input, 0, place, given->items[i]);
            return STATUS_INVALID;
        }
    }
    return STATUS_OK;
}

/* The corrected visit is enrolled in the old one's place, so it passes the same checks. */
static enum status replace_visit(struct request *request, const struct stored_visit *old,
                                 json_t *corrected, struct error *error)
{
    struct enrolment *enrolment = request_new_state(request, sizeof *enrolment, enrolment_free);
    if (enrolment == NULL) {
        return fail_memory(error);
    }
    visits_delete(request->db, old->key);
    cohorts_forget_unused(request->db, &request->cohort);
    (void)enrolment_load_rules(enrolment, request);
    enum status status = input_from_json(&enrolment->input, corrected, &enrolment->rules, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (enrolment->input.unused.count > 0) {
        const char *key = enrolment->input.unused.items[0];
        error_describe(error, STATUS_INVALID, "unknown_field", "a visit has no \"%s\"", key);
        return error_at_key(error, key);
    }
    status = enrolment_store(enrolment, request, error);
    if (status == STATUS_OK) {
        status = check_known(&enrolment->input, &enrolment->input.table.features,
                             enrolment->rules.features, PLACE_FEATURE, error);
    }
    if (status == STATUS_OK) {
        status = check_known(&enrolment->input, &enrolment->input.table.scores,
                             enrolment->rules.scores, PLACE_SCORE, error);
    }
    if (status == STATUS_OK) {
        status = subject_check_modalities(corrected, &enrolment->dictionary.modalities, error);
    }
    return status;
}

enum status route_correct_visit(struct request *request, struct error *error)
{
    json_t *patch = NULL;
    json_t *before = NULL;
    json_t *corrected = NULL;
    json_t *after = NULL;
    struct stored_visit old = {0};
    struct stored_visit new = {0};
    enum status status = request_json(&patch, request, error);
    if (status == STATUS_OK) {
        status = route_read_visit(&before, &old, request, error);
    }
    if (status == STATUS_OK) {
        corrected = json_deep_copy(before);
        status = corrected == NULL ? fail_memory(error) : subject_correct(corrected, patch, error);
    }
    if (status == STATUS_OK) {
        status = replace_visit(request, &old, corrected, error);
    }
    if (status == STATUS_OK) {
        status = route_read_visit(&after, &new, request, error);
    }
    if (status == STATUS_OK) {
        if (!json_equal(before, after) && !(old.excluded && new.excluded)) {
            (void)fit_after_changes(request->db, &request->arena, &request->cohort, 1);
        }
        status = request_reply(request, 200, after, error);
    }
    json_decref(corrected);
    json_decref(before);
    json_decref(patch);
    return status;
}

enum status route_delete_visit(struct request *request, struct error *error)
{
    struct stored_visit stored;
    enum status status = find_visit(&stored, request, NULL, error);
    if (status != STATUS_OK) {
        return status;
    }
    visits_delete(request->db, stored.key);
    cohorts_forget_unused(request->db, &request->cohort);
    if (!stored.excluded) {
        (void)fit_after_changes(request->db, &request->arena, &request->cohort, 1);
    }
    return request_reply_empty(request);
}
