/* A hypergraph's stored form, and all that is derived from it. */
#include <math.h>
#include <string.h>

#include "core/hypergraph/sweep.h"
#include "core/hypergraph/tree.h"

/* A link is stored as its vertex, with this bit if it is a member of the hyperedge. */
#define STORED_MEMBER (1U << 31)

bool hypergraph_index_columns(struct hypergraph *graph, struct arena *arena)
{
    uint32_t *start = ARENA_NEW(arena, uint32_t, graph->count + 1);
    if (start == NULL) {
        return false;
    }
    size_t rows = graph->count * graph->layers;
    for (size_t row = 0; row < rows; row++) {
        for (size_t slot = 0; slot < graph->rows[row].count; slot++) {
            start[links_of(&graph->rows[row]).vertex[slot]]++;
        }
    }
    for (size_t vertex = 0; vertex < graph->count; vertex++) {
        start[vertex + 1] += start[vertex];
    }
    graph->column_start = start;
    graph->column_rows = arena_reserve(arena, start[graph->count], sizeof *graph->column_rows);
    /* Each column fills from its end, which leaves `start` at its beginning. */
    for (size_t row = rows; row-- > 0 && !arena->failed;) {
        for (size_t slot = 0; slot < graph->rows[row].count; slot++) {
            graph->column_rows[--start[links_of(&graph->rows[row]).vertex[slot]]] = (uint32_t)row;
        }
    }
    return !arena->failed;
}

static void measure_row(struct hypergraph *graph, size_t index)
{
    struct row *row = &graph->rows[index];
    const struct links links = links_of(row);
    size_t vertex = row_vertex(graph, index);
    size_t layer = row_layer(graph, index);
    row->members = 1;
    graph->degrees[index]++;
    for (size_t slot = 0; slot < row->count; slot++) {
        size_t other = links.vertex[slot];
        links.distance[slot] = tree_distance(graph, layer, vertex, other);
        links.cost[slot] = link_cost(graph, vertex, other, links.distance[slot]);
        row->members += links.member[slot] > 0.0;
        graph->degrees[other * graph->layers + layer] += links.member[slot] > 0.0;
    }
}

/* S and W follow from the costs. */
static bool derive_weights(struct hypergraph *graph)
{
    size_t rows = graph->count * graph->layers;
    struct sweeper sweeper = {0};
    bool succeeded = sweeper_init(&sweeper, graph, NO_INDEX);
    sweeper.labels.most = 0;
    sweeper.scores.most = 0;
    memset(graph->degrees, 0, rows * sizeof *graph->degrees);
    for (size_t row = 0; row < rows && succeeded; row++) {
        measure_row(graph, row);
        sweeper_start_row(&sweeper, row);
    }
    for (size_t row = 0; row < rows; row++) {
        graph->degree_scales[row] = 1.0 / sqrt((double)graph->degrees[row]);
    }
    step_affinities(&sweeper);
    step_tilts(&sweeper);
    sweeper_free(&sweeper);
    return succeeded;
}

bool hypergraph_complete(struct hypergraph *graph, struct arena *arena)
{
    graph->idle = arena_zeroed(arena, IDLE_OVERLAYS, sizeof *graph->idle);
    if (graph->idle == NULL || !trees_build(graph, arena) ||
        !hypergraph_index_columns(graph, arena)) {
        return false;
    }
    trees_note_reach(graph);
    return graph->settings.rough || derive_weights(graph); /* a rough graph is never stored */
}

struct stored_rows {
    uint16_t *counts;
    double *reaches;
    size_t total;
    uint32_t *links;
};

static bool pack_rows(struct stored_rows *out, struct arena *arena, const struct hypergraph *graph)
{
    size_t rows = graph->count * graph->layers;
    out->counts = ARENA_NEW(arena, uint16_t, rows);
    out->reaches = ARENA_NEW(arena, double, rows);
    out->links = ARENA_NEW(arena, uint32_t, graph->column_start[graph->count]);
    for (size_t i = 0; i < rows && !arena->failed; i++) {
        const struct row *row = &graph->rows[i];
        out->counts[i] = row->count;
        out->reaches[i] = row->reach;
        const struct links links = links_of(row);
        for (size_t slot = 0; slot < row->count; slot++) {
            out->links[out->total++] =
                links.vertex[slot] | (links.member[slot] > 0.0 ? STORED_MEMBER : 0);
        }
    }
    return !arena->failed;
}

static bool unpack_rows(struct hypergraph *graph, struct arena *arena,
                        const struct stored_rows *stored)
{
    size_t rows = graph->count * graph->layers;
    graph->rows = ARENA_NEW(arena, struct row, rows);
    graph->degrees = ARENA_NEW(arena, uint32_t, rows);
    graph->degree_scales = ARENA_NEW(arena, double, rows);
    const uint32_t *next = stored->links;
    for (size_t i = 0; i < rows; i++) {
        if (arena->failed || !row_make_room(&graph->rows[i], arena, stored->counts[i])) {
            return false;
        }
        graph->rows[i].reach = stored->reaches[i];
        const struct links links = links_of(&graph->rows[i]);
        for (size_t slot = 0; slot < stored->counts[i]; slot++, next++) {
            links.vertex[slot] = *next & ~STORED_MEMBER;
            links.member[slot] = (*next & STORED_MEMBER) != 0;
        }
    }
    return hypergraph_complete(graph, arena);
}

static void rows_archive(struct archive *archive, struct hypergraph *graph)
{
    struct arena scratch = {0};
    struct arena *lasting = archive->arena;
    struct stored_rows stored = {0};
    if (lasting == NULL && !pack_rows(&stored, &scratch, graph)) {
        archive->status = STATUS_NO_MEMORY;
    }
    archive->arena = lasting == NULL ? NULL : &scratch;
    ARCHIVE_ARRAY(archive, "graph.counts", stored.counts, graph->count * graph->layers);
    ARCHIVE_ARRAY(archive, "graph.reaches", stored.reaches, graph->count * graph->layers);
    ARCHIVE_VALUE(archive, "graph.link_count", stored.total);
    ARCHIVE_ARRAY(archive, "graph.links", stored.links, stored.total);
    archive->arena = lasting;
    for (size_t i = 0; archive->status == STATUS_OK && i < stored.total; i++) {
        if ((stored.links[i] & ~STORED_MEMBER) >= graph->count) {
            archive->status = STATUS_DAMAGED;
        }
    }
    if (lasting != NULL && archive->status == STATUS_OK && !unpack_rows(graph, lasting, &stored)) {
        archive->status = STATUS_NO_MEMORY;
    }
    arena_free(&scratch);
}

void hypergraph_settings_archive(struct archive *archive, struct hypergraph_settings *settings)
{
    ARCHIVE_VALUE(archive, "graph.neighbours", settings->neighbours);
    ARCHIVE_VALUE(archive, "graph.beta", settings->beta);
    ARCHIVE_VALUE(archive, "graph.gamma", settings->gamma);
    ARCHIVE_VALUE(archive, "graph.delta", settings->delta);
    ARCHIVE_VALUE(archive, "graph.xi", settings->xi);
    ARCHIVE_VALUE(archive, "graph.is_static", settings->is_static);
    ARCHIVE_VALUE(archive, "graph.hold_alpha", settings->hold_alpha);
}

void hypergraph_archive(struct archive *archive, struct hypergraph *graph)
{
    hypergraph_settings_archive(archive, &graph->settings);
    ARCHIVE_VALUE(archive, "graph.count", graph->count);
    ARCHIVE_VALUE(archive, "graph.layers", graph->layers);
    ARCHIVE_VALUE(archive, "graph.classes", graph->classes);
    ARCHIVE_VALUE(archive, "graph.scores", graph->scores);
    archive_count(archive, "graph.views", &graph->views, MAX_VIEWS);
    ARCHIVE_VALUE(archive, "graph.view_start", graph->view_start);
    ARCHIVE_VALUE(archive, "graph.view_scale", graph->view_scale);
    ARCHIVE_VALUE(archive, "graph.merit", graph->merit);
    ARCHIVE_VALUE(archive, "graph.alpha", graph->alpha);
    ARCHIVE_VALUE(archive, "graph.label_price", graph->label_price);
    ARCHIVE_VALUE(archive, "graph.score_price", graph->score_price);
    ARCHIVE_VALUE(archive, "graph.prices", graph->prices);
    ARCHIVE_VALUE(archive, "graph.prior", graph->prior);
    ARCHIVE_VALUE(archive, "graph.unknown_labels", graph->unknown_labels);
    ARCHIVE_VALUE(archive, "graph.unknown_scores", graph->unknown_scores);
    ARCHIVE_VALUE(archive, "graph.converged", graph->converged);
    ARCHIVE_VALUE(archive, "graph.sweeps", graph->sweeps);
    ARCHIVE_VALUE(archive, "graph.energy", graph->energy);
    if (graph->count == 0) {
        return;
    }
    size_t cells = graph->count * (graph->classes + graph->scores) + QUAD_LANES;
    ARCHIVE_ARRAY(archive, "graph.points", graph->points,
                  graph->count * graph->view_start[graph->views]);
    ARCHIVE_ARRAY(archive, "graph.unknown", graph->unknown, graph->count);
    ARCHIVE_ARRAY(archive, "graph.person", graph->person, graph->count);
    ARCHIVE_ARRAY(archive, "graph.solution", graph->solution, cells);
    ARCHIVE_ARRAY(archive, "graph.state", graph->state, cells);
    rows_archive(archive, graph);
}
