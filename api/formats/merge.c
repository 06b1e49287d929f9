#include "api/formats/merge.h"

#include <math.h>
#include <string.h>

#include "api/timestamp.h"

/* Replies give 15 digits, and a visit that is read and posted back must equal itself. */
#define SAME_NUMBER 1e-14
#define ROUNDING 1e-5

struct outcome {
    bool replace;
    bool only_looks;
    double tolerance; /* relative */
    bool changed;
    const char *conflict; /* the name of the first, or NULL */
    enum place place;
};

/* Decides on a value that was given. */
static bool should_take(struct outcome *outcome, bool filled, bool same, enum place place,
                        const char *name)
{
    if (filled && same) {
        return false;
    }
    if (filled && !outcome->replace && outcome->conflict == NULL) {
        outcome->conflict = name;
        outcome->place = place;
    }
    outcome->changed = true;
    return !outcome->only_looks;
}

bool merge_is_rounding(double first, double second)
{
    return fabs(first - second) <= ROUNDING * fabs(second);
}

double merge_days_apart(const struct visit *first, const struct visit *second)
{
    int64_t times[2];
    bool dated = first->date != NULL && second->date != NULL &&
                 timestamp_parse(&times[0], first->date) &&
                 timestamp_parse(&times[1], second->date);
    return dated ? fabs((double)(times[0] - times[1])) / MICROSECONDS_A_DAY : NAN;
}

static void merge_number(struct outcome *outcome, double *stored, double given, enum place place,
                         const char *name)
{
    bool same = fabs(*stored - given) <= outcome->tolerance * fabs(given);
    if (!isnan(given) && should_take(outcome, !isnan(*stored), same, place, name)) {
        *stored = given;
    }
}

static void merge_text(struct outcome *outcome, const char **stored, const char *given,
                       enum place place, const char *name)
{
    if (given == NULL) {
        return;
    }
    bool filled = *stored != NULL;
    bool same = filled && (place == PLACE_SOURCE ? strcasecmp : strcmp)(*stored, given) == 0;
    if (should_take(outcome, filled, same, place, name)) {
        *stored = given;
    }
}

static void merge_cells(struct outcome *outcome, struct cells *stored, const struct cells *given,
                        const struct names *names, const size_t *index, enum place place)
{
    for (size_t i = 0; i < names->count; i++) {
        size_t target = index == NULL ? i : index[i];
        if (target != NO_INDEX) {
            merge_number(outcome, &stored->values[target], cells_get(given, i), place,
                         names->items[i]);
        }
    }
}

static void merge_source(struct outcome *outcome, struct visit *visit, const struct source *given)
{
    const char *modality = given->modality;
    struct source *stored = visit->sources;
    struct source *end = visit->sources + visit->source_count;
    while (stored < end && strcmp(stored->modality, modality) != 0) {
        stored++;
    }
    if (stored == end && outcome->only_looks) {
        return;
    }
    if (stored == end) {
        *stored = (struct source){.modality = modality};
        visit->source_count++;
    }
    merge_text(outcome, &stored->tool, given->tool, PLACE_SOURCE, modality);
    merge_text(outcome, &stored->version, given->version, PLACE_SOURCE, modality);
    merge_text(outcome, &stored->atlas, given->atlas, PLACE_SOURCE, modality);
    merge_text(outcome, &stored->unit, given->unit, PLACE_SOURCE, modality);
    merge_text(outcome, &stored->tracer, given->tracer, PLACE_SOURCE, modality);
    merge_text(outcome, &stored->reference, given->reference, PLACE_SOURCE, modality);
}

/* Excluding a visit adds to it; taking the exclusion back overwrites. */
static void merge_inclusion(struct outcome *outcome, enum inclusion *stored, enum inclusion given)
{
    bool excluded = *stored == INCLUSION_EXCLUDED;
    if (given == (excluded ? INCLUSION_INCLUDED : INCLUSION_EXCLUDED) &&
        should_take(outcome, excluded, false, PLACE_FIELD, "excluded")) {
        *stored = given;
    }
}

static void merge_all(struct outcome *outcome, struct visit *stored, const struct merge *merge,
                      size_t row)
{
    const struct table *table = &merge->input->table;
    const struct visit *given = &table->visits[row];
    double days = merge->replace ? NAN : merge_days_apart(stored, given);
    bool is_other_day = days > 0 && days <= merge->join_days;
    if (!is_other_day) {
        merge_text(outcome, &stored->date, given->date, PLACE_FIELD, "date");
    }
    merge_text(outcome, &stored->diagnosis, given->diagnosis, PLACE_FIELD, "diagnosis");
    merge_text(outcome, &stored->site, given->site, PLACE_FIELD, "site");
    if (given->sex != SEX_UNKNOWN && should_take(outcome, stored->sex != SEX_UNKNOWN,
                                                 stored->sex == given->sex, PLACE_FIELD, "sex")) {
        stored->sex = given->sex;
    }
    merge_inclusion(outcome, &stored->inclusion, given->inclusion);
    if (!(is_other_day && fabs(stored->age - given->age) <= 1)) {
        merge_number(outcome, &stored->age, given->age, PLACE_FIELD, "age");
    }
    merge_number(outcome, &stored->education, given->education, PLACE_FIELD, "education");
    if (merge->replace || !merge_is_rounding(stored->icv, given->icv)) {
        merge_number(outcome, &stored->icv, given->icv, PLACE_FIELD, "icv");
    }
    merge_cells(outcome, &stored->scores, &given->scores, &table->scores, merge->score_index,
                PLACE_SCORE);
    merge_cells(outcome, &stored->features, &given->features, &table->features,
                merge->feature_index, PLACE_FEATURE);
    for (size_t i = 0; i < given->source_count; i++) {
        merge_source(outcome, stored, &given->sources[i]);
    }
}

enum status merge_visit(bool *changed, struct visit *stored, const struct merge *merge, size_t row,
                        struct error *error)
{
    const char *id = merge->input->table.visits[row].subject_id;
    struct outcome outcome = {.replace = merge->replace,
                              .only_looks = merge->is_within_input,
                              .tolerance = merge->is_within_input ? ROUNDING : SAME_NUMBER};
    merge_all(&outcome, stored, merge, row);
    if (outcome.conflict != NULL) {
        error_describe(error, STATUS_CONFLICT, "value_conflict",
                       "visit \"%s\" of \"%s\" already has another %s for \"%s\"%s", stored->name,
                       id == NULL ? "the subject" : id,
                       outcome.place == PLACE_SOURCE ? "source" : "value", outcome.conflict,
                       merge->is_within_input ? ", from another row or file"
                                              : "; to overwrite it, send on_conflict=replace");
        input_place(error, merge->input, row, outcome.place, outcome.conflict);
        return STATUS_CONFLICT;
    }
    if (outcome.only_looks) {
        outcome.only_looks = false;
        merge_all(&outcome, stored, merge, row);
    }
    *changed = outcome.changed;
    return STATUS_OK;
}
