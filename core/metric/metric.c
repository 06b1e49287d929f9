/* Divides the targets among sets of maps, so that each set learns from rows that know its targets.
 */
#include "core/metric/metric.h"

#include <math.h>
#include <string.h>

#include "core/metric/maps.h"
#include "core/numeric.h"

enum {
    MIN_TEACHERS = 3,
    MAX_ANSWERS = (MAP_COUNT + MAX_MODALITIES) * MAX_TARGETS
};

/* A score joins another target's set if this share of the rows that know either know both. Its few
 * gaps are then filled with its mean, which costs less than a second set of maps. */
#define SHARED_ROWS 0.9

/* Added to a probability before its logarithm, since a forest can answer zero. */
#define FOREST_FLOOR 0.05

static bool knows(const struct targets *targets, size_t row, size_t target)
{
    return !isnan(targets_row(targets, row)[target]);
}

static bool enough_teachers(const struct targets *targets, size_t target)
{
    size_t people = 0;
    for (size_t row = 0; row < targets->count && people < MIN_TEACHERS;) {
        bool known = knows(targets, row, target);
        people += known;
        row = known ? targets_person_end(targets, row) : row + 1;
    }
    return people == MIN_TEACHERS;
}

static bool known_together(const struct targets *targets, size_t first, size_t second)
{
    double both = 0.0;
    double either = 0.0;
    for (size_t row = 0; row < targets->count; row++) {
        both += knows(targets, row, first) && knows(targets, row, second);
        either += knows(targets, row, first) || knows(targets, row, second);
    }
    return both >= SHARED_ROWS * either;
}

static void divide_targets(struct metric *metric, struct map_set *sets,
                           const struct targets *targets)
{
    for (size_t target = 0; target < targets_width(targets); target++) {
        if (!enough_teachers(targets, target)) {
            continue;
        }
        struct map_set *set = sets;
        while (set->width > 0 && !known_together(targets, set->targets[0], target)) {
            set++;
        }
        metric->set_count += set->width == 0;
        set->targets[set->width++] = target;
    }
}

/* Keeps the set's own targets, centred and scaled. */
static void standardise_targets(struct targets *chosen, struct map_set *set)
{
    size_t all = targets_width(chosen);
    size_t classes = set->targets[0] < chosen->classes ? chosen->classes : 0;
    for (size_t i = 0; i < set->width; i++) {
        double squares = 0.0;
        double mass = 1e-12;
        set->mean[i] = chosen->prior[set->targets[i]];
        for (size_t row = 0; row < chosen->count; row++) {
            double gap = targets_row(chosen, row)[set->targets[i]] - set->mean[i];
            squares += isnan(gap) ? 0.0 : chosen->weights[row] * gap * gap;
            mass += isnan(gap) ? 0.0 : chosen->weights[row];
        }
        set->scale[i] = i < classes ? 1.0 : larger(sqrt(squares / mass), 1e-6) / SCORE_WEIGHT;
    }
    for (size_t row = 0; row < chosen->count; row++) {
        for (size_t i = 0; i < set->width; i++) {
            double gap = chosen->values[row * all + set->targets[i]] - set->mean[i];
            chosen->values[row * set->width + i] = isnan(gap) ? 0.0 : gap / set->scale[i];
        }
    }
    chosen->classes = classes;
    chosen->scores = set->width - classes;
}

static void centre_features(struct lesson *lesson, double *centre, struct matrix features,
                            const size_t *rows)
{
    for (size_t i = 0; i < lesson->targets.count; i++) {
        lesson->people += lesson->targets.weights[i];
    }
    for (size_t i = 0; i < lesson->targets.count; i++) {
        double share = lesson->targets.weights[i] / lesson->people;
        for (size_t feature = 0; feature < features.columns; feature++) {
            centre[feature] += share * matrix_row(features, rows[i])[feature];
        }
    }
    for (size_t i = 0; i < lesson->targets.count; i++) {
        for (size_t feature = 0; feature < features.columns; feature++) {
            matrix_row(lesson->features, i)[feature] =
                matrix_row(features, rows[i])[feature] - centre[feature];
        }
    }
}

/* Puts one set's answers in their places in a projection. The forest's class shares become log odds
 * against the mean, which add better to the other maps' answers. */
static void place_answers(double *projection, const struct metric *metric,
                          const struct map_set *set, const double *answers)
{
    size_t width = metric->classes + metric->scores;
    size_t classes = set->targets[0] < metric->classes ? metric->classes : 0;
    for (size_t map = 0; map < MAP_COUNT + metric->modalities; map++) {
        double *out = projection + map * width;
        for (size_t i = 0; i < set->width; i++) {
            out[set->targets[i]] = set->scale[i] * answers[map * set->width + i];
        }
        if (map == MAP_FOREST) {
            log_odds(out, out, set->mean, classes, FOREST_FLOOR);
        }
    }
}

static void project_set(double *out, const struct metric *metric, const struct map_set *set,
                        const double *features, double *spare)
{
    for (size_t feature = 0; feature < set->linear.columns; feature++) {
        spare[feature] = features[feature] - set->centre[feature];
    }
    double answers[MAX_ANSWERS];
    maps_apply(answers, set, metric, spare);
    place_answers(out, metric, set, answers);
}

/* The rows that know `target`. If they are too many, those of evenly spaced people. */
static size_t choose_teachers(size_t *rows, const struct targets *targets, size_t target)
{
    size_t known = 0;
    for (size_t row = 0; row < targets->count; row++) {
        known += knows(targets, row, target);
    }
    size_t count = 0;
    for (size_t row = 0, passed = 0; row < targets->count;) {
        bool chosen = count * known <= passed * MAX_LESSON_ROWS;
        for (size_t end = targets_person_end(targets, row); row < end; row++) {
            rows[count] = row;
            count += chosen && knows(targets, row, target);
            passed += knows(targets, row, target);
        }
    }
    return count;
}

static enum status fit_set(struct map_set *set, const struct metric *metric, struct matrix placed,
                           struct arena *arena, struct matrix features,
                           const struct targets *targets, struct error *error)
{
    struct arena scratch = {0};
    size_t *rows = ARENA_NEW(&scratch, size_t, targets->count);
    size_t count = rows == NULL ? 0 : choose_teachers(rows, targets, set->targets[0]);
    struct lesson lesson = {.modalities = metric->modalities,
                            .modality_start = metric->modality_start,
                            .features = matrix_new(&scratch, count, features.columns)};
    struct matrix held_out =
        matrix_new(&scratch, count, (MAP_COUNT + metric->modalities) * set->width);
    double *spare = ARENA_NEW(&scratch, double, features.columns);
    set->centre = ARENA_NEW(arena, double, features.columns);
    if (!targets_select(&lesson.targets, &scratch, targets, rows, count) || arena->failed) {
        arena_free(&scratch);
        return fail_memory(error);
    }
    standardise_targets(&lesson.targets, set);
    centre_features(&lesson, set->centre, features, rows);
    enum status status = maps_fit(set, held_out, arena, &lesson, error);
    for (size_t row = 0, taught = 0; row < targets->count && status == STATUS_OK; row++) {
        if (taught < count && rows[taught] == row) {
            place_answers(matrix_row(placed, row), metric, set, matrix_row(held_out, taught++));
        } else {
            project_set(matrix_row(placed, row), metric, set, matrix_row(features, row), spare);
        }
    }
    arena_free(&scratch);
    return status;
}

enum status metric_fit(struct metric *metric, struct matrix placed, struct arena *arena,
                       struct matrix features, const struct targets *targets, struct error *error)
{
    metric->sets = ARENA_NEW(arena, struct map_set, 1 + targets->scores);
    if (metric->sets == NULL) {
        return fail_memory(error);
    }
    divide_targets(metric, metric->sets, targets);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < metric->set_count && status == STATUS_OK; i++) {
        status = fit_set(&metric->sets[i], metric, placed, arena, features, targets, error);
    }
    return status;
}

void metric_project(double *out, const struct metric *metric, const double *features, double *spare)
{
    memset(out, 0, metric_width(metric) * sizeof *out);
    for (size_t i = 0; i < metric->set_count; i++) {
        project_set(out, metric, &metric->sets[i], features, spare);
    }
}

void metric_archive(struct archive *archive, struct metric *metric)
{
    ARCHIVE_VALUE(archive, "metric.classes", metric->classes);
    ARCHIVE_VALUE(archive, "metric.scores", metric->scores);
    ARCHIVE_VALUE(archive, "metric.modalities", metric->modalities);
    ARCHIVE_VALUE(archive, "metric.modality_start", metric->modality_start);
    archive_count(archive, "metric.set_count", &metric->set_count, MAX_TARGETS);
    if (!ARCHIVE_ROOM(archive, metric->sets, metric->set_count)) {
        return;
    }
    for (size_t i = 0; i < metric->set_count; i++) {
        struct map_set *set = &metric->sets[i];
        ARCHIVE_VALUE(archive, "maps.width", set->width);
        ARCHIVE_VALUE(archive, "maps.targets", set->targets);
        ARCHIVE_VALUE(archive, "maps.mean", set->mean);
        ARCHIVE_VALUE(archive, "maps.scale", set->scale);
        archive_matrix(archive, "maps.linear", &set->linear);
        archive_matrix(archive, "maps.relevant", &set->relevant);
        archive_matrix(archive, "maps.separate", &set->separate);
        ARCHIVE_ARRAY(archive, "maps.centre", set->centre, set->linear.columns);
        landmarks_archive(archive, &set->landmarks);
        for (size_t map = 0; map < RADIALS; map++) {
            radial_archive(archive, &set->radials[map], &set->landmarks);
        }
        forest_archive(archive, &set->forest);
    }
}
