/* The alternation, shared by the cold fit and by a newcomer. Each step visits only what an earlier
 * one disturbed: a cold fit starts with every row stale, and a newcomer with a few. */
#ifndef CORE_HYPERGRAPH_SWEEP_H
#define CORE_HYPERGRAPH_SWEEP_H

#include "core/hypergraph/links.h"
#include "core/hypergraph/neighbours.h"
#include "core/hypergraph/system.h"

/* Pull of an unknown value toward the prior. It keeps unlabelled islands definite. */
#define PRIOR_PULL 0.01
/* Weight of |C - W C|^2 beside the smoothness of C. */
#define REBUILD_WEIGHT 0.25
/* Price of moving W from S, in squared units of the scaled scores. */
#define TILT_PRICE 0.25
/* A member leaves its hyperedge only if it would fall short even at a cost lower by this share of
 * beta. Leaving moves its label and so its cost, and it could go out and in for ever. */
#define MEMBER_GRACE 0.1
/* Price of moving alpha from the views' merit. */
#define ALPHA_PRICE 0.5

/* A set of indices in order of arrival. */
struct worklist {
    uint32_t *items;
    bool *listed;
    size_t count;
};

/* The unknown vertices that the F step, or the C step, solves for. It only grows. */
struct region {
    uint32_t unknown; /* the bits of a vertex that it solves for */
    uint32_t *vertices;
    size_t count;
    size_t most;            /* that it may hold */
    uint32_t *equation_of;  /* per vertex: its place, from 1, or 0 */
    struct worklist rows;   /* that hold any of the vertices */
    struct worklist opened; /* rows whose unknown vertices are all in */
};

struct sweeper {
    struct arena lasting; /* the lists and the overlay */
    struct arena arena;   /* what belongs to one newcomer, or to one cold start */
    struct hypergraph *graph;
    const struct hypergraph *stored; /* under the overlay; NULL in a cold fit */
    size_t newcomer;                 /* its vertex, or NO_INDEX in a cold fit */
    double tolerance;
    struct search search;
    struct worklist owned;    /* rows; the links of the others belong to the stored graph */
    struct worklist regraded; /* places at which a degree has changed */
    struct worklist stale;    /* rows in which a cost that matters has changed */
    struct worklist retilt;   /* rows due in the W step */
    struct worklist relaxed;  /* vertices whose solution changed in this sweep */
    struct worklist moved;    /* vertices whose costs are out of date */
    struct worklist repriced; /* their rows */
    struct region labels;
    struct region scores;
    struct system system;
    size_t row_room; /* what the system has room for */
    size_t part_room;
    double change; /* the largest in S, F or C in this sweep */
    bool solved;   /* no solve has met its limit */
    size_t sweeps;
};

static inline void worklist_add(struct worklist *list, size_t index)
{
    if (!list->listed[index]) {
        list->listed[index] = true;
        list->items[list->count] = (uint32_t)index;
        list->count++;
    }
}

static inline void worklist_clear(struct worklist *list)
{
    for (size_t i = 0; i < list->count; i++) {
        list->listed[list->items[i]] = false;
    }
    list->count = 0;
}

/* The vertex that a row belongs to. Nearly every graph has one layer, and division is slow. */
static inline size_t row_vertex(const struct hypergraph *graph, size_t row)
{
    return graph->layers <= 1 ? row : row / graph->layers;
}

static inline size_t row_layer(const struct hypergraph *graph, size_t row)
{
    return row - row_vertex(graph, row) * graph->layers;
}

static inline double row_weight(const struct hypergraph *graph, size_t row)
{
    return graph->settings.is_static ? graph->alpha[row_layer(graph, row)] : 1.0;
}

/* Without the newcomer's own rows. */
static inline struct column column_of(const struct hypergraph *graph, size_t vertex)
{
    if (graph->newcomer_column.rows != NULL && vertex + 1 == graph->count) {
        return graph->newcomer_column;
    }
    const uint32_t *start = graph->column_start + vertex;
    return (struct column){graph->column_rows + start[0], start[1] - start[0]};
}

/* Adds a vertex's own rows and those that link it. A newcomer's are always listed for its own sake,
 * so the stored columns need not mention them. */
static inline void list_rows_of(struct worklist *list, const struct hypergraph *graph,
                                size_t vertex)
{
    for (size_t layer = 0; layer < graph->layers; layer++) {
        worklist_add(list, vertex * graph->layers + layer);
    }
    struct column column = column_of(graph, vertex);
    for (size_t i = 0; i < column.count && list->count < graph->count * graph->layers; i++) {
        worklist_add(list, column.rows[i]);
    }
}

static inline bool region_can_grow(const struct region *region)
{
    return region->count < region->most;
}

/* sweep.c. Start from a zeroed sweeper, and whatever is returned, end with sweeper_free(). */
MUST_USE bool sweeper_init(struct sweeper *sweeper, struct hypergraph *graph, size_t newcomer);
void sweeper_restart(struct sweeper *sweeper);
void sweeper_free(struct sweeper *sweeper);
/* S, H, F, C and W, once. */
void sweep_once(struct sweeper *sweeper);
/* Sweeps until nothing changes by more than `enough`. After `limit` sweeps it freezes S and H,
 * solves the rest and returns false. `after_sweep` may be NULL. */
bool sweep_until_settled(struct sweeper *sweeper, double enough, size_t limit,
                         void (*after_sweep)(struct hypergraph *graph));

/* structure.c */
void step_affinities(struct sweeper *sweeper); /* S, and H from it */
void step_tilts(struct sweeper *sweeper);      /* W */

/* links.c: makes a stale row of those neighbours that can ever be among its k + 1 cheapest. */
MUST_USE bool sweeper_link_row(struct sweeper *sweeper, size_t index,
                               const struct neighbourhood *near);
/* Readies a row whose links are filled in for its first S step. */
void sweeper_start_row(struct sweeper *sweeper, size_t index);
/* A row that may be written to. NULL when memory runs out. */
struct row *sweeper_edit(struct sweeper *sweeper, size_t row);
/* Brings the costs of the moved vertices up to date. */
void sweeper_reprice(struct sweeper *sweeper);

/* propagate.c */
void step_labels(struct sweeper *sweeper); /* F */
void step_scores(struct sweeper *sweeper); /* C */
/* These add to a region: a vertex, the vertices of a row, and those of every row with a vertex. */
void region_admit(struct sweeper *sweeper, size_t vertex);
void region_open_row(struct region *region, const struct hypergraph *graph, size_t index);
void region_surround(struct region *region, const struct hypergraph *graph, size_t vertex);

/* energy.c */
double hypergraph_energy(const struct hypergraph *graph);
/* The alpha step. Writes the best weights for the graph as it stands. */
void step_alpha(double *alpha, const struct hypergraph *graph);

/* storage.c: derives the columns from the rows. */
MUST_USE bool hypergraph_index_columns(struct hypergraph *graph, struct arena *arena);

/* storage.c: derives all that is not stored from the vertices and members of each row. A fit ends
 * with it too, so that a graph is the same to the last bit when it is read back. */
MUST_USE bool hypergraph_complete(struct hypergraph *graph, struct arena *arena);

/* newcomer.c: starts `sweeper` on `overlay`, which becomes `stored` with room for a vertex. */
MUST_USE bool sweeper_open_overlay(struct sweeper *sweeper, struct hypergraph *overlay,
                                   const struct hypergraph *stored, bool hold_stored);
/* Puts that vertex at `point` and links it. The overlay must hold no earlier newcomer. */
MUST_USE bool sweeper_add_newcomer(struct sweeper *sweeper, const double *point);

#endif
