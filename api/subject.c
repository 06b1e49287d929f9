#include "api/subject.h"

#include <stdio.h>

#include "api/build.h"
#include "api/fields.h"
#include "api/problem.h"
#include "api/render.h"
#include "api/spelling.h"
#include "api/text.h"
#include "api/warnings.h"

static json_t *render_warnings(const struct enrolment_report *report)
{
    json_t *warnings = json_array();
    json_t *faulty = json_object_get(report->set_aside, "count");
    if (json_integer_value(faulty) > 0) {
        build_append(&warnings, json_pack("{s:s, s:s, s:O}", "code", "faulty_visits", "message",
                                          "These visits were stored, but have values unlike any in "
                                          "the cohort, which a fit will set aside. See set_aside.",
                                          "count", faulty));
    }
    if (report->new_feature_count == 0) {
        return warnings;
    }
    json_t *names = json_array();
    for (size_t i = 0; i < report->new_feature_count && i < MAX_WARNING_NAMES; i++) {
        build_append(&names, json_string(report->new_features[i]));
    }
    build_append(&warnings,
                 json_pack("{s:s, s:s, s:I, s:o}", "code", "new_features", "message",
                           "These features are new to the cohort; check their spelling.", "count",
                           (json_int_t)report->new_feature_count, "names", names));
    return warnings;
}

json_t *subject_render_enrolment(const struct cohort *cohort, const struct enrolment_report *report,
                                 const struct names *unused)
{
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:o, s:o?, s:o, s:O, s:o}", "cohort", cohort->name, "created",
        (json_int_t)report->created, "updated", (json_int_t)report->updated, "unchanged",
        (json_int_t)report->unchanged, "model", cohort_render_serving(cohort), "job",
        report->job == 0 ? NULL : json_integer(report->job), "warnings", render_warnings(report),
        "set_aside", report->set_aside, "unused", render_names(unused));
}

json_t *subject_render_visit(const struct table *table, size_t row, bool excluded)
{
    json_t *visit = render_visit(table, row);
    build_set(&visit, "excluded", json_boolean(excluded));
    return visit;
}

/* The stored name that a client's key means, or NULL. */
static const char *find_name(struct spelling *spelling, struct arena *arena, const char *key)
{
    struct span trimmed = text_trim(text_span(key));
    char name[MAX_NAME_BYTES + 1];
    (void)snprintf(name, sizeof name, "%.*s", (int)trimmed.length, trimmed.start);
    const char *found = spelling_find(spelling, arena, name);
    enum field field = field_find(name);
    return found != NULL || field == FIELD_NONE
               ? found
               : spelling_find(spelling, arena, field_names[field]);
}

/* Gives the keys of `stored` the spelling that they have in `patch`. */
static bool respell(json_t *stored, json_t *patch)
{
    struct arena arena = {0};
    struct names keys = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (stored, key, value) {
        (void)names_add(&keys, &arena, key);
    }
    struct spelling spelling = {.known = &keys};
    bool done = true;
    json_object_foreach (patch, key, value) {
        const char *name = find_name(&spelling, &arena, key);
        json_t *old = name == NULL ? NULL : json_object_get(stored, name);
        if (old != NULL && json_object_get(patch, name) == NULL) {
            done &= json_object_set(stored, key, old) == 0 && json_object_del(stored, name) == 0;
        }
    }
    done &= !arena.failed;
    arena_free(&arena);
    return done;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the stored subject does. */
static bool merge_patch(json_t *subject, json_t *patch)
{
    const char *key = NULL;
    json_t *value = NULL;
    bool done = respell(subject, patch);
    json_object_foreach (patch, key, value) {
        json_t *old = json_object_get(subject, key);
        if (json_is_object(value) && json_is_object(old)) {
            done &= merge_patch(old, value);
        } else {
            /* A null stays in place: to the reader it is a missing value. */
            done &= json_object_set(subject, key, value) == 0;
        }
    }
    return done;
}

/* `features` is a patch's: null clears every modality, and a null inside it clears one. */
static bool drop_cleared_sources(json_t *sources, json_t *features)
{
    if (json_is_null(features)) {
        (void)json_object_clear(sources);
    }
    bool done = respell(sources, features);
    const char *modality = NULL;
    json_t *values = NULL;
    json_object_foreach (features, modality, values) {
        if (json_is_null(values)) {
            (void)json_object_del(sources, modality);
        }
    }
    return done;
}

bool subject_apply_patch(json_t *subject, json_t *patch)
{
    json_t *sources = json_object_get(subject, field_names[FIELD_SOURCES]);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (patch, key, value) {
        if (field_find(key) == FIELD_FEATURES && !drop_cleared_sources(sources, value)) {
            return false;
        }
    }
    return merge_patch(subject, patch);
}

enum status subject_correct(json_t *visit, json_t *patch, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (patch, key, value) {
        enum field field = field_find(key);
        if ((field == FIELD_SUBJECT_ID || field == FIELD_VISIT) &&
            !json_equal(value, json_object_get(visit, field_names[field]))) {
            error_describe(error, STATUS_INVALID, "fixed_field",
                           "%s cannot be corrected: delete the visit and enrol it again",
                           field_names[field]);
            return error_at_key(error, key);
        }
        /* The reader takes these beside "scores" as well as inside it. */
        if (field_is_scale(field)) {
            json_object_del(json_object_get(visit, "scores"), field_names[field]);
        }
    }
    return subject_apply_patch(visit, patch) ? STATUS_OK : fail_memory(error);
}

static enum status check_modality_keys(json_t *object, const struct names *known,
                                       struct error *error)
{
    struct arena arena = {0};
    struct spelling spelling = {.known = known};
    enum status status = STATUS_OK;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        if (find_name(&spelling, &arena, key) == NULL) {
            error_describe(error, STATUS_INVALID, "unknown_field",
                           "the cohort has no modality \"%s\" to clear", key);
            status = arena.failed ? fail_memory(error) : error_at_key(error, key);
            break;
        }
    }
    arena_free(&arena);
    return status;
}

enum status subject_check_modalities(json_t *visit, const struct names *known, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (visit, key, value) {
        enum field field = field_find(key);
        if ((field == FIELD_FEATURES || field == FIELD_SOURCES) &&
            check_modality_keys(value, known, error) != STATUS_OK) {
            return error_at_key(error, key);
        }
    }
    return STATUS_OK;
}
