#include "api/summary.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/build.h"

enum {
    DAY_SECONDS = 86400
};

static const char *const interval_names[] = {"day", "week", "month"};

enum interval interval_named(const char *name)
{
    enum interval interval = 0;
    while (interval < INTERVAL_COUNT && strcmp(name, interval_names[interval]) != 0) {
        interval++;
    }
    return interval;
}

static bool increase(json_t *object, const char *key, int64_t count)
{
    json_t *number = json_object_get(object, key);
    return (number == NULL ? json_object_set_new(object, key, json_integer(count))
                           : json_integer_set(number, json_integer_value(number) + count)) == 0;
}

static json_t *new_counts(void)
{
    return json_pack("{s:i, s:{}}", "total", 0, "diagnoses");
}

/* The counts of one group, which are made if new. A NULL name is a group too. */
static json_t *counts_of(json_t **groups, const char *name)
{
    *groups = *groups == NULL ? json_object() : *groups;
    const char *key = name == NULL ? "" : name;
    if (json_object_get(*groups, key) == NULL) {
        json_object_set_new(*groups, key, new_counts());
    }
    return json_object_get(*groups, key);
}

static bool count_diagnosis(json_t *counts, const char *diagnosis, int64_t count)
{
    return increase(counts, "total", count) &&
           (diagnosis == NULL || increase(json_object_get(counts, "diagnoses"), diagnosis, count));
}

static bool count_category(json_t *counts, const struct category *category, int64_t count)
{
    return count_diagnosis(counts, category->diagnosis, count) &&
           increase(counts, "abstained", category->abstained ? count : 0) &&
           increase(counts, "with_warnings", category->has_warnings ? count : 0);
}

static int compare_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Takes `groups`, and gives their counts in the order of their names, each named under `label`. */
static json_t *list_groups(json_t *groups, const char *label)
{
    const char **names = calloc(json_object_size(groups) + 1, sizeof *names);
    json_t *list = names == NULL ? NULL : json_array();
    size_t count = 0;
    for (void *at = json_object_iter(groups); list != NULL && at != NULL;
         at = json_object_iter_next(groups, at)) {
        names[count++] = json_object_iter_key(at);
    }
    if (count > 0) {
        qsort(names, count, sizeof *names, compare_text);
    }
    for (size_t i = 0; i < count; i++) {
        json_t *counts = json_incref(json_object_get(groups, names[i]));
        build_set(&counts, label, build_text(*names[i] == '\0' ? NULL : names[i]));
        build_append(&list, counts);
    }
    free(names);
    json_decref(groups);
    return list;
}

static void format_period(char start[16], enum interval interval, int64_t day)
{
    if (interval == INTERVAL_WEEK) {
        day -= (day + 3) % 7; /* day 0 was a Thursday */
    }
    time_t seconds = day * DAY_SECONDS;
    struct tm date;
    gmtime_r(&seconds, &date);
    date.tm_mday = interval == INTERVAL_MONTH ? 1 : date.tm_mday;
    (void)strftime(start, 16, "%F", &date);
}

void summary_add(struct summary *summary, const struct category *category, int64_t day,
                 int64_t count)
{
    char start[16];
    format_period(start, summary->interval, day);
    summary->total = summary->total == NULL ? new_counts() : summary->total;
    summary->failed |=
        !count_category(summary->total, category, count) ||
        !count_category(counts_of(&summary->sites, category->site), category, count) ||
        !count_category(counts_of(&summary->periods, start), category, count);
}

json_t *summary_render(struct summary *summary)
{
    json_t *json = summary->total == NULL ? new_counts() : summary->total;
    summary->failed |= !count_category(json, &(struct category){0}, 0);
    build_set(&json, "sites", list_groups(summary->sites, "site"));
    build_set(&json, "periods", list_groups(summary->periods, "start"));
    build_set(&json, "interval",
              summary->failed ? NULL : json_string(interval_names[summary->interval]));
    return json;
}

static const char *const counted_fields[] = {"diagnosis", "age", "sex", "education", "icv", "site"};

static void find_modalities(struct overview *overview)
{
    const struct names *features = &overview->terms->features;
    for (size_t i = 0; i < features->count; i++) {
        char modality[MAX_NAME_BYTES + 1];
        (void)snprintf(modality, sizeof modality, "%.*s", (int)strcspn(features->items[i], ":"),
                       features->items[i]);
        overview->modality_of[i] = (uint8_t)names_find(overview->modalities, modality);
    }
}

void overview_add(struct overview *overview, const struct visit *visit)
{
    if (overview->visits++ == 0) {
        overview->total = new_counts();
        find_modalities(overview);
    }
    overview->failed |=
        !count_diagnosis(overview->total, visit->diagnosis, 1) ||
        !count_diagnosis(counts_of(&overview->sites, visit->site), visit->diagnosis, 1);
    const bool has_field[] = {visit->diagnosis != NULL,  !isnan(visit->age),
                              visit->sex != SEX_UNKNOWN, !isnan(visit->education),
                              !isnan(visit->icv),        visit->site != NULL};
    for (size_t i = 0; i < sizeof has_field / sizeof *has_field; i++) {
        overview->with_field[i] += has_field[i];
    }
    for (size_t i = 0; i < visit->scores.count; i++) {
        overview->with_score[i] += !isnan(visit->scores.values[i]);
    }
    bool has_modality[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < visit->features.count; i++) {
        bool present = !isnan(visit->features.values[i]);
        overview->with_feature[i] += present;
        has_modality[overview->modality_of[i]] |= present;
    }
    for (size_t i = 0; i < overview->modalities->count; i++) {
        overview->with_modality[i] += has_modality[i];
    }
}

static json_t *render_missing(const char *const *names, size_t count, const int64_t *present,
                              int64_t visits)
{
    json_t *missing = json_object();
    for (size_t i = 0; i < count; i++) {
        build_set(&missing, names[i], json_integer(visits - present[i]));
    }
    return missing;
}

/* Among the visits that have the feature's modality, and only where some lack it. */
static json_t *render_missing_features(const struct overview *overview)
{
    const struct names *features = &overview->terms->features;
    json_t *missing = json_object();
    for (size_t i = 0; i < features->count; i++) {
        size_t modality = overview->modality_of[i];
        if (modality < MAX_MODALITIES &&
            overview->with_feature[i] < overview->with_modality[modality]) {
            build_set(&missing, features->items[i],
                      json_integer(overview->with_modality[modality] - overview->with_feature[i]));
        }
    }
    return missing;
}

json_t *overview_render(struct overview *overview)
{
    const struct names *scores = &overview->terms->scores;
    const struct names *modalities = overview->modalities;
    int64_t visits = overview->visits;
    json_t *missing = overview->failed ? NULL : json_object();
    build_set(&missing, "fields",
              render_missing(counted_fields, sizeof counted_fields / sizeof *counted_fields,
                             overview->with_field, visits));
    build_set(&missing, "scores",
              render_missing(scores->items, scores->count, overview->with_score, visits));
    build_set(
        &missing, "modalities",
        render_missing(modalities->items, modalities->count, overview->with_modality, visits));
    build_set(&missing, "features", render_missing_features(overview));
    json_t *json = visits == 0 ? new_counts() : overview->total;
    build_set(&json, "sites", list_groups(overview->sites, "site"));
    build_set(&json, "missing", missing);
    return json;
}
