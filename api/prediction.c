#include "api/prediction.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/build.h"
#include "api/render.h"
#include "api/warnings.h"
#include "core/numeric.h"

enum {
    NAMES_IN_MESSAGE = 4
};

/* "a, b, c, d and 7 more", or "none". */
static void list_names(char *out, size_t size, const char *const *names, size_t count)
{
    size_t used = (size_t)snprintf(out, size, "%s", count == 0 ? "none" : names[0]);
    for (size_t i = 1; i < count && i < NAMES_IN_MESSAGE && used < size; i++) {
        used += (size_t)snprintf(out + used, size - used, ", %s", names[i]);
    }
    if (count > NAMES_IN_MESSAGE && used < size) {
        (void)snprintf(out + used, size - used, " and %zu more", count - NAMES_IN_MESSAGE);
    }
}

enum status prediction_engine(enum engine *out, const char *name, struct error *error)
{
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        if (strcmp(name, engine_names[engine]) == 0) {
            *out = engine;
            return STATUS_OK;
        }
    }
    char choices[128];
    list_names(choices, sizeof choices, engine_names, ENGINE_COUNT);
    return fail(error, STATUS_INVALID, "unknown_engine", "the engine must be one of %s", choices);
}

enum status prediction_transduction(bool *joint, const char *name, struct error *error)
{
    *joint = strcmp(name, "joint") == 0;
    return *joint || strcmp(name, "single") == 0 ? STATUS_OK
                                                 : fail(error, STATUS_INVALID, "invalid_parameter",
                                                        "transduction must be single or joint");
}

static bool has_known_feature(const struct table *subjects, size_t row, const struct names *known)
{
    for (size_t i = 0; i < subjects->features.count; i++) {
        if (!isnan(cells_get(&subjects->visits[row].features, i)) &&
            names_find(known, subjects->features.items[i]) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

static enum status refuse_unmatched(const struct input *input, size_t row,
                                    const struct names *known, struct error *error)
{
    struct name_sample unknown = unknown_features(&input->table, row, known);
    char given[sizeof error->message / 3];
    char wanted[sizeof given];
    char unused[sizeof given];
    list_names(given, sizeof given, unknown.names, unknown.count);
    list_names(wanted, sizeof wanted, known->items, known->count);
    list_names(unused, sizeof unused, input->unused.items, input->unused.count);
    error_describe(error, STATUS_INVALID, "no_matching_features",
                   "no feature matches the model. Features given: %s. The model has: %s. Not "
                   "read: %s",
                   given, wanted, unused);
    if (unknown.count > 0) {
        input_place(error, input, row, PLACE_FEATURE, unknown.names[0]);
    } else {
        input_place(error, input, row, PLACE_FIELD, "features");
    }
    return STATUS_INVALID;
}

enum status prediction_check_input(const struct input *input, const struct model_summary *summary,
                                   struct error *error)
{
    const struct table *subjects = &input->table;
    for (size_t row = 0; row < subjects->count; row++) {
        if (!has_known_feature(subjects, row, &summary->features) &&
            (subjects->features.count == 0 || count_values(&subjects->visits[row].features) > 0)) {
            return refuse_unmatched(input, row, &summary->features, error);
        }
    }
    return STATUS_OK;
}

static json_t *render_scores(const struct prediction *prediction, const struct names *names)
{
    json_t *scores = json_object();
    for (size_t i = 0; !prediction->abstained && i < names->count; i++) {
        const struct score_scale *scale = prediction->scales[i];
        json_t *score = json_object();
        build_set(&score, "estimate", build_number(prediction->scores[i]));
        build_set(&score, "low", build_number(prediction->low[i]));
        build_set(&score, "high", build_number(prediction->high[i]));
        if (scale != NULL) {
            build_set(&score, "scale",
                      json_pack("{s:s, s:i, s:i}", "name", scale->title, "min", (int)scale->low,
                                "max", (int)scale->high));
        }
        build_set(&scores, names->items[i], score);
    }
    return scores;
}

/* By falling probability. */
static json_t *render_plausible(const struct prediction *prediction, const struct names *classes)
{
    double left[MAX_CLASSES];
    for (size_t label = 0; label < classes->count; label++) {
        left[label] =
            (prediction->plausible >> label & 1U) != 0 ? prediction->probabilities[label] : -1.0;
    }
    json_t *plausible = json_array();
    for (int i = __builtin_popcount(prediction->plausible); i > 0; i--) {
        size_t label = index_of_largest(left, classes->count);
        build_append(&plausible, json_string(classes->items[label]));
        left[label] = -1.0;
    }
    return plausible;
}

static void add_classes(json_t **reply, const struct prediction *prediction,
                        const struct names *classes)
{
    bool diagnosed = !prediction->abstained && prediction->diagnosis != NO_INDEX;
    build_set(reply, "diagnosis",
              build_text(diagnosed ? classes->items[prediction->diagnosis] : NULL));
    build_set(reply, "probabilities",
              diagnosed ? build_numbers(classes, prediction->probabilities) : json_null());
    size_t converting = names_find(classes, "MCI-C");
    size_t stable = names_find(classes, "MCI-NC");
    if (diagnosed && converting != NO_INDEX && stable != NO_INDEX) {
        build_set(
            reply, "totals",
            json_pack("{s:f}", "MCI",
                      prediction->probabilities[converting] + prediction->probabilities[stable]));
    }
    build_set(reply, "plausible", diagnosed ? render_plausible(prediction, classes) : json_null());
}

static json_t *render_assumptions(const struct prediction *prediction, const struct names *classes)
{
    if (classes->count == 0) {
        return json_null();
    }
    return json_pack(
        "{s:o, s:s, s:s}", "frequencies", build_numbers(classes, prediction->frequencies),
        "frequencies_from", prediction->frequencies_stated ? "clinic" : "cohort", "note",
        "Only these classes were considered. Any other condition will look like one of them.");
}

json_t *prediction_render(const struct prediction *prediction, const struct model_summary *summary,
                          const struct table *subjects, size_t row, const struct names *unused)
{
    const struct visit *visit = &subjects->visits[row];

    json_t *reply = json_object();
    build_set(&reply, "subject_id", build_text(visit->subject_id));
    build_set(&reply, "visit", build_text(visit->name));
    build_set(&reply, "status", json_string(prediction->abstained ? "abstained" : "ok"));
    build_set(&reply, "engine", json_string(engine_names[prediction->engine]));
    add_classes(&reply, prediction, &summary->classes);
    build_set(&reply, "scores", render_scores(prediction, &summary->scores));
    build_set(&reply, "level", build_number(prediction->level));
    build_set(&reply, "assumptions", render_assumptions(prediction, &summary->classes));
    build_set(&reply, "input",
              json_pack("{s:o, s:o, s:o}", "features_given",
                        build_count(prediction->features_given), "features_used",
                        build_count(prediction->features_used), "features_in_model",
                        build_count(summary->features.count)));
    build_set(&reply, "warnings", warnings_render(prediction, summary, subjects, row));
    build_set(&reply, "unused", unused == NULL ? json_array() : render_names(unused));
    return reply;
}
