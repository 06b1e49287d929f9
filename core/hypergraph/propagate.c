/* The steps that spread what is known: labels F (Eq. 9) and scores C (Eq. 10).
 *
 * The known values are substituted, which leaves a sparse definite system in the unknown ones. With
 * G the Laplacian of (S + S') / 2 and L that of the hypergraph (Eq. 2):
 *
 *     (G + gamma L + pull I) F = pull prior
 *     (G + rebuild (I - W)'(I - W) + pull I) C = pull mean
 *
 * Each is solved from the last solution, over a region of the unknown vertices. The region grows
 * until nothing at its edge moves, so the work spreads only as far as the change does. */
#include <math.h>
#include <string.h>

#include "core/hypergraph/sweep.h"

/* A vertex that has moved by this many tolerances draws its neighbours into the region. Each of
 * them would follow by only its share of the vertex's springs. */
#define NOTICEABLE_MOVE 10.0

/* What differs between the two systems. Row e adds weight(e) u u' to the matrix. For labels, u is
 * 1 / sqrt(degree) on the hyperedge; for scores, it is the row of I - W. */
struct problem {
    struct region *region;
    size_t first; /* of the targets being solved, a lane each */
    size_t end;   /* of all its targets */
    bool is_labels;
    double smoothness; /* weight of G */
    double identity;   /* weight of I, apart from the pull */
    double strength;
};

static void enter(struct region *region, const struct hypergraph *graph, size_t vertex)
{
    region->vertices[region->count++] = (uint32_t)vertex;
    region->equation_of[vertex] = (uint32_t)region->count;
    list_rows_of(&region->rows, graph, vertex);
}

/* One test that is seldom true, where two would each be a coin toss. */
static inline void admit(struct region *region, const struct hypergraph *graph, size_t vertex)
{
    uint32_t outside = region->equation_of[vertex] == 0 ? region->unknown : 0;
    if ((graph->unknown[vertex] & outside) != 0) {
        enter(region, graph, vertex);
    }
}

void region_admit(struct sweeper *sweeper, size_t vertex)
{
    admit(&sweeper->labels, sweeper->graph, vertex);
    admit(&sweeper->scores, sweeper->graph, vertex);
}

void region_open_row(struct region *region, const struct hypergraph *graph, size_t index)
{
    if (!region_can_grow(region) || region->opened.listed[index]) {
        return;
    }
    worklist_add(&region->opened, index);
    const struct row *row = &graph->rows[index];
    admit(region, graph, row_vertex(graph, index));
    const uint32_t *vertices = links_of(row).vertex;
    for (size_t slot = row->fixed; slot < row->count; slot++) {
        admit(region, graph, vertices[slot]);
    }
}

void region_surround(struct region *region, const struct hypergraph *graph, size_t vertex)
{
    for (size_t layer = 0; layer < graph->layers; layer++) {
        region_open_row(region, graph, vertex * graph->layers + layer);
    }
    struct column column = column_of(graph, vertex);
    for (size_t i = 0; i < column.count; i++) {
        region_open_row(region, graph, column.rows[i]);
    }
}

/* Sizes the system for the region. The room is kept for the next solve. */
static bool make_room(struct sweeper *sweeper, const struct region *region)
{
    struct system *system = &sweeper->system;
    size_t needed = 1;
    for (size_t i = 0; i < region->rows.count; i++) {
        const struct row *row = &sweeper->graph->rows[region->rows.items[i]];
        needed += row->count - row->fixed;
    }
    size_t rows = region->rows.count + 1;
    if (needed > sweeper->part_room) {
        sweeper->part_room = needed + needed / 2;
        system->parts = arena_reserve(&sweeper->arena, sweeper->part_room, sizeof *system->parts);
    }
    if (rows > sweeper->row_room) {
        sweeper->row_room = rows + rows / 2;
        system->terms = arena_reserve(&sweeper->arena, sweeper->row_room, sizeof *system->terms);
        system->equations =
            arena_reserve(&sweeper->arena, sweeper->row_room, sizeof *system->equations);
    }
    system->count = region->count + 1;
    system->term_count = 0;
    system->part_count = 0;
    return !sweeper->arena.failed;
}

/* The multiples of the identity. */
static void start_equations(struct system *system, const struct hypergraph *graph,
                            const struct problem *problem)
{
    size_t width = graph->classes + graph->scores;
    system->equations[0] = (struct equation){0};
    for (size_t i = 1; i < system->count; i++) {
        size_t vertex = problem->region->vertices[i - 1];
        struct equation *equation = &system->equations[i];
        double base = problem->identity + PRIOR_PULL;
        *equation = (struct equation){.diagonal = base, .base = base};
        for (size_t lane = 0; lane < QUAD_LANES && problem->first + lane < problem->end; lane++) {
            size_t target = problem->first + lane;
            equation->movable[lane] = (graph->unknown[vertex] & unknown_bit(graph, target)) != 0;
            equation->residual[lane] =
                PRIOR_PULL * graph->prior[target] - base * graph->solution[vertex * width + target];
        }
    }
}

/* Adds `factors` times the values of four linked vertices. */
static INLINED void weigh_four(quad *sum, const double *factors, const uint32_t *four,
                               const struct hypergraph *graph, const struct problem *problem)
{
    const double *values = graph->solution + problem->first;
    size_t width = graph->classes + graph->scores;
    *sum += (factors[0] * QUAD_AT(values + four[0] * width) +
             factors[1] * QUAD_AT(values + four[1] * width)) +
            (factors[2] * QUAD_AT(values + four[2] * width) +
             factors[3] * QUAD_AT(values + four[3] * width));
}

/* Writes the entries of u at a row's links, adds the linked values to `sum` by those weights, and
 * returns the rest of the row's term. */
static INLINED struct term describe_term(double *restrict entries, quad *restrict sum,
                                         const struct hypergraph *graph,
                                         const struct problem *problem, size_t index)
{
    const struct row *row = &graph->rows[index];
    const struct links links = links_of(row);
    size_t room = row->room;
    struct term term = {.equation = problem->region->equation_of[row_vertex(graph, index)],
                        .entry = 1.0,
                        .weight = problem->strength * row_weight(graph, index)};
    if (!problem->is_labels) {
        for (size_t slot = 0; slot < room; slot += QUAD_LANES) {
            *(quad *)(entries + slot) =
                -(QUAD_AT(links.affinity + slot) + QUAD_AT(links.tilt + slot));
            weigh_four(sum, entries + slot, links.vertex + slot, graph, problem);
        }
        return term;
    }
    const double *scales = graph->degree_scales + row_layer(graph, index);
    size_t layers = graph->layers;
    for (size_t slot = 0; slot < room; slot += QUAD_LANES) {
        const uint32_t *four = links.vertex + slot;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < QUAD_LANES; lane++) {
            entries[slot + lane] = links.member[slot + lane] * scales[four[lane] * layers];
        }
        weigh_four(sum, entries + slot, four, graph, problem);
    }
    term.entry = graph->degree_scales[index];
    term.weight /= -(double)row->members;
    return term;
}

/* Adds one row's springs and rank-one term to the equations of its unknown vertices. */
static INLINED void add_row(struct system *system, const struct hypergraph *graph,
                            const struct problem *problem, size_t index)
{
    const struct row row = graph->rows[index];
    const struct links links = links_of(&row);
    const uint32_t *equation_of = problem->region->equation_of;
    const double *values = graph->solution + problem->first;
    size_t width = graph->classes + graph->scores;
    double half = 0.5 * problem->smoothness * row_weight(graph, index);
    double entries[MAX_LINKS + QUAD_LANES];
    quad sum = {0};
    struct term term = describe_term(entries, &sum, graph, problem, index);
    quad own = QUAD_AT(values + row_vertex(graph, index) * width);
    sum = term.weight * (sum + term.entry * own);
    uint16_t unknown[MAX_LINKS + 2];
    for (uint16_t slot = row.fixed; slot < row.count; slot++) {
        unknown[term.parts] = slot;
        term.parts += (equation_of[links.vertex[slot]] != 0) &
                      (links.affinity[slot] + fabs(entries[slot]) > 0.0);
    }
    for (size_t i = 0; i < term.parts; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each is set, then counted */
        size_t slot = unknown[i];
        struct part part = {equation_of[links.vertex[slot]], entries[slot],
                            half * links.affinity[slot]};
        struct equation *equation = &system->equations[part.equation];
        quad other = QUAD_AT(values + links.vertex[slot] * width);
        equation->residual += part.spring * (own - other) - part.entry * sum;
        equation->diagonal += part.spring + term.weight * part.entry * part.entry;
        equation->base += part.spring;
        system->parts[system->part_count + i] = part;
    }
    system->terms[system->term_count++] = term;
    system->part_count += term.parts;
    if (term.equation != 0) {
        quad mean = {0};
        for (size_t slot = 0; slot < row.room; slot += QUAD_LANES) {
            weigh_four(&mean, links.affinity + slot, links.vertex + slot, graph, problem);
        }
        double springs = row.count > 0 ? half : 0.0; /* a row of S sums to 1 */
        struct equation *equation = &system->equations[term.equation];
        equation->residual += springs * (mean - own) - term.entry * sum;
        equation->diagonal += springs + term.weight * term.entry * term.entry;
        equation->base += springs;
    }
}

VECTORISED static void add_rows(struct system *system, const struct hypergraph *graph,
                                const struct problem *problem)
{
    for (size_t i = 0; i < problem->region->rows.count; i++) {
        add_row(system, graph, problem, problem->region->rows.items[i]);
    }
}

/* Moves the region's vertices to the system's answer, and grows it around those that have gone
 * far from where the stored graph has them. */
static void take_steps(struct sweeper *sweeper, const struct problem *problem)
{
    struct hypergraph *graph = sweeper->graph;
    struct region *region = problem->region;
    size_t width = graph->classes + graph->scores;
    for (size_t i = 1; i < sweeper->system.count; i++) {
        size_t vertex = region->vertices[i - 1];
        bool has_edge = region_can_grow(region) && vertex != sweeper->newcomer;
        double move = 0.0;
        for (size_t lane = 0; lane < QUAD_LANES && problem->first + lane < problem->end; lane++) {
            size_t cell = vertex * width + problem->first + lane;
            graph->solution[cell] += sweeper->system.equations[i].step[lane];
            if (has_edge) {
                move = larger(move, fabs(graph->solution[cell] - sweeper->stored->solution[cell]));
            }
        }
        if (move > NOTICEABLE_MOVE * sweeper->tolerance) {
            region_surround(region, graph, vertex);
        }
        worklist_add(&sweeper->relaxed, vertex);
    }
}

static void solve(struct sweeper *sweeper, struct problem *problem)
{
    const struct region *region = problem->region;
    size_t start = problem->first;
    for (size_t solved = 0; solved < region->count;) {
        solved = region->count;
        for (problem->first = start; problem->first < problem->end; problem->first += QUAD_LANES) {
            if (!make_room(sweeper, region)) {
                return;
            }
            start_equations(&sweeper->system, sweeper->graph, problem);
            add_rows(&sweeper->system, sweeper->graph, problem);
            sweeper->solved &= system_solve(&sweeper->system, sweeper->tolerance);
            take_steps(sweeper, problem);
        }
    }
}

void step_labels(struct sweeper *sweeper)
{
    const struct hypergraph *graph = sweeper->graph;
    double gamma = graph->settings.is_static ? 1.0 : graph->settings.gamma;
    struct problem problem = {.region = &sweeper->labels,
                              .end = graph->classes,
                              .is_labels = true,
                              .smoothness = graph->settings.is_static ? 0.0 : 1.0,
                              .identity = gamma,
                              .strength = gamma};
    solve(sweeper, &problem);
}

void step_scores(struct sweeper *sweeper)
{
    const struct hypergraph *graph = sweeper->graph;
    struct problem problem = {.region = &sweeper->scores,
                              .first = graph->classes,
                              .end = graph->classes + graph->scores,
                              .smoothness = 1.0,
                              .strength = graph->settings.is_static ? 0.0 : REBUILD_WEIGHT};
    solve(sweeper, &problem);
}
