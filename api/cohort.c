#include "api/cohort.h"

#include <string.h>

#include "api/build.h"
#include "api/method.h"
#include "api/problem.h"
#include "api/question.h"
#include "api/render.h"
#include "api/spelling.h"
#include "api/timestamp.h"
#include "core/model.h"

enum status cohort_check_name(const char *name, struct error *error)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    if (length == 0 || length > MAX_COHORT_NAME_BYTES || name[length] != '\0' || name[0] == '.') {
        return fail(error, STATUS_INVALID, "invalid_cohort_name",
                    "a cohort's name is 1 to %d letters, digits, '-', '_' or '.', and does not "
                    "begin with '.'",
                    MAX_COHORT_NAME_BYTES);
    }
    return STATUS_OK;
}

bool cohort_classes_closed(const struct cohort *cohort)
{
    return cohort->classes_declared || cohort->classes_fitted;
}

static enum status read_classes(struct names *classes, struct arena *arena, json_t *list,
                                struct error *error)
{
    if (!json_is_array(list) || json_array_size(list) > MAX_CLASSES) {
        return fail(error, STATUS_INVALID, "invalid_setting",
                    "classes must be an array of at most %d names", MAX_CLASSES);
    }
    *classes = (struct names){0};
    struct spelling spelling = {.of_labels = true};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        enum status status = input_check_name(name == NULL ? "" : name, "a class", error);
        if (status != STATUS_OK) {
            return status;
        }
        if (spelling_find(&spelling, arena, name) != NULL) {
            return fail(error, STATUS_INVALID, "invalid_setting", "the class \"%s\" comes twice",
                        name);
        }
        if (spelling_settle(&spelling, arena, name) == NULL ||
            names_add(classes, arena, name) == NO_INDEX) {
            return fail_memory(error);
        }
    }
    return STATUS_OK;
}

/* The default is kept as NULL, so that two equal methods have equal text. */
static enum status read_method(struct cohort *cohort, struct arena *arena, json_t *patch,
                               struct error *error)
{
    struct method method;
    if (method_load(&method, arena, cohort->method, error) != STATUS_OK ||
        method_read(&method, arena, patch, error) != STATUS_OK) {
        return error->status;
    }
    const char *text = json_to_text(arena, method_render(&method));
    const char *plain = json_to_text(arena, method_render(&(struct method){0}));
    if (text == NULL || plain == NULL) {
        return fail_memory(error);
    }
    cohort->method = strcmp(text, plain) == 0 ? NULL : text;
    return STATUS_OK;
}

enum status cohort_method(struct method *out, const struct cohort *cohort, struct arena *arena,
                          struct error *error)
{
    enum status status = method_load(out, arena, cohort->method, error);
    out->reference_class = cohort->reference_class;
    return status;
}

enum status cohort_question(struct question *out, const struct cohort *cohort, struct arena *arena,
                            struct error *error)
{
    *out = (struct question){.level = cohort->level};
    question_set_scales(out, cohort->adas_cog_max);
    if (cohort->prevalence == NULL) {
        return STATUS_OK;
    }
    json_t *shares = json_loads(cohort->prevalence, 0, NULL);
    enum status status = shares == NULL ? fail_memory(error)
                                        : question_read(out, arena, "prevalence", shares, error);
    json_decref(shares);
    return status;
}

static enum status read_question(struct cohort *cohort, struct arena *arena, const char *key,
                                 json_t *value, struct error *error)
{
    struct question question = {.level = cohort->level};
    enum status status = question_read(&question, arena, key, value, error);
    cohort->level = question.level;
    if (status == STATUS_OK && strcmp(key, "prevalence") == 0) {
        cohort->prevalence = json_is_null(value) ? NULL : json_to_text(arena, json_incref(value));
    }
    return status;
}

static enum status read_setting(struct cohort *cohort, struct names *classes, struct arena *arena,
                                const char *key, json_t *value, struct error *error)
{
    json_int_t number = json_integer_value(value);
    bool valid = false;
    const char *expected = NULL;
    if (strcmp(key, "classes") == 0) {
        cohort->classes_declared = json_array_size(value) > 0;
        return read_classes(classes, arena, value, error);
    }
    if (strcmp(key, "method") == 0) {
        return read_method(cohort, arena, value, error);
    }
    if (strcmp(key, "level") == 0 || strcmp(key, "prevalence") == 0) {
        return read_question(cohort, arena, key, value, error);
    }
    if (strcmp(key, "name") == 0) {
        valid = json_is_string(value) && strcmp(json_string_value(value), cohort->name) == 0;
        expected = "left as it is";
    } else if (strcmp(key, "reference_class") == 0) {
        valid = json_is_string(value) || json_is_null(value);
        expected = "a class, or null for the default";
        cohort->reference_class = arena_text(arena, json_string_value(value));
    } else if (strcmp(key, "adas_cog_max") == 0) {
        valid = number == ADAS_COG_11_MAXIMUM || number == ADAS_COG_13_MAXIMUM;
        expected = "70 or 85";
        cohort->adas_cog_max = (int)number;
    } else if (strcmp(key, "pinned_version") == 0) {
        valid = number > 0 || json_is_null(value);
        expected = "a model's version, or null to follow the newest";
        cohort->pinned_version = number;
    } else {
        return fail(error, STATUS_INVALID, "unknown_setting",
                    "the settings are classes, reference_class, prevalence, level, method, "
                    "adas_cog_max and pinned_version");
    }
    return valid ? STATUS_OK
                 : fail(error, STATUS_INVALID, "invalid_setting", "%s must be %s", key, expected);
}

enum status cohort_read_settings(struct cohort *cohort, struct names *classes, struct arena *arena,
                                 json_t *patch, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (patch, key, value) {
        if (read_setting(cohort, classes, arena, key, value, error) != STATUS_OK) {
            return error_at_key(error, key);
        }
    }
    if (cohort->reference_class != NULL &&
        names_find(classes, cohort->reference_class) == NO_INDEX) {
        error_describe(error, STATUS_INVALID, "invalid_setting",
                       "the reference class must be one of the cohort's classes");
        return error_at_key(error, "reference_class");
    }
    struct question question;
    if ((json_object_get(patch, "prevalence") != NULL ||
         json_object_get(patch, "classes") != NULL) &&
        (cohort_question(&question, cohort, arena, error) != STATUS_OK ||
         question_check_prevalence(&question, classes, error) != STATUS_OK)) {
        return error_at_key(error, "prevalence");
    }
    return arena->failed ? fail_memory(error) : STATUS_OK;
}

static const char *reference_class(const struct cohort *cohort, const struct names *classes)
{
    size_t label = method_find_reference(classes, cohort->reference_class);
    return label == NO_INDEX ? cohort->reference_class : classes->items[label];
}

json_t *cohort_render_serving(const struct cohort *cohort)
{
    if (cohort->serving.key == 0) {
        return json_null();
    }
    return json_pack("{s:I, s:I}", "version", (json_int_t)cohort->serving.version, "changes_behind",
                     (json_int_t)(cohort->changes - cohort->serving.changes));
}

json_t *cohort_render_no_classes(void)
{
    return json_pack("{s:s, s:o}", "code", "no_classes", "message",
                     json_sprintf("The cohort has diagnoses, but this model gives none: that takes "
                                  "two classes, and %d people with features and a diagnosis.",
                                  MIN_PEOPLE));
}

json_t *cohort_render_brief(const struct cohort *cohort)
{
    return json_pack("{s:s, s:o, s:i, s:o?, s:o}", "name", cohort->name, "created_at",
                     timestamp_render(cohort->created_at), "adas_cog_max", cohort->adas_cog_max,
                     "pinned_version",
                     cohort->pinned_version == 0 ? NULL : json_integer(cohort->pinned_version),
                     "model", cohort_render_serving(cohort));
}

json_t *cohort_render(const struct cohort *cohort, const struct cohort_contents *contents)
{
    json_t *class_visits = json_object();
    for (size_t i = 0; i < contents->classes.count; i++) {
        build_set(&class_visits, contents->classes.items[i],
                  json_integer(contents->class_visits[i]));
    }
    json_t *modalities = json_object();
    for (size_t i = 0; i < contents->modality_count; i++) {
        const struct source *source = &contents->modalities[i];
        build_set(&modalities, source->modality,
                  json_pack("{s:s*, s:s*, s:s*, s:s*}", "atlas", source->atlas, "unit",
                            source->unit, "tracer", source->tracer, "reference",
                            source->reference));
    }
    json_t *counts = json_pack(
        "{s:I, s:I, s:I, s:o, s:I, s:I}", "subjects", (json_int_t)contents->subjects, "visits",
        (json_int_t)contents->visits, "excluded_visits", (json_int_t)contents->excluded_visits,
        "class_visits", class_visits, "features", (json_int_t)contents->terms->features.count,
        "predictions", (json_int_t)contents->predictions);
    json_t *whole = cohort_render_brief(cohort);
    build_set(&whole, "level", json_real(cohort->level > 0.0 ? cohort->level : DEFAULT_LEVEL));
    build_set(&whole, "prevalence",
              cohort->prevalence == NULL ? json_null() : json_loads(cohort->prevalence, 0, NULL));
    build_set(&whole, "method",
              cohort->method == NULL ? method_render(&(struct method){0})
                                     : json_loads(cohort->method, 0, NULL));
    return build_join(whole, json_pack("{s:o, s:b, s:s?, s:o, s:o, s:o}", "classes",
                                       render_names(&contents->classes), "classes_closed",
                                       cohort_classes_closed(cohort), "reference_class",
                                       reference_class(cohort, &contents->classes), "scores",
                                       render_names(&contents->terms->scores), "modalities",
                                       modalities, "counts", counts));
}

/* Until the card has its own. Only today's visits can be cross-validated, and they say little of
 * a model that has been replaced. */
static json_t *render_unassessed(const struct cohort *cohort, const struct model_version *model)
{
    return model->key == cohort->serving.key || model->changes == cohort->changes
               ? json_pack("{s:s}", "state", "pending")
               : json_pack("{s:s, s:s}", "state", "unavailable", "reason", "superseded");
}

json_t *cohort_render_model(const struct cohort *cohort, const struct model_version *model)
{
    return build_join(json_pack("{s:I, s:o, s:I, s:b, s:b, s:o}", "version",
                                (json_int_t)model->version, "created_at",
                                timestamp_render(model->created_at), "changes_behind",
                                (json_int_t)(cohort->changes - model->changes), "serving",
                                model->key == cohort->serving.key, "pinned",
                                model->version == cohort->pinned_version, "held_out",
                                render_unassessed(cohort, model)),
                      json_loads(model->card, 0, NULL));
}
