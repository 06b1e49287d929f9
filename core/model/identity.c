/* Telling one person from another by their features, so that no one votes for themselves. Values
 * are compared in single precision: a file that was saved again has often lost its last digits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/dataset.h"
#include "core/numeric.h"

/* Strangers can share a few coarse values, such as a genotype, and a crowd can share a scan that
 * someone filled in with means. So a match counts if it is varied, or if very few people share it.
 */
enum {
    TELLING_VALUES = 8,
    MAX_CHANCE_TWINS = 3
};

enum {
    SEARCHED_RUN = 256 /* rows that are ruled out together */
};

struct span {
    struct matrix values;
    size_t from;
    size_t to;
};

static bool is_telling(const double *first, const double *second, size_t from, size_t to)
{
    float distinct[TELLING_VALUES];
    size_t found = 0;
    for (size_t i = from; i < to && found < TELLING_VALUES; i++) {
        bool fresh = (float)first[i] == (float)second[i];
        for (size_t earlier = 0; earlier < found; earlier++) {
            fresh &= distinct[earlier] != (float)first[i];
        }
        distinct[found] = (float)first[i];
        found += fresh;
    }
    return found == TELLING_VALUES;
}

static int compare_cells(const struct span *span, size_t left, size_t right)
{
    int order = 0;
    for (size_t i = span->from; i < span->to && order == 0; i++) {
        float first = (float)matrix_row(span->values, left)[i];
        float second = (float)matrix_row(span->values, right)[i];
        order = (first > second) - (first < second) + (int)!isnan(first) - (int)!isnan(second);
    }
    return order;
}

static int compare_rows(const void *first, const void *second, void *span)
{
    size_t left = *(const size_t *)first;
    size_t right = *(const size_t *)second;
    int order = compare_cells(span, left, right);
    return order != 0 ? order : (left > right) - (left < right);
}

size_t find_leader(size_t *leaders, size_t person)
{
    while (leaders[person] != person) {
        leaders[person] = leaders[leaders[person]];
        person = leaders[person];
    }
    return person;
}

/* A whole visit needs to be varied or rare, and one modality needs to be both. */
static void join_equals(size_t *leaders, size_t *order, const struct dataset *dataset,
                        struct span span)
{
    const uint32_t *person = dataset->targets.person;
    bool whole = span.to - span.from == span.values.columns;
    qsort_r(order, span.values.rows, sizeof *order, compare_rows, &span);
    for (size_t start = 0, end = 1; start < span.values.rows; start = end++) {
        size_t people = 1;
        for (; end < span.values.rows && compare_cells(&span, order[start], order[end]) == 0;
             end++) {
            people += person[order[end]] != person[order[end - 1]];
        }
        const double *first = matrix_row(span.values, order[start]);
        bool varied = is_telling(first, first, span.from, span.to);
        bool rare = people <= MAX_CHANCE_TWINS;
        if (whole ? varied || rare : varied && rare) {
            size_t leader = find_leader(leaders, person[order[start]]);
            for (size_t twin = start + 1; twin < end; twin++) {
                leaders[find_leader(leaders, person[order[twin]])] = leader;
            }
        }
    }
}

void dataset_join_twins(size_t *leaders, size_t *order, const struct dataset *dataset)
{
    const size_t *start = dataset->modality_start;
    for (size_t row = 0; row < dataset->values.rows; row++) {
        order[row] = row;
    }
    join_equals(leaders, order, dataset,
                (struct span){dataset->values, 0, dataset->values.columns});
    for (size_t modality = 0; modality < dataset->modalities.count && dataset->modalities.count > 1;
         modality++) {
        join_equals(leaders, order, dataset,
                    (struct span){dataset->values, start[modality], start[modality + 1]});
    }
}

/* A scan may be added or withheld, so only the cells that both have are compared. */
static bool agree(const double *enrolled, const double *values, size_t from, size_t to)
{
    size_t feature = from;
    while (feature < to && !islessgreater((float)enrolled[feature], (float)values[feature])) {
        feature++;
    }
    return feature == to;
}

static bool shares_most(const double *enrolled, const double *values, size_t count)
{
    size_t given = 0;
    size_t shared = 0;
    for (size_t i = 0; i < count; i++) {
        given += !isnan(values[i]);
        shared += !isnan(values[i]) && !isnan(enrolled[i]);
    }
    return 2 * shared > given;
}

enum likeness {
    LIKE_COARSELY,    /* no cell differs, but that may be chance */
    LIKE_IN_MODALITY, /* one scan is the same, and another differs */
    LIKE_WHOLLY,
    LIKENESSES
};

struct matches {
    size_t person[LIKENESSES];
    bool ambiguous[LIKENESSES]; /* the people who match are in several folds */
    size_t claimed;             /* the person whom the id names, or NO_INDEX */
    bool claimed_matches;
};

static void compare_visit(struct matches *matches, const struct dataset *dataset, size_t row,
                          size_t modality, const double *values)
{
    const double *enrolled = matrix_row(dataset->values, row);
    size_t from = dataset->modality_start[modality];
    size_t to = dataset->modality_start[modality + 1];
    size_t count = dataset->values.columns;
    if (!agree(enrolled, values, from, to)) {
        return;
    }
    enum likeness likeness = LIKENESSES;
    if (!agree(enrolled, values, 0, count)) {
        likeness = is_telling(enrolled, values, from, to) ? LIKE_IN_MODALITY : LIKENESSES;
    } else if (is_telling(enrolled, values, 0, count)) {
        likeness = LIKE_WHOLLY;
    } else if (shares_most(enrolled, values, count)) {
        likeness = LIKE_COARSELY;
    }
    if (likeness != LIKENESSES) {
        size_t person = dataset->targets.person[row];
        size_t earlier = matches->person[likeness];
        matches->ambiguous[likeness] |=
            earlier != NO_INDEX && dataset->fold[earlier] != dataset->fold[person];
        matches->person[likeness] = person;
        matches->claimed_matches |= person == matches->claimed;
    }
}

VECTORISED static bool all_differ(const float *values, size_t count, float own)
{
    int differing = 0;
    for (size_t i = 0; i < count; i++) {
        differing += (values[i] < own) + (values[i] > own);
    }
    return (size_t)differing == count;
}

/* Nearly every row is ruled out by its first cell, which lies in an array of its own. So is nearly
 * every run of rows, all at once. */
static void search_modality(struct matches *matches, const struct dataset *dataset, size_t modality,
                            const double *values)
{
    const float *leading = dataset->leading + modality * dataset->values.rows;
    float own = (float)values[dataset->modality_start[modality]];
    for (size_t first = 0; first < dataset->values.rows; first += SEARCHED_RUN) {
        size_t count = smaller_size(SEARCHED_RUN, dataset->values.rows - first);
        if (all_differ(leading + first, count, own)) {
            continue;
        }
        for (size_t row = first; row < first + count; row++) {
            if (!islessgreater(leading[row], own) &&
                (dataset->present[row] >> modality & 1U) != 0) {
                compare_visit(matches, dataset, row, modality, values);
            }
        }
    }
}

struct recognition dataset_recognise(const struct dataset *dataset, const char *subject_id,
                                     const double *values)
{
    struct matches matches = {.person = {NO_INDEX, NO_INDEX, NO_INDEX}};
    matches.claimed = subject_id == NULL ? NO_INDEX : names_find(&dataset->people, subject_id);
    uint64_t present = dataset_modalities_of(dataset, values);
    for (size_t modality = 0; modality < dataset->modalities.count; modality++) {
        if ((present >> modality & 1U) != 0) {
            search_modality(&matches, dataset, modality, values);
        }
    }
    struct recognition result = {.fold = NO_INDEX};
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
        if (matches.person[likeness] != NO_INDEX &&
            (!matches.ambiguous[likeness] || likeness == LIKE_WHOLLY)) {
            result = (struct recognition){.fold = dataset->fold[matches.person[likeness]],
                                          .certain = likeness != LIKE_COARSELY};
        }
    }
    if (matches.claimed != NO_INDEX) {
        result = (struct recognition){.fold = dataset->fold[matches.claimed],
                                      .certain = true,
                                      .mistaken = result.certain && !matches.claimed_matches};
    }
    return result;
}
