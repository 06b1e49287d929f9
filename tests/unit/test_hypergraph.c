/* The sparse, local solver against the dense oracle, and on graphs that break similar software. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* core/status.h has its own */
#include <math.h>
#include <string.h>

#include "core/hypergraph/sweep.h"
#include "core/random.h"
#include "tests/unit/dense_hypergraph.h"

enum {
    COUNT = 56,
    CLASSES = 3,
    SCORES = 2,
    WIDTH = CLASSES + SCORES,
    DIMENSION = 4,
    SWEEPS = 6
};

#define AGREEMENT 1e-5

/* COUNT stored vertices and a newcomer, in two views. */
struct fixture {
    struct arena arena;
    double points[COUNT + 1][DIMENSION];
    double values[COUNT][WIDTH];
    double weights[COUNT];
    uint32_t person[COUNT];
    struct embedding embedding;
    struct targets targets;
    struct hypergraph_settings settings;
    struct hypergraph graph;
};

static void make_fixture(struct fixture *fixture, uint64_t seed, double unknown_share)
{
    struct random random = {seed};
    *fixture = (struct fixture){
        .embedding = {.views = 2, .view_start = {0, 3, DIMENSION}, .merit = {0.7, 0.3}},
        .targets = {.count = COUNT, .classes = CLASSES, .scores = SCORES},
        .settings = {.neighbours = 6, .beta = 0.08, .gamma = 1.5, .delta = 0.4, .xi = 0.5}};
    for (size_t i = 0; i <= COUNT; i++) {
        size_t label = random_below(&random, CLASSES);
        for (size_t axis = 0; axis < DIMENSION; axis++) {
            fixture->points[i][axis] = random_normal(&random) + (axis == label ? 1.2 : 0.0);
        }
        if (i == COUNT) {
            break;
        }
        bool unlabelled = random_uniform(&random) < unknown_share;
        for (size_t target = 0; target < WIDTH; target++) {
            double score = 0.25 * (double)label + 0.5 * random_uniform(&random);
            bool unknown = target < CLASSES ? unlabelled : random_uniform(&random) < unknown_share;
            double value = target < CLASSES ? (double)(target == label) : score;
            fixture->values[i][target] = unknown ? NAN : value;
        }
        fixture->person[i] = (uint32_t)(i < 12 ? i / 3 : i);
    }
    memcpy(fixture->targets.prior, (double[]){0.4, 0.35, 0.25, 0.5, 0.45}, WIDTH * sizeof(double));
    fixture->embedding.points = &fixture->points[0][0];
    fixture->targets.values = &fixture->values[0][0];
    fixture->targets.person = fixture->person;
    fixture->targets.weights = fixture->weights;
}

static void discard(struct fixture *fixture)
{
    hypergraph_free(&fixture->graph);
    arena_free(&fixture->arena);
}

static void fit(struct fixture *fixture)
{
    struct error error;
    assert_int_equal(hypergraph_fit(&fixture->graph, &fixture->arena, &fixture->embedding,
                                    &fixture->targets, &fixture->settings, &error),
                     STATUS_OK);
}

/* The problem of the first `count` vertices, at a cold start. */
static void pose_densely(struct dense *dense, const struct fixture *fixture, size_t count)
{
    *dense = (struct dense){.count = count,
                            .classes = CLASSES,
                            .scores = SCORES,
                            .views = 2,
                            .settings = fixture->settings,
                            .label_price = fixture->graph.label_price,
                            .score_price = fixture->graph.score_price};
    memcpy(dense->prior, fixture->targets.prior, sizeof dense->prior);
    for (size_t view = 0; view < dense->views; view++) {
        const size_t *start = fixture->embedding.view_start;
        double mean = 0.0;
        for (size_t cell = 0; cell < count * count; cell++) {
            size_t i = cell / count;
            size_t j = cell % count;
            for (size_t axis = start[view]; axis < start[view + 1]; axis++) {
                dense->distance[view][i][j] +=
                    pow(fixture->points[i][axis] - fixture->points[j][axis], 2.0);
            }
            mean += i < COUNT && j < COUNT ? dense->distance[view][i][j] / (COUNT * COUNT) : 0.0;
        }
        for (size_t cell = 0; cell < count * count; cell++) {
            dense->distance[view][cell / count][cell % count] /= mean;
        }
        dense->merit[view] = fixture->embedding.merit[view];
        dense->alpha[view] = fixture->embedding.merit[view];
    }
    for (size_t i = 0; i < count; i++) {
        dense->person[i] = i < COUNT ? fixture->person[i] : UINT32_MAX;
        dense->incidence[i][i] = 1.0;
        for (size_t target = 0; target < WIDTH; target++) {
            double known = i < COUNT ? fixture->values[i][target] : NAN;
            dense->known[i][target] = known;
            dense->state[i][target] = isnan(known) ? dense->prior[target] : known;
        }
    }
}

static void copy_state(struct dense *dense, const struct hypergraph *graph)
{
    memcpy(dense->alpha, graph->alpha, sizeof dense->alpha);
    for (size_t i = 0; i < graph->count; i++) {
        memcpy(dense->state[i], graph->state + i * WIDTH, WIDTH * sizeof(double));
        dense->incidence[i][i] = 1.0;
        struct links links = links_of(&graph->rows[i]);
        for (size_t slot = 0; slot < graph->rows[i].count; slot++) {
            dense->affinity[i][links.vertex[slot]] = links.affinity[slot];
            dense->incidence[links.vertex[slot]][i] = links.member[slot];
            dense->tilt[i][links.vertex[slot]] = links.tilt[slot];
        }
    }
}

/* NaN counts as infinitely far. */
static double widest_gap(const double *first, const double *second, size_t count)
{
    double widest = 0.0;
    for (size_t i = 0; i < count; i++) {
        double gap = fabs(first[i] - second[i]);
        widest = isnan(gap) ? INFINITY : fmax(widest, gap);
    }
    return widest;
}

static double state_gap(const struct dense *dense, const struct hypergraph *graph)
{
    double widest = 0.0;
    for (size_t i = 0; i < graph->count; i++) {
        widest = fmax(widest, widest_gap(dense->state[i], graph->state + i * WIDTH, WIDTH));
    }
    return widest;
}

/* Over all of S, H, F, C, W and alpha. */
static double whole_gap(const struct dense *dense, const struct hypergraph *graph)
{
    static struct dense sparse;
    memset(&sparse, 0, sizeof sparse);
    copy_state(&sparse, graph);
    double widest = fmax(state_gap(dense, graph), widest_gap(dense->alpha, sparse.alpha, 2));
    for (size_t i = 0; i < graph->count; i++) {
        widest = fmax(widest, widest_gap(dense->affinity[i], sparse.affinity[i], graph->count));
        widest = fmax(widest, widest_gap(dense->incidence[i], sparse.incidence[i], graph->count));
        widest = fmax(widest, widest_gap(dense->tilt[i], sparse.tilt[i], graph->count));
    }
    return widest;
}

struct comparison {
    double whole;  /* the widest gap after any sweep */
    double answer; /* the same, in F and C alone */
    size_t hyperedges_joined;
    size_t members_displaced;
    size_t rows_edited;
};

/* Sweeps both from the stored state and the newcomer at the prior. The oracle takes only `steps`.
 */
static struct comparison compare_newcomer(const struct fixture *fixture, unsigned steps)
{
    static struct dense dense;
    pose_densely(&dense, fixture, COUNT + 1);
    copy_state(&dense, &fixture->graph);
    struct sweeper sweeper = {0};
    struct hypergraph overlay;
    assert_true(sweeper_open_overlay(&sweeper, &overlay, &fixture->graph, false));
    assert_true(sweeper_add_newcomer(&sweeper, fixture->points[COUNT]));
    struct comparison result = {0};
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        sweep_once(&sweeper);
        dense_sweep(&dense, steps);
        result.whole = fmax(result.whole, whole_gap(&dense, &overlay));
        result.answer = fmax(result.answer, state_gap(&dense, &overlay));
    }
    result.hyperedges_joined = overlay.degrees[COUNT] - 1;
    for (size_t i = 0; i < COUNT; i++) {
        result.members_displaced += overlay.degrees[i] < fixture->graph.degrees[i];
        result.rows_edited += sweeper.owned.listed[i];
    }
    sweeper_free(&sweeper);
    return result;
}

static void local_and_dense_agree_after_each_sweep(void **state)
{
    (void)state;
    const double unknown_shares[] = {0.0, 0.1, 0.3, 0.6};
    size_t compared = 0;
    size_t reshaped = 0;
    for (uint64_t seed = 1; seed <= 16; seed++) {
        struct fixture fixture;
        make_fixture(&fixture, seed, unknown_shares[seed % 4]);
        fit(&fixture);
        assert_true(fixture.graph.label_price > 0.0 && fixture.graph.score_price > 0.0);
        /* A frozen graph is not a fixed point, so the oracle would move rows far from the newcomer.
         */
        if (fixture.graph.converged) {
            struct comparison result = compare_newcomer(&fixture, EVERY_STEP);
            assert_true(result.whole <= AGREEMENT);
            compared++;
            reshaped +=
                seed % 4 != 0 && result.hyperedges_joined > 0 && result.members_displaced > 0;
        }
        discard(&fixture);
    }
    assert_true(compared >= 14);
    assert_true(reshaped >= 6);
}

static void skipping_any_step_changes_the_answer(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 2, 0.3);
    fit(&fixture);
    assert_true(compare_newcomer(&fixture, EVERY_STEP).whole <= AGREEMENT);
    for (unsigned step = STEP_S; step <= STEP_W; step *= 2) {
        assert_true(compare_newcomer(&fixture, EVERY_STEP & ~step).answer > 10.0 * AGREEMENT);
    }
    discard(&fixture);
}

static void a_newcomer_edits_few_rows_and_nothing_stored(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 4, 0.0);
    fit(&fixture);
    static struct dense before;
    pose_densely(&before, &fixture, COUNT);
    copy_state(&before, &fixture.graph);
    assert_true(compare_newcomer(&fixture, EVERY_STEP).rows_edited < COUNT / 2);
    assert_true(whole_gap(&before, &fixture.graph) == 0.0);
    discard(&fixture);
}

static void a_rehearsal_is_close_and_forgets_each_point(void **state)
{
    (void)state;
    for (size_t unlabelled = 0; unlabelled < 2; unlabelled++) {
        struct fixture fixture;
        make_fixture(&fixture, 3, 0.3 * (double)unlabelled);
        fit(&fixture);
        double points[3][DIMENSION];
        memcpy(points[0], fixture.points[COUNT], sizeof points[0]);
        memcpy(points[1], fixture.points[COUNT], sizeof points[0]);
        memcpy(points[2], fixture.points[COUNT], sizeof points[0]);
        points[1][0] += 0.2;
        struct inference rehearsed[3];
        struct inference full;
        struct error error;
        struct matrix batch = {points[0], 3, DIMENSION};
        assert_int_equal(hypergraph_rehearse(rehearsed, &fixture.graph, batch, &error), STATUS_OK);
        assert_int_equal(hypergraph_infer(&full, &fixture.graph, points[0], &error), STATUS_OK);
        assert_true(widest_gap(rehearsed[0].state, rehearsed[1].state, WIDTH) > 0.0);
        assert_true(widest_gap(rehearsed[0].state, rehearsed[2].state, WIDTH) == 0.0);
        assert_true(widest_gap(rehearsed[0].state, full.state, WIDTH) <= 0.05 * (double)unlabelled);
        discard(&fixture);
    }
}

static void a_kept_overlay_answers_as_a_fresh_one_does(void **state)
{
    (void)state;
    for (size_t is_static = 0; is_static < 2; is_static++) {
        struct fixture fixture;
        make_fixture(&fixture, 3, 0.5);
        fixture.settings.is_static = is_static;
        fit(&fixture);
        struct inference kept[COUNT];
        struct error error;
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(hypergraph_infer(&kept[i], &fixture.graph, fixture.points[i], &error),
                             STATUS_OK);
        }
        for (size_t i = 0; i < COUNT; i++) {
            struct inference fresh;
            hypergraph_free(&fixture.graph);
            assert_int_equal(hypergraph_infer(&fresh, &fixture.graph, fixture.points[i], &error),
                             STATUS_OK);
            assert_memory_equal(kept[i].state, fresh.state, WIDTH * sizeof(double));
        }
        discard(&fixture);
    }
}

static void the_cold_fit_agrees_with_dense_and_moves_alpha(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 6, 0.3);
    fit(&fixture);
    assert_true(fixture.graph.converged);
    static struct dense dense;
    pose_densely(&dense, &fixture, COUNT);
    for (bool moved = true; moved;) {
        memset(dense.tilt, 0, sizeof dense.tilt);
        memset(dense.incidence, 0, sizeof dense.incidence);
        for (size_t sweep = 0; sweep < 30; sweep++) {
            dense_sweep(&dense, EVERY_STEP);
        }
        double alpha[DENSE_VIEWS] = {0};
        dense_alpha(alpha, &dense);
        moved = widest_gap(alpha, dense.alpha, 2) > 1e-3;
        if (moved) {
            memcpy(dense.alpha, alpha, sizeof alpha);
        }
    }
    assert_true(whole_gap(&dense, &fixture.graph) <= AGREEMENT);
    assert_true(widest_gap(fixture.graph.alpha, fixture.embedding.merit, 2) > 1e-3);
    discard(&fixture);
}

static void the_static_hypergraph_agrees_with_dense(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 7, 0.3);
    fixture.settings.is_static = true;
    fit(&fixture);
    static struct dense dense;
    pose_densely(&dense, &fixture, COUNT + 1);
    memcpy(dense.alpha, fixture.graph.alpha, sizeof dense.alpha);
    dense_static(&dense);
    struct inference inference;
    struct error error;
    assert_int_equal(hypergraph_infer(&inference, &fixture.graph, fixture.points[COUNT], &error),
                     STATUS_OK);
    assert_true(inference.converged);
    assert_true(widest_gap(inference.state, dense.state[COUNT], CLASSES) <= AGREEMENT);
    discard(&fixture);
}

static void assert_valid_answer(struct fixture *fixture)
{
    fit(fixture);
    struct inference inference;
    struct error error;
    assert_int_equal(hypergraph_infer(&inference, &fixture->graph, fixture->points[COUNT], &error),
                     STATUS_OK);
    for (size_t target = 0; target < WIDTH; target++) {
        assert_true(inference.state[target] >= 0.0 && inference.state[target] <= 1.0);
    }
    assert_true(fabs(inference.state[0] + inference.state[1] + inference.state[2] - 1.0) < 1e-12);
    discard(fixture);
}

static void equal_distances_give_a_valid_answer(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 8, 0.2);
    memset(fixture.points, 0, sizeof fixture.points);
    assert_valid_answer(&fixture);
}

static void an_unlabelled_island_gives_a_valid_answer(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 9, 0.0);
    fixture.settings.neighbours = 1;
    for (size_t i = COUNT - 2; i <= COUNT; i++) {
        fixture.points[i][0] += 1000.0;
        for (size_t target = 0; target < WIDTH && i < COUNT; target++) {
            fixture.values[i][target] = NAN;
        }
    }
    assert_valid_answer(&fixture);
}

static void more_neighbours_than_vertices_give_a_valid_answer(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 10, 0.2);
    fixture.settings.neighbours = MAX_NEIGHBOURS;
    assert_valid_answer(&fixture);
}

static void meeting_the_sweep_limit_is_reported(void **state)
{
    (void)state;
    struct fixture fixture;
    make_fixture(&fixture, 2, 0.3);
    fit(&fixture);
    struct sweeper sweeper = {0};
    struct hypergraph overlay;
    assert_true(sweeper_open_overlay(&sweeper, &overlay, &fixture.graph, false));
    assert_true(sweeper_add_newcomer(&sweeper, fixture.points[COUNT]));
    assert_false(sweep_until_settled(&sweeper, 1e-5, 1, NULL));
    assert_int_equal(sweeper.sweeps, 1);
    assert_true(sweeper.change <= 1e-5);
    sweeper_free(&sweeper);
    discard(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_and_dense_agree_after_each_sweep),
        cmocka_unit_test(skipping_any_step_changes_the_answer),
        cmocka_unit_test(a_newcomer_edits_few_rows_and_nothing_stored),
        cmocka_unit_test(a_rehearsal_is_close_and_forgets_each_point),
        cmocka_unit_test(a_kept_overlay_answers_as_a_fresh_one_does),
        cmocka_unit_test(the_cold_fit_agrees_with_dense_and_moves_alpha),
        cmocka_unit_test(the_static_hypergraph_agrees_with_dense),
        cmocka_unit_test(equal_distances_give_a_valid_answer),
        cmocka_unit_test(an_unlabelled_island_gives_a_valid_answer),
        cmocka_unit_test(more_neighbours_than_vertices_give_a_valid_answer),
        cmocka_unit_test(meeting_the_sweep_limit_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
