/* Building a hypergraph from a cold start. */
#include <math.h>
#include <string.h>

#include "core/hypergraph/sweep.h"
#include "core/hypergraph/tree.h"
#include "core/parallel.h"

enum {
    SWEEP_LIMIT = 50,
    ALPHA_LIMIT = 10,
    UNIT_SAMPLE = 32
};

/* Tighter than a newcomer's, because a newcomer trusts the rows that it leaves alone. */
#define SETTLED 2e-6
#define ALPHA_SETTLED 1e-3

/* The mean squared distance between two vertices is twice the summed variance. */
static void scale_views(struct hypergraph *graph)
{
    size_t dimension = graph->view_start[graph->views];
    for (size_t view = 0; view < graph->views; view++) {
        double spread = 0.0;
        for (size_t axis = graph->view_start[view]; axis < graph->view_start[view + 1]; axis++) {
            const double *values = graph->points + axis;
            double mean = 0.0;
            for (size_t vertex = 0; vertex < graph->count; vertex++) {
                mean += values[vertex * dimension];
            }
            mean /= (double)graph->count;
            for (size_t vertex = 0; vertex < graph->count; vertex++) {
                double gap = values[vertex * dimension] - mean;
                spread += 2.0 * gap * gap;
            }
        }
        spread /= (double)graph->count;
        graph->view_scale[view] = spread > 1e-18 ? 1.0 / spread : 0.0;
    }
}

static void start_at_prior(struct hypergraph *graph, const struct targets *targets)
{
    size_t width = targets_width(targets);
    for (size_t vertex = 0; vertex < graph->count; vertex++) {
        for (size_t target = 0; target < width; target++) {
            double value = targets_row(targets, vertex)[target];
            if (isnan(value)) {
                value = targets->prior[target];
                graph->unknown[vertex] |= unknown_bit(graph, target);
            }
            graph->solution[vertex * width + target] = value;
            graph->state[vertex * width + target] = value;
        }
        graph->unknown_labels += (graph->unknown[vertex] & UNKNOWN_LABEL) != 0;
        graph->unknown_scores += (graph->unknown[vertex] & UNKNOWN_SCORES) != 0;
    }
}

/* A person's visits are never each other's neighbours. */
static void find_neighbours(struct neighbourhood *near, struct sweeper *sweeper, size_t index)
{
    const struct hypergraph *graph = sweeper->graph;
    const uint32_t *person = graph->person;
    size_t vertex = row_vertex(graph, index);
    struct search *search = &sweeper->search;
    search->point = graph->points + vertex * graph->view_start[graph->views];
    search->layer = row_layer(graph, index);
    search->skip_from = vertex;
    while (search->skip_from > 0 && person[search->skip_from - 1] == person[vertex]) {
        search->skip_from--;
    }
    search->skip_to = vertex + 1;
    while (search->skip_to < graph->count && person[search->skip_to] == person[vertex]) {
        search->skip_to++;
    }
    neighbours_find(near, graph, search);
}

/* Beta and delta are relative to the distance that the cutoff lies at, so that they mean the same
 * in a cohort of any size. Evenly spaced vertices estimate it. */
static void set_prices(struct sweeper *sweeper)
{
    struct hypergraph *graph = sweeper->graph;
    size_t sample = smaller_size(graph->count, UNIT_SAMPLE);
    double unit = 0.0;
    for (size_t i = 0; i < sample && !graph->settings.is_static; i++) {
        struct neighbourhood near;
        find_neighbours(&near, sweeper, i * graph->count / sample);
        if (near.count > 0) {
            unit += near.distances[index_of_largest(near.distances, near.count)] / (double)sample;
        }
    }
    graph->label_price = graph->classes == 0 ? 0.0 : graph->settings.beta * unit;
    graph->score_price =
        graph->scores == 0 ? 0.0 : graph->settings.delta * unit / (double)graph->scores;
    for (size_t target = 0; target < graph->classes + graph->scores; target++) {
        graph->prices[target] = target < graph->classes ? graph->label_price : graph->score_price;
    }
}

static void record_energy(struct hypergraph *graph)
{
    if (graph->sweeps < MAX_TRACE && !graph->settings.rough) {
        graph->energy[graph->sweeps] = hypergraph_energy(graph);
    }
    graph->sweeps++;
}

/* Links every row under the current alpha, in the sweeper's arena, and sweeps. F and C carry over
 * from the last alpha; W starts again at S. False for want of memory, or after a dismissal. */
static bool settle(struct sweeper *sweeper)
{
    struct hypergraph *graph = sweeper->graph;
    struct error dismissal;
    sweeper_restart(sweeper);
    if (!trees_build(graph, &sweeper->arena)) {
        return false;
    }
    if (graph->sweeps == 0) {
        set_prices(sweeper);
    }
    for (size_t layer = 0; layer < graph->layers; layer++) {
        /* In the tree's order, each search finds the last one's leaves in the cache. */
        for (size_t slot = 0; slot < graph->count; slot++) {
            size_t row = graph->trees[layer].vertices[slot] * graph->layers + layer;
            struct neighbourhood near;
            find_neighbours(&near, sweeper, row);
            if (!sweeper_link_row(sweeper, row, &near) ||
                crew_check(NULL, &dismissal) != STATUS_OK) {
                return false;
            }
        }
    }
    if (!hypergraph_index_columns(graph, &sweeper->arena)) {
        return false;
    }
    for (size_t vertex = 0; vertex < graph->count; vertex++) {
        region_admit(sweeper, vertex);
    }
    graph->converged = sweep_until_settled(sweeper, SETTLED, SWEEP_LIMIT, record_energy);
    return !sweeper->arena.failed;
}

/* Takes the alpha step, unless it is too small to be worth new links. */
static bool move_alpha(struct hypergraph *graph)
{
    double alpha[MAX_VIEWS];
    step_alpha(alpha, graph);
    for (size_t view = 0; view < graph->views; view++) {
        if (fabs(alpha[view] - graph->alpha[view]) > ALPHA_SETTLED) {
            memcpy(graph->alpha, alpha, graph->views * sizeof *alpha);
            return true;
        }
    }
    return false;
}

static bool keep_links(struct hypergraph *graph, struct arena *arena)
{
    size_t rows = graph->count * graph->layers;
    size_t kept = 0;
    while (kept < rows && row_copy_links(&graph->rows[kept], arena)) {
        kept++;
    }
    return kept == rows;
}

static bool alternate(struct hypergraph *graph, struct arena *arena)
{
    struct sweeper sweeper = {0};
    bool succeeded = sweeper_init(&sweeper, graph, NO_INDEX) && settle(&sweeper);
    for (size_t round = 1; succeeded && !graph->settings.hold_alpha && move_alpha(graph); round++) {
        succeeded = settle(&sweeper);
        if (round == ALPHA_LIMIT) {
            graph->converged = false;
            break;
        }
    }
    succeeded = succeeded && keep_links(graph, arena);
    sweeper_free(&sweeper);
    return succeeded && hypergraph_complete(graph, arena);
}

enum status hypergraph_fit(struct hypergraph *out, struct arena *arena,
                           const struct embedding *embedding, const struct targets *targets,
                           const struct hypergraph_settings *settings, struct error *error)
{
    struct hypergraph graph = {.settings = *settings,
                               .count = targets->count,
                               .layers = settings->is_static ? embedding->views : 1,
                               .classes = targets->classes,
                               .scores = targets->scores,
                               .views = embedding->views};
    memcpy(graph.view_start, embedding->view_start, (graph.views + 1) * sizeof(size_t));
    memcpy(graph.merit, embedding->merit, graph.views * sizeof(double));
    memcpy(graph.alpha, embedding->merit, graph.views * sizeof(double));
    memcpy(graph.prior, targets->prior, targets_width(targets) * sizeof(double));
    graph.points = arena_copy(arena, embedding->points, graph.count * graph.view_start[graph.views],
                              sizeof(double));
    graph.unknown = ARENA_NEW(arena, uint32_t, graph.count);
    graph.person = arena_copy(arena, targets->person, graph.count, sizeof *graph.person);
    graph.rows = ARENA_NEW(arena, struct row, graph.count * graph.layers);
    graph.degrees = ARENA_NEW(arena, uint32_t, graph.count * graph.layers);
    graph.degree_scales = ARENA_NEW(arena, double, graph.count *graph.layers);
    graph.solution = ARENA_NEW(arena, double, targets_width(targets) * graph.count + QUAD_LANES);
    graph.state = ARENA_NEW(arena, double, targets_width(targets) * graph.count + QUAD_LANES);
    if (arena->failed) {
        return fail_memory(error);
    }
    scale_views(&graph);
    start_at_prior(&graph, targets);
    if (!alternate(&graph, arena)) {
        return crew_check(NULL, error) != STATUS_OK ? error->status : fail_memory(error);
    }
    *out = graph;
    return STATUS_OK;
}
