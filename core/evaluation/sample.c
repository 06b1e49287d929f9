#include "core/evaluation/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/conversion.h"
#include "core/evaluation/task.h"
#include "core/model.h"
#include "core/model/dataset.h"

/* A failure stays on the arena. */
static struct names sorted_names(struct arena *arena, const struct names *names)
{
    struct names sorted = {0};
    const char **items =
        names->count == 0 ? NULL : arena_copy(arena, names->items, names->count, sizeof *items);
    if (items != NULL) {
        names_add_sorted(&sorted, arena, items, names->count);
    }
    return sorted;
}

enum status population_init(struct population *out, struct arena *arena, const struct table *table,
                            struct error *error)
{
    size_t count = table->features.count;
    *out = (struct population){.table = table,
                               .modality_of = ARENA_NEW(arena, uint8_t, count),
                               .rows = sorted_visits(arena, table)};
    char **prefixes = ARENA_NEW(arena, char *, count);
    struct names seen = {0};
    for (size_t i = 0; i < count && !arena->failed; i++) {
        const char *name = table->features.items[i];
        size_t length = strcspn(name, ":");
        prefixes[i] = arena_copy(arena, name, length + 1, 1);
        if (prefixes[i] != NULL) {
            prefixes[i][length] = '\0';
            (void)names_add(&seen, arena, prefixes[i]);
        }
    }
    out->modalities = sorted_names(arena, &seen);
    if (arena->failed) {
        return fail_memory(error);
    }
    if (seen.count > MAX_MODALITIES) {
        return fail(error, STATUS_TOO_LARGE, "too_many_modalities", "at most %d modalities",
                    MAX_MODALITIES);
    }
    for (size_t i = 0; i < count; i++) {
        out->modality_of[i] = (uint8_t)names_find(&out->modalities, prefixes[i]);
    }
    return STATUS_OK;
}

size_t sample_person_end(const struct sample *sample, size_t row)
{
    size_t end = row + 1;
    while (end < sample->count && sample->examples[end].person == sample->examples[row].person) {
        end++;
    }
    return end;
}

static bool is_same_person(const struct example *first, const struct example *second)
{
    return strcmp(first->visit.subject_id, second->visit.subject_id) == 0;
}

/* The visit named bl is the baseline, and failing that the earliest. */
static bool is_better_baseline(const struct visit *visit, const struct visit *best)
{
    return strcasecmp(best->name, "bl") != 0 &&
           (strcasecmp(visit->name, "bl") == 0 || months_between(visit, best) > 0.0);
}

static void gather(struct sample *sample, const struct population *population, bool baseline_only)
{
    const struct table *table = population->table;
    for (size_t i = 0; i < table->count; i++) {
        struct example example = {.visit = table->visits[population->rows[i]]};
        for (size_t feature = 0; feature < table->features.count; feature++) {
            bool present = !isnan(cells_get(&example.visit.features, feature));
            example.scans |= (uint64_t)present << population->modality_of[feature];
        }
        struct example *last = &sample->examples[sample->count - (sample->count > 0)];
        if (example.scans == 0) {
            sample->without_features++;
        } else if (baseline_only && sample->count > 0 && is_same_person(last, &example)) {
            sample->after_baseline++;
            *last = is_better_baseline(&example.visit, &last->visit) ? example : *last;
        } else {
            sample->examples[sample->count++] = example;
        }
    }
}

static void keep_task(struct sample *sample, const struct names *diagnoses,
                      const struct task_classes *task)
{
    size_t gathered = sample->count;
    sample->count = 0;
    for (size_t row = 0; row < gathered; row++) {
        struct example example = sample->examples[row];
        const char *diagnosis = example.visit.diagnosis;
        size_t label =
            diagnosis == NULL ? NO_INDEX : task->labels[names_find(diagnoses, diagnosis)];
        if (diagnosis != NULL && label == NO_INDEX) {
            sample->outside_task++;
            continue;
        }
        example.label = label < sample->classes.count ? label : NO_INDEX;
        if (example.label != NO_INDEX) {
            example.visit.diagnosis = sample->classes.items[label];
        } else if (label != LABEL_EITHER || sample->classes.count <= 2) {
            example.visit.diagnosis =
                NULL; /* between just the two subtypes, "either" says nothing */
        }
        sample->either_visits += label == LABEL_EITHER;
        sample->people +=
            sample->count == 0 || !is_same_person(&sample->examples[sample->count - 1], &example);
        example.person = sample->people - 1;
        sample->examples[sample->count++] = example;
    }
}

static enum status label_examples(struct sample *sample, struct arena *arena, struct error *error)
{
    struct names seen = {0};
    for (size_t row = 0; row < sample->count; row++) {
        if (sample->examples[row].visit.diagnosis != NULL) {
            (void)names_add(&seen, arena, sample->examples[row].visit.diagnosis);
        }
    }
    struct names diagnoses = sorted_names(arena, &seen);
    if (arena->failed) {
        return fail_memory(error);
    }
    if (diagnoses.count > MAX_CLASSES) {
        return fail(error, STATUS_TOO_LARGE, "too_many_classes", "at most %d classes", MAX_CLASSES);
    }
    struct task_classes task;
    enum status status = task_resolve(&task, arena, &diagnoses, sample->task, error);
    if (status == STATUS_OK) {
        sample->classes = task.classes.count >= 2 ? task.classes : (struct names){0};
        keep_task(sample, &diagnoses, &task);
    }
    return status;
}

/* The scores that enough people have for a fit. */
static void list_scores(struct sample *sample, struct arena *arena, const struct table *table)
{
    struct names scores = sorted_names(arena, &table->scores);
    for (size_t i = 0; i < scores.count; i++) {
        size_t source = names_find(&table->scores, scores.items[i]);
        size_t people = 0;
        size_t last = NO_INDEX;
        for (size_t row = 0; row < sample->count; row++) {
            const struct example *example = &sample->examples[row];
            if (example->person != last && !isnan(cells_get(&example->visit.scores, source))) {
                people++;
                last = example->person;
            }
        }
        if (people >= MIN_PEOPLE) {
            (void)names_add(&sample->scores, arena, scores.items[i]);
        }
    }
}

static void weigh_person(struct sample *sample, size_t start, size_t end)
{
    double known[1 + MAX_SCORES] = {0};
    bool had[MAX_CLASSES] = {0};
    for (size_t row = start; row < end; row++) {
        const struct example *example = &sample->examples[row];
        for (size_t channel = 0; channel <= sample->scores.count; channel++) {
            example->weights[channel] =
                channel == 0 ? example->label != NO_INDEX : !isnan(example->scores[channel - 1]);
            known[channel] += example->weights[channel];
        }
        if (example->label != NO_INDEX) {
            sample->class_people[example->label] += !had[example->label];
            had[example->label] = true;
        }
    }
    for (size_t row = start; row < end; row++) {
        for (size_t channel = 0; channel <= sample->scores.count; channel++) {
            sample->examples[row].weights[channel] /= fmax(known[channel], 1.0);
        }
    }
}

enum status sample_build(struct sample *out, struct arena *arena,
                         const struct population *population, const char *task, bool baseline_only,
                         struct error *error)
{
    const struct table *table = population->table;
    *out =
        (struct sample){.task = task, .examples = ARENA_NEW(arena, struct example, table->count)};
    if (arena->failed) {
        return fail_memory(error);
    }
    gather(out, population, baseline_only);
    enum status status = label_examples(out, arena, error);
    if (status != STATUS_OK) {
        return status;
    }
    list_scores(out, arena, table);
    size_t scores = out->scores.count;
    double *room = ARENA_NEW(arena, double, (out->count * (1 + 2 * scores)));
    if (arena->failed) {
        return fail_memory(error);
    }
    for (size_t row = 0; row < out->count; row++) {
        struct example *example = &out->examples[row];
        example->scores = room + row * (1 + 2 * scores);
        example->weights = example->scores + scores;
        for (size_t score = 0; score < scores; score++) {
            example->scores[score] = cells_get(
                &example->visit.scores, names_find(&table->scores, out->scores.items[score]));
        }
    }
    for (size_t start = 0; start < out->count; start = sample_person_end(out, start)) {
        weigh_person(out, start, sample_person_end(out, start));
    }
    return STATUS_OK;
}
