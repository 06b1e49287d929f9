/* Re-optimising for one new subject, in an overlay that leaves the stored graph untouched. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/hypergraph/sweep.h"

enum {
    SWEEP_LIMIT = 30
};

/* The iteration stops when no probability, scaled score or weight moves by more than this. */
#define SETTLED 1e-3

struct overlay {
    struct sweeper sweeper;
    struct hypergraph graph;
};

/* A copy of `count` items, and `more` of zeros. */
static void *extend(struct arena *arena, const void *items, size_t count, size_t more, size_t size)
{
    char *copy = arena_reserve(arena, count + more, size);
    if (copy != NULL) {
        memcpy(copy, items, count * size);
        memset(copy + count * size, 0, more * size);
    }
    return copy;
}

static void restore_values(const struct sweeper *sweeper, const struct region *region)
{
    const struct hypergraph *stored = sweeper->stored;
    size_t width = stored->classes + stored->scores;
    for (size_t i = 0; i < region->count; i++) {
        size_t cell = region->vertices[i] * width;
        if (region->vertices[i] != sweeper->newcomer) {
            memcpy(sweeper->graph->solution + cell, stored->solution + cell,
                   width * sizeof(double));
            memcpy(sweeper->graph->state + cell, stored->state + cell, width * sizeof(double));
        }
    }
}

/* Returns the overlay to the stored graph, at the cost of what the last newcomer touched. */
static void undo(struct sweeper *sweeper)
{
    struct hypergraph *overlay = sweeper->graph;
    const struct hypergraph *stored = sweeper->stored;
    size_t width = stored->classes + stored->scores;
    for (size_t i = 0; i < sweeper->owned.count; i++) {
        size_t index = sweeper->owned.items[i];
        if (row_vertex(stored, index) != sweeper->newcomer) {
            overlay->rows[index] = stored->rows[index];
        }
    }
    for (size_t i = 0; i < sweeper->regraded.count; i++) {
        size_t index = sweeper->regraded.items[i];
        if (row_vertex(stored, index) != sweeper->newcomer) {
            overlay->degrees[index] = stored->degrees[index];
            overlay->degree_scales[index] = stored->degree_scales[index];
        }
    }
    restore_values(sweeper, &sweeper->labels);
    restore_values(sweeper, &sweeper->scores);
    memcpy(overlay->solution + stored->count * width, stored->prior, width * sizeof(double));
    memcpy(overlay->state + stored->count * width, stored->prior, width * sizeof(double));
    overlay->newcomer_column.count = 0;
    sweeper_restart(sweeper);
}

/* Copies what is a few numbers a vertex. Links stay shared until they are edited. */
bool sweeper_open_overlay(struct sweeper *sweeper, struct hypergraph *overlay,
                          const struct hypergraph *stored, bool hold_stored)
{
    struct arena *arena = &sweeper->lasting;
    size_t count = stored->count;
    size_t layers = stored->layers;
    size_t width = stored->classes + stored->scores;
    *overlay = *stored;
    overlay->count = count + 1;
    overlay->unknown = extend(arena, stored->unknown, count, 1, sizeof *stored->unknown);
    overlay->rows = extend(arena, stored->rows, count * layers, layers, sizeof *stored->rows);
    overlay->degrees = extend(arena, stored->degrees, count * layers, layers, sizeof(uint32_t));
    overlay->degree_scales =
        extend(arena, stored->degree_scales, count * layers, layers, sizeof(double));
    overlay->solution =
        extend(arena, stored->solution, count * width, width + QUAD_LANES, sizeof(double));
    overlay->state =
        extend(arena, stored->state, count * width, width + QUAD_LANES, sizeof(double));
    overlay->newcomer_column.rows = arena_reserve(arena, count * layers, sizeof(uint32_t));
    sweeper->search.takers = arena_reserve(arena, count + 1, sizeof(struct ranked));
    sweeper->stored = stored;
    if (!sweeper_init(sweeper, overlay, count)) {
        return false;
    }
    overlay->unknown[count] = UNKNOWN_LABEL | UNKNOWN_SCORES;
    if (hold_stored) {
        sweeper->labels.most = 1;
        sweeper->scores.most = 1;
    }
    undo(sweeper);
    return true;
}

static bool join_row(struct sweeper *sweeper, size_t index, double distance)
{
    struct column *column = &sweeper->graph->newcomer_column;
    struct row *row = sweeper_edit(sweeper, index);
    if (row == NULL) {
        return false;
    }
    if (row->count <= sweeper->graph->settings.neighbours) {
        row->cutoff = INFINITY; /* a short row takes every link */
    }
    links_of(row).vertex[row->count] = (uint32_t)sweeper->newcomer;
    links_of(row).distance[row->count] = distance;
    row->count++;
    column->rows[column->count++] = (uint32_t)index;
    return true;
}

/* From the prior, every newcomer would be drawn to the commonest class and stay there. So under
 * heavy weights it starts at the mean of its k nearest. */
static void start_among(struct hypergraph *overlay, const struct neighbourhood *near)
{
    const struct hypergraph_settings *settings = &overlay->settings;
    if (larger(settings->beta, settings->delta) <= HEAVY_WEIGHT || near->count == 0) {
        return;
    }
    double spare[2 * NEIGHBOURHOOD_ROOM];
    double limit = select_value(near->distances, spare, near->count,
                                smaller_size(settings->neighbours, near->count) - 1);
    size_t width = overlay->classes + overlay->scores;
    double *state = overlay->state + (overlay->count - 1) * width;
    double heard = 0.0;
    for (size_t i = 0; i < near->count; i++) {
        heard += near->distances[i] <= limit;
        for (size_t target = 0; target < width && near->distances[i] <= limit; target++) {
            state[target] +=
                (overlay->state[near->vertices[i] * width + target] - state[target]) / heard;
        }
    }
}

bool sweeper_add_newcomer(struct sweeper *sweeper, const double *point)
{
    const struct hypergraph *stored = sweeper->stored;
    struct search *search = &sweeper->search;
    search->point = point;
    for (search->layer = 0; search->layer < stored->layers; search->layer++) {
        struct neighbourhood near;
        neighbours_find(&near, stored, search);
        start_among(sweeper->graph, &near);
        if (!sweeper_link_row(sweeper, stored->count * stored->layers + search->layer, &near)) {
            return false;
        }
        for (size_t i = 0; i < search->taker_count; i++) {
            struct ranked taker = search->takers[i];
            if (!join_row(sweeper, taker.index * stored->layers + search->layer, taker.value)) {
                return false;
            }
        }
    }
    region_admit(sweeper, stored->count);
    worklist_add(&sweeper->moved, stored->count);
    sweeper_reprice(sweeper);
    return !sweeper->arena.failed;
}

static void overlay_free(struct overlay *overlay)
{
    if (overlay != NULL) {
        sweeper_free(&overlay->sweeper);
        free(overlay);
    }
}

static struct overlay *overlay_new(const struct hypergraph *graph, bool hold_stored)
{
    struct overlay *overlay = calloc(1, sizeof *overlay);
    if (overlay != NULL &&
        !sweeper_open_overlay(&overlay->sweeper, &overlay->graph, graph, hold_stored)) {
        overlay_free(overlay);
        return NULL;
    }
    return overlay;
}

/* Opening an overlay costs O(N), so a few are kept. Taking one from its slot makes it ours. */
static struct overlay *borrow(const struct hypergraph *graph)
{
    for (size_t slot = 0; slot < IDLE_OVERLAYS; slot++) {
        struct overlay *overlay = atomic_exchange(&graph->idle[slot], NULL);
        if (overlay != NULL) {
            return overlay;
        }
    }
    return overlay_new(graph, false);
}

static void give_back(const struct hypergraph *graph, struct overlay *overlay)
{
    for (size_t slot = 0; slot < IDLE_OVERLAYS && overlay != NULL; slot++) {
        overlay = atomic_exchange(&graph->idle[slot], overlay);
    }
    overlay_free(overlay);
}

void hypergraph_free(struct hypergraph *graph)
{
    for (size_t slot = 0; slot < IDLE_OVERLAYS && graph->idle != NULL; slot++) {
        overlay_free(atomic_exchange(&graph->idle[slot], NULL));
    }
}

static void add_affinities(double *affinities, const struct hypergraph *overlay)
{
    for (size_t layer = 0; layer < overlay->layers; layer++) {
        const struct row *row = &overlay->rows[(overlay->count - 1) * overlay->layers + layer];
        struct links links = links_of(row);
        for (size_t slot = 0; slot < row->count; slot++) {
            affinities[links.vertex[slot]] += row_weight(overlay, layer) * links.affinity[slot];
        }
    }
}

/* Settles a newcomer, and takes it out again. `affinities` may be NULL. False without memory. */
static bool receive(struct inference *out, double *affinities, struct sweeper *sweeper,
                    const double *point)
{
    const struct hypergraph *overlay = sweeper->graph;
    size_t width = overlay->classes + overlay->scores;
    if (sweeper_add_newcomer(sweeper, point)) {
        out->converged = sweep_until_settled(sweeper, SETTLED, SWEEP_LIMIT, NULL);
        out->sweeps = sweeper->sweeps;
        memcpy(out->state, overlay->state + sweeper->newcomer * width, width * sizeof(double));
        if (affinities != NULL) {
            add_affinities(affinities, overlay);
        }
    }
    bool succeeded = !sweeper->arena.failed;
    undo(sweeper);
    return succeeded;
}

static enum status infer(struct inference *out, double *affinities, const struct hypergraph *graph,
                         const double *point, struct error *error)
{
    struct overlay *overlay = borrow(graph);
    if (overlay == NULL || !receive(out, affinities, &overlay->sweeper, point)) {
        overlay_free(overlay);
        return fail_memory(error);
    }
    give_back(graph, overlay);
    return STATUS_OK;
}

enum status hypergraph_infer(struct inference *out, const struct hypergraph *graph,
                             const double *point, struct error *error)
{
    return infer(out, NULL, graph, point, error);
}

enum status hypergraph_affinities(double *affinities, const struct hypergraph *graph,
                                  const double *point, struct error *error)
{
    struct inference inference;
    return infer(&inference, affinities, graph, point, error);
}

enum status hypergraph_rehearse(struct inference *out, const struct hypergraph *graph,
                                struct matrix points, struct error *error)
{
    struct overlay *overlay = overlay_new(graph, true);
    bool succeeded = overlay != NULL;
    for (size_t i = 0; i < points.rows && succeeded; i++) {
        succeeded = receive(&out[i], NULL, &overlay->sweeper, matrix_row(points, i));
    }
    overlay_free(overlay);
    return succeeded ? STATUS_OK : fail_memory(error);
}
