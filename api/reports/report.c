#include "api/reports/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/formats/aliases.h"

enum {
    NAMES_IN_WARNING = 4
};

const char *report_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_reserve(arena, size, 1);
    if (text == NULL) {
        return "";
    }
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *report_percent(struct arena *arena, double percent)
{
    if (percent < 1 || percent > 99) {
        return percent < 1 ? "<1%" : ">99%";
    }
    return report_format(arena, "%.0f%%", percent);
}

const char *report_signed(struct arena *arena, double value)
{
    if (fabs(value) < 0.05) {
        return "0.0";
    }
    return report_format(arena, "%s%.1f", value < 0 ? "−" : "+", fabs(value));
}

static const char *text_at(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_at(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *extend_list(struct arena *arena, const char *list, const char *item)
{
    return list == NULL ? item : report_format(arena, "%s, %s", list, item);
}

static int compare_classes(const void *first, const void *second)
{
    const struct report_class *one = first;
    const struct report_class *other = second;
    if (one->percent != other->percent) {
        return one->percent > other->percent ? -1 : 1;
    }
    return strcmp(one->name, other->name);
}

static void compose_classes(struct report *report, struct arena *arena, json_t *prediction)
{
    json_t *plausible = json_object_get(prediction, "plausible");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(prediction, "probabilities"), name, value) {
        struct report_class *class = &report->classes[report->class_count++];
        *class = (struct report_class){name, 100 * json_number_value(value), plausible == NULL};
        for (size_t i = 0; i < json_array_size(plausible); i++) {
            class->is_plausible |=
                strcmp(json_string_value(json_array_get(plausible, i)), name) == 0;
        }
    }
    qsort(report->classes, report->class_count, sizeof *report->classes, compare_classes);
    const char *list = NULL;
    for (size_t i = 0; i < json_array_size(plausible); i++) {
        list = extend_list(arena, list, json_string_value(json_array_get(plausible, i)));
    }
    if (list != NULL) {
        report->plausible =
            report_format(arena, "Plausible at the %g%% level: %s.", report->level, list);
    }
}

static const char *word_totals(struct arena *arena, json_t *totals)
{
    const char *list = NULL;
    const char *name = NULL;
    json_t *share = NULL;
    json_object_foreach (totals, name, share) {
        list = extend_list(arena, list,
                           report_format(arena, "%s of either kind: %s", name,
                                         report_percent(arena, 100 * json_number_value(share))));
    }
    return list;
}

static const char *word_demographics(struct arena *arena, const struct report_source *source)
{
    double age = number_at(source->input, "age");
    const char *list = isnan(age) ? NULL : report_format(arena, "%.0f", floor(age));
    const char *sex = source->identity->parts[IDENTITY_SEX];
    sex = *sex != '\0' ? sex : text_at(source->input, "sex");
    return sex == NULL ? list : extend_list(arena, list, sex);
}

static void compose_headline(struct report *report, struct arena *arena)
{
    const char *diagnosis = text_at(report->source.prediction, "diagnosis");
    if (report->abstained) {
        report->headline = "No estimate: the model abstained";
    } else if (diagnosis == NULL) {
        report->headline = "Estimated scores; this cohort has no classes";
    } else {
        report->headline = report_format(arena, "Most probable: %s (%s)", diagnosis,
                                         report_percent(arena, report->classes[0].percent));
    }
}

static void compose_assumptions(struct report *report, struct arena *arena, json_t *assumptions)
{
    const char *list = NULL;
    const char *name = NULL;
    json_t *share = NULL;
    json_object_foreach (json_object_get(assumptions, "frequencies"), name, share) {
        list = extend_list(arena, list,
                           report_format(arena, "%s %.3g%%", name, 100 * json_number_value(share)));
    }
    if (list != NULL) {
        report->assumptions = report_format(
            arena,
            "Only these classes were considered, with the %s's frequencies assumed: %s. Any other "
            "condition would be reported as one of them.",
            text_at(assumptions, "frequencies_from"), list);
    }
}

static void compose_scores(struct report *report, struct arena *arena, json_t *scores)
{
    const char *name = NULL;
    json_t *score = NULL;
    json_object_foreach (scores, name, score) {
        json_t *scale = json_object_get(score, "scale");
        const char *title = text_at(scale, "name");
        report->scores[report->score_count++] = (struct report_score){
            .name = name,
            .title = report_format(arena, "Estimated %s", title != NULL ? title : name),
            .estimate = number_at(score, "estimate"),
            .low = number_at(score, "low"),
            .high = number_at(score, "high"),
            .minimum = number_at(scale, "min"),
            .maximum = number_at(scale, "max")};
    }
}

static struct report_region compose_region(struct arena *arena, json_t *region, json_t *sources)
{
    const char *feature = text_at(region, "feature");
    int length = (int)strcspn(feature, ":");
    const char *modality = report_format(arena, "%.*s", length, feature);
    const char *unit = text_at(json_object_get(sources, modality), "unit");
    json_t *anatomy = alias_render(alias_find(feature + length + 1));
    const char *title = arena_text(arena, text_at(anatomy, "title"));
    json_decref(anatomy);
    return (struct report_region){.title = title != NULL ? title : feature + length + 1,
                                  .modality = modality,
                                  .unit = unit != NULL ? unit : "",
                                  .value = number_at(region, "value"),
                                  .z = number_at(region, "z"),
                                  .centile = number_at(region, "centile")};
}

static void compose_regions(struct report *report, struct arena *arena, json_t *explanation)
{
    json_t *regions = json_object_get(explanation, "regions");
    json_t *sources = json_object_get(report->source.input, "sources");
    report->reference_class = text_at(explanation, "reference_class");
    for (size_t i = 0; i < json_array_size(regions) && i < MAX_REPORT_REGIONS; i++) {
        report->regions[report->region_count++] =
            compose_region(arena, json_array_get(regions, i), sources);
    }
}

static const char *word_warning(struct arena *arena, json_t *warning)
{
    json_t *names = json_object_get(warning, "names");
    json_t *features = json_object_get(warning, "features");
    size_t listed = json_array_size(names != NULL ? names : features);
    const char *list = NULL;
    size_t shown = 0;
    for (; shown < listed && shown < NAMES_IN_WARNING; shown++) {
        list = extend_list(arena, list,
                           names != NULL ? json_string_value(json_array_get(names, shown))
                                         : text_at(json_array_get(features, shown), "name"));
    }
    double more = fmax(number_at(warning, "count"), (double)listed) - (double)shown;
    if (list != NULL && more > 0) {
        list = report_format(arena, "%s and %.0f more", list, more);
    }
    const char *message = text_at(warning, "message");
    return list == NULL ? message : report_format(arena, "%s Affected: %s.", message, list);
}

static void compose_notes(struct report *report, struct arena *arena, json_t *prediction)
{
    json_t *warnings = json_object_get(prediction, "warnings");
    for (size_t i = 0; i < json_array_size(warnings) && i < MAX_REPORT_WARNINGS; i++) {
        report->warnings[report->warning_count++] =
            word_warning(arena, json_array_get(warnings, i));
    }
    json_t *input = json_object_get(prediction, "input");
    report->coverage =
        report_format(arena, "%.0f of the model's %.0f features were supplied, and %.0f used.",
                      number_at(input, "features_given"), number_at(input, "features_in_model"),
                      number_at(input, "features_used"));
    json_t *replaces = json_object_get(prediction, "replaces");
    report->replaced_id = text_at(replaces, "id");
    if (report->replaced_id != NULL) {
        const char *instance = text_at(json_object_get(replaces, "sr"), "instance_uid");
        report->replacement = report_format(
            arena, "This replaces prediction %s of the same visit%s%s.", report->replaced_id,
            instance != NULL ? ", and structured report " : "", instance != NULL ? instance : "");
    }
}

enum status report_compose(struct report *out, struct arena *arena,
                           const struct report_source *source, struct error *error)
{
    json_t *prediction = source->prediction;
    if (prediction == NULL || source->input == NULL) {
        return fail_memory(error);
    }
    *out = (struct report){
        .source = *source,
        .id = text_at(prediction, "id"),
        .created_at = text_at(prediction, "created_at"),
        .visit = text_at(prediction, "visit"),
        .date = text_at(source->input, "date"),
        .model = report_format(arena, "cohort %s, model %.0f, engine %s", source->cohort,
                               number_at(json_object_get(prediction, "model"), "version"),
                               text_at(prediction, "engine")),
        .demographics = word_demographics(arena, source),
        .totals = word_totals(arena, json_object_get(prediction, "totals")),
        .abstained = strcmp(text_at(prediction, "status"), "abstained") == 0,
        .level = 100 * number_at(prediction, "level")};
    compose_classes(out, arena, prediction);
    compose_headline(out, arena);
    compose_assumptions(out, arena, json_object_get(prediction, "assumptions"));
    compose_scores(out, arena, json_object_get(prediction, "scores"));
    compose_regions(out, arena, source->explanation);
    compose_notes(out, arena, prediction);
    return arena->failed ? fail_memory(error) : STATUS_OK;
}
