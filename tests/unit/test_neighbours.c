/* The tree search against a scan of every vertex. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* core/status.h has its own */
#include <math.h>

#include "core/hypergraph/neighbours.h"
#include "core/random.h"

enum {
    COUNT = 1500,
    DIMENSION = 7,
    CLASSES = 5, /* more than a quad */
    NEIGHBOURS = 12,
    QUERIES = 50
};

struct fixture {
    struct arena arena;
    struct random random;
    struct hypergraph graph;
    double points[COUNT][DIMENSION];
    double values[COUNT][CLASSES];
    uint32_t person[COUNT];
};

/* The first `crowd` vertices are all at the origin, and every third is unlabelled. */
static void fit(struct fixture *fixture, size_t crowd)
{
    *fixture = (struct fixture){.random = {1}};
    for (uint32_t i = 0; i < COUNT; i++) {
        for (size_t axis = 0; axis < DIMENSION && i >= crowd; axis++) {
            fixture->points[i][axis] = random_normal(&fixture->random) / (double)(1 + axis);
        }
        for (size_t label = 0; label < CLASSES; label++) {
            fixture->values[i][label] = i % 3 == 0 ? NAN : (double)(i % CLASSES == label);
        }
        fixture->person[i] = i;
    }
    struct embedding embedding = {2, {0, 4, DIMENSION}, {0.6, 0.4}, fixture->points[0]};
    struct targets targets = {.count = COUNT,
                              .classes = CLASSES,
                              .values = fixture->values[0],
                              .person = fixture->person,
                              .prior = {0.2, 0.2, 0.2, 0.2, 0.2}};
    struct hypergraph_settings settings = {NEIGHBOURS, .beta = 0.05, .gamma = 1.0, .xi = 0.5};
    struct error error;
    assert_int_equal(
        hypergraph_fit(&fixture->graph, &fixture->arena, &embedding, &targets, &settings, &error),
        STATUS_OK);
}

static double distance_to(const struct hypergraph *graph, size_t vertex, const double *point)
{
    double sum = 0.0;
    for (size_t view = 0; view < graph->views; view++) {
        size_t first = graph->view_start[view];
        sum += graph->alpha[view] * graph->view_scale[view] *
               squared_distance(graph->points + vertex * DIMENSION + first, point + first,
                                graph->view_start[view + 1] - first);
    }
    return sum;
}

static void the_tree_finds_what_a_scan_finds(void **state)
{
    (void)state;
    static struct fixture fixture;
    fit(&fixture, 0);
    const struct hypergraph *graph = &fixture.graph;
    assert_true(graph->converged);
    for (size_t query = 0; query < QUERIES; query++) {
        double point[DIMENSION];
        for (size_t axis = 0; axis < DIMENSION; axis++) {
            point[axis] = random_normal(&fixture.random) / (double)(1 + axis);
        }
        static struct ranked takers[COUNT + 1];
        double spare[DIMENSION + QUAD_LANES];
        struct search search = {.point = point, .spare = spare, .takers = takers};
        struct neighbourhood near;
        neighbours_find(&near, graph, &search);
        static struct ranked all[2 * COUNT];
        size_t taking = 0;
        for (size_t vertex = 0; vertex < COUNT; vertex++) {
            all[vertex] = (struct ranked){distance_to(graph, vertex, point), vertex};
            taking += all[vertex].value <= graph->rows[vertex].reach;
        }
        sort_ranked(all, all + COUNT, COUNT);
        double reach = all[NEIGHBOURS].value + cost_slack(graph);
        assert_true(all[near.count - 1].value <= reach && reach < all[near.count].value);
        for (size_t i = 0; i < near.count; i++) {
            assert_true(distance_to(graph, near.vertices[i], point) <= reach);
        }
        assert_int_equal(search.taker_count, taking);
    }
    arena_free(&fixture.arena);
}

static void a_crowd_of_equal_visits_fills_a_row_and_takes_no_more(void **state)
{
    (void)state;
    static struct fixture fixture;
    fit(&fixture, COUNT - 100);
    static struct ranked takers[COUNT + 1];
    double spare[DIMENSION + QUAD_LANES];
    struct search search = {.point = fixture.points[0], .spare = spare, .takers = takers};
    struct neighbourhood near;
    neighbours_find(&near, &fixture.graph, &search);
    assert_int_equal(near.count, MAX_LINKS);
    assert_true(search.taker_count <= 100);
    struct inference inference;
    struct error error;
    assert_int_equal(hypergraph_infer(&inference, &fixture.graph, fixture.points[0], &error),
                     STATUS_OK);
    for (size_t label = 0; label < CLASSES; label++) {
        assert_true(inference.state[label] >= 0.0 && inference.state[label] <= 1.0);
    }
    hypergraph_free(&fixture.graph);
    arena_free(&fixture.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_finds_what_a_scan_finds),
        cmocka_unit_test(a_crowd_of_equal_visits_fills_a_row_and_takes_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
