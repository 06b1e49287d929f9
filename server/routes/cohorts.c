#include "server/store/cohorts.h"

#include <string.h>

#include "api/method.h"
#include "api/problem.h"
#include "server/auth.h"
#include "server/jobs/fit.h"
#include "server/routes/routes.h"
#include "server/store/models.h"
#include "server/store/sources.h"

enum status route_list_cohorts(struct request *request, struct error *error)
{
    struct page page;
    enum status status = request_page(&page, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct cohort cohort = {.name = page.after};
    while (page.offered <= page.limit &&
           cohorts_next(&cohort, request->db, &request->arena, cohort.name)) {
        if (auth_covers(request, cohort.name)) {
            page_add(&page, cohort_render_brief(&cohort), cohort.name);
        }
    }
    return request_reply(request, 200, page_render(&page, "cohorts"), error);
}

static enum status reply_cohort(struct request *request, unsigned status, struct error *error)
{
    struct dictionary dictionary;
    dictionary_load(&dictionary, request->db, request->cohort.key);
    struct sources sources;
    sources_load(&sources, request->db, &request->arena, request->cohort.key, 0);
    struct cohort_contents contents = {
        .terms = &dictionary.table, .modalities = sources.items, .modality_count = sources.count};
    cohorts_count(&contents, request->db, &request->arena, request->cohort.key);
    json_t *json = cohort_render(&request->cohort, &contents);
    dictionary_free(&dictionary);
    return request_reply(request, status, json, error);
}

enum status route_get_cohort(struct request *request, struct error *error)
{
    return reply_cohort(request, 200, error);
}

/* Settings may not contradict what is stored. */
static enum status check_settings(struct request *request, const struct cohort *wanted,
                                  const struct names *classes, struct error *error)
{
    struct db *db = request->db;
    struct names old = cohorts_classes(db, &request->arena, wanted->key);
    for (size_t i = 0; i < old.count; i++) {
        if (names_find(classes, old.items[i]) == NO_INDEX &&
            cohorts_class_visits(db, wanted->key, old.items[i]) > 0) {
            error_describe(error, STATUS_CONFLICT, "class_in_use",
                           "classes must include \"%s\", which enrolled visits have", old.items[i]);
            return error_at_key(error, "classes");
        }
    }
    if (wanted->adas_cog_max < request->cohort.adas_cog_max &&
        cohorts_have_score_above(db, wanted->key, "adas_cog", wanted->adas_cog_max)) {
        error_describe(error, STATUS_CONFLICT, "scale_too_narrow",
                       "enrolled visits have an ADAS-Cog above %d", wanted->adas_cog_max);
        return error_at_key(error, "adas_cog_max");
    }
    struct model_version model;
    if (wanted->pinned_version != 0 &&
        !models_find(&model, db, &request->arena, wanted->key, wanted->pinned_version)) {
        error_describe(error, STATUS_CONFLICT, "unknown_model",
                       "the cohort has no model of that version");
        return error_at_key(error, "pinned_version");
    }
    return STATUS_OK;
}

static bool is_same_text(const char *first, const char *second)
{
    return first == NULL || second == NULL ? first == second : strcmp(first, second) == 0;
}

/* Whether a fit would come out otherwise. */
static bool changes_fit(const struct cohort *old, const struct cohort *wanted)
{
    return !is_same_text(old->method, wanted->method) ||
           !is_same_text(old->reference_class, wanted->reference_class);
}

static enum status check_method(struct request *request, const struct cohort *wanted,
                                struct error *error)
{
    struct method method;
    struct dictionary dictionary;
    dictionary_load(&dictionary, request->db, wanted->key);
    enum status status = method_load(&method, &request->arena, wanted->method, error);
    struct conversion conversion;
    method.conversion.mode = CONVERSION_OFF; /* no visit is loaded, and follow-up may come later */
    if (status == STATUS_OK &&
        method_prepare(&conversion, &dictionary.table, &method, error) != STATUS_OK) {
        (void)error_at_key(error, "groups");
        status = error_at_key(error, "method");
    }
    dictionary_free(&dictionary);
    return status;
}

static enum status apply_settings(struct request *request, json_t *patch, struct error *error)
{
    struct cohort wanted = request->cohort;
    struct names classes = cohorts_classes(request->db, &request->arena, wanted.key);
    enum status status = cohort_read_settings(&wanted, &classes, &request->arena, patch, error);
    if (status == STATUS_OK) {
        status = check_settings(request, &wanted, &classes, error);
    }
    bool refits = status == STATUS_OK && changes_fit(&request->cohort, &wanted) &&
                  cohorts_visit_count(request->db, wanted.key) > 0;
    if (refits) {
        status = check_method(request, &wanted, error);
    }
    if (status == STATUS_OK) {
        cohorts_save_settings(request->db, &wanted, &classes);
        if (refits) {
            (void)fit_after_changes(request->db, &request->arena, &wanted, 1);
        }
        cohorts_find_key(&request->cohort, request->db, &request->arena, wanted.key);
    }
    return status;
}

static enum status create(struct request *request, json_t *settings, struct error *error)
{
    /* The audit trail reads the name after the body is gone. */
    const char *given =
        arena_text(&request->arena, json_string_value(json_object_get(settings, "name")));
    if (cohort_check_name(given == NULL ? "" : given, error) != STATUS_OK) {
        return error_at_key(error, "name");
    }
    if (cohorts_find(&request->cohort, request->db, &request->arena, given)) {
        error_describe(error, STATUS_CONFLICT, "cohort_exists", "there is a cohort \"%s\" already",
                       given);
        return error_at_key(error, "name");
    }
    cohorts_create(request->db, &request->cohort);
    enum status status = apply_settings(request, settings, error);
    if (status != STATUS_OK) {
        return status;
    }
    request_locate(request, "%s", "");
    return reply_cohort(request, 201, error);
}

enum status route_create_cohort(struct request *request, struct error *error)
{
    json_t *settings = NULL;
    enum status status = request_json(&settings, request, error);
    if (status == STATUS_OK) {
        status = create(request, settings, error);
    }
    json_decref(settings);
    return status;
}

enum status route_patch_cohort(struct request *request, struct error *error)
{
    json_t *patch = NULL;
    enum status status = request_json(&patch, request, error);
    if (status == STATUS_OK) {
        status = apply_settings(request, patch, error);
    }
    json_decref(patch);
    return status == STATUS_OK ? reply_cohort(request, 200, error) : status;
}

enum status route_delete_cohort(struct request *request, struct error *error)
{
    (void)error;
    cohorts_delete(request->db, request->cohort.key);
    metrics_forget_cohort(&request->service->metrics, request->cohort.name);
    request->erases_models = true;
    return request_reply_empty(request);
}
