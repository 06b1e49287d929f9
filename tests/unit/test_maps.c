/* The maps take short cuts in a large cohort, and must lose nothing where each begins. */
#include <math.h>

#include "core/metric/metric.h"
#include "core/random.h"
#include "tests/unit/cohorts.h"

enum {
    FEATURES = 4,
    NEW_ROWS = 2000
};

/* A score with a slope along each feature, which shapes the modal kernel, and bends that no linear
 * map can follow. */
static double draw(double *features, struct random *random)
{
    double score = 0.5;
    for (size_t i = 0; i < FEATURES; i++) {
        features[i] = 2.0 * random_uniform(random) - 1.0;
        score += 0.05 * features[i];
    }
    return score + 0.2 * cos(3.0 * features[0]) + 0.2 * features[1] * features[2];
}

/* Each map's RMSE on new rows, against the score without its noise. A longer lesson begins with the
 * shorter one's rows. */
static void measure_maps(double errors[MAP_COUNT], size_t rows)
{
    struct arena arena = {0};
    struct matrix features = matrix_new(&arena, rows, FEATURES);
    struct targets targets = {.count = rows,
                              .scores = 1,
                              .prior = {0.5},
                              .values = ARENA_NEW(&arena, double, rows),
                              .weights = ARENA_NEW(&arena, double, rows),
                              .person = ARENA_NEW(&arena, uint32_t, rows)};
    struct metric metric = {.scores = 1, .modalities = 1, .modality_start = {0, FEATURES}};
    struct matrix placed = matrix_new(&arena, rows, metric_width(&metric));
    assert_false(arena.failed);
    struct random random = {1};
    for (uint32_t row = 0; row < rows; row++) {
        targets.values[row] = draw(matrix_row(features, row), &random);
        targets.values[row] += 0.2 * (random_uniform(&random) - 0.5);
        targets.weights[row] = 1.0;
        targets.person[row] = row;
    }
    struct error error;
    assert_int_equal(metric_fit(&metric, placed, &arena, features, &targets, &error), STATUS_OK);
    random = (struct random){2};
    double squares[MAP_COUNT] = {0};
    for (size_t row = 0; row < NEW_ROWS; row++) {
        double values[FEATURES];
        double spare[FEATURES];
        double projection[MAP_COUNT + 1];
        double truth = draw(values, &random) - targets.prior[0];
        metric_project(projection, &metric, values, spare);
        for (size_t map = 0; map < MAP_COUNT; map++) {
            squares[map] += pow(projection[map] - truth, 2.0);
        }
    }
    for (size_t map = 0; map < MAP_COUNT; map++) {
        errors[map] = sqrt(squares[map] / NEW_ROWS);
    }
    arena_free(&arena);
}

static void landmarks_lose_nothing_against_the_exact_kernel(void **state)
{
    (void)state;
    double exact[MAP_COUNT];
    double just_past[MAP_COUNT];
    double far_past[MAP_COUNT];
    measure_maps(exact, MAX_LANDMARKS);
    measure_maps(just_past, MAX_LANDMARKS + 60);
    measure_maps(far_past, (size_t)3 * MAX_LANDMARKS);
    for (enum map map = MAP_MODAL; map <= MAP_LOCAL; map++) {
        assert_true(exact[map] < 0.5 * exact[MAP_LINEAR]);
        assert_true(just_past[map] <= 1.02 * exact[map]);
        assert_true(far_past[map] < exact[map]);
    }
}

/* A tree learns from four fifths of the people. */
static void trees_lose_nothing_when_their_rows_are_capped(void **state)
{
    (void)state;
    double whole[MAP_COUNT];
    double capped[MAP_COUNT];
    measure_maps(whole, MAX_TREE_ROWS * 5 / 4);
    measure_maps(capped, MAX_TREE_ROWS * 3 / 2);
    assert_true(whole[MAP_FOREST] < 0.5 * whole[MAP_LINEAR]);
    assert_true(capped[MAP_FOREST] <= 1.02 * whole[MAP_FOREST]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(landmarks_lose_nothing_against_the_exact_kernel),
        cmocka_unit_test(trees_lose_nothing_when_their_rows_are_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
