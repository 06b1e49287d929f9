/* The dynamic hypergraph of Zhu et al. 2019, as docs/methods.md gives it.
 *
 * Vertices are visits. Row i of the affinities S spreads a unit weight over the k vertices of least
 * cost e_ij = d_ij + beta |f_i - f_j|^2 + delta |c_i - c_j|^2, where d mixes the views' distances
 * by alpha, f is a label distribution and c holds the scores. The row's hyperedge is i and the
 * vertices of large affinity (H), and the same row of W rebuilds c_i from its neighbours. */
#ifndef CORE_HYPERGRAPH_HYPERGRAPH_H
#define CORE_HYPERGRAPH_HYPERGRAPH_H

#include "core/archive.h"
#include "core/targets.h"

enum {
    MAX_VIEWS = MAX_MODALITIES + 2,
    MAX_NEIGHBOURS = 100,
    MAX_TRACE = 64,
    IDLE_OVERLAYS = 8
};

/* Beyond this beta or delta, the state that a newcomer starts in outweighs its features. */
#define HEAVY_WEIGHT 0.5

struct hypergraph_settings {
    size_t neighbours; /* k */
    double beta;       /* in units of the typical distance to neighbour k + 1 */
    double gamma;      /* weight of the hyperedges, as a ratio to beta; 0 leaves a simple graph */
    double delta;      /* in beta's units, shared between the scores */
    double xi;         /* an affinity above xi / k joins the hyperedge */
    bool is_static;    /* Zhu II.A: a fixed hypergraph per view, mixed by alpha */
    bool hold_alpha;   /* leave alpha at the views' merit */
    bool rough;        /* solve only well enough to compare settings */
};

/* Where the vertices are. A view is a run of coordinates. */
struct embedding {
    size_t views;
    size_t view_start[MAX_VIEWS + 1];
    double merit[MAX_VIEWS]; /* positive, summing to 1; alpha is pulled toward it */
    const double *points;    /* a row per vertex, view_start[views] wide */
};

/* The label and score terms are bounded, so a vertex beyond `reach` can never be a neighbour, and a
 * row keeps the same links through every sweep. */
struct row {
    double *block; /* of its links: see links.h */
    uint16_t count;
    uint16_t room;
    uint16_t fixed;   /* the first links, whose costs never change */
    uint16_t members; /* of the hyperedge, with the row's own vertex */
    double reach;
    double cutoff; /* the (k + 1)-th least cost */
};

/* The rows that link one vertex: a column of S. */
struct column {
    uint32_t *rows;
    size_t count;
};

struct overlay;

/* The dynamic hypergraph has one layer, and the static one a layer per view. Vertex v has row
 * v * layers + layer. */
struct hypergraph {
    struct hypergraph_settings settings;
    size_t count;
    size_t layers;
    size_t classes;
    size_t scores;
    size_t views;
    size_t view_start[MAX_VIEWS + 1];
    double view_scale[MAX_VIEWS]; /* brings a view's mean distance to 1 */
    double merit[MAX_VIEWS];
    double alpha[MAX_VIEWS];
    double label_price; /* beta and delta, in units of d */
    double score_price;
    double prices[MAX_TARGETS]; /* the same for each target, and then zeros */
    double prior[MAX_TARGETS];
    double *points;        /* a row per vertex */
    struct tree *trees;    /* per layer */
    uint32_t *unknown;     /* per vertex: bit s for score s, and UNKNOWN_LABEL */
    size_t unknown_labels; /* how many vertices lack a label, and how many any score */
    size_t unknown_scores;
    uint32_t *person; /* per vertex */
    struct row *rows;
    uint32_t *column_start; /* per vertex and one more: into `column_rows` */
    uint32_t *column_rows;
    struct column newcomer_column; /* in an overlay, that of the last vertex */
    uint32_t *degrees;             /* per row: the layer's hyperedges that hold the row's vertex */
    double *degree_scales;         /* 1 / sqrt(degree) */
    /* These two end in a spare quad, since they are read four numbers at a time. */
    double *solution; /* F and C as solved, a row per vertex */
    double *state;    /* the same with F renormalised and C clamped: what the costs see */
    _Atomic(struct overlay *) *idle; /* slots for overlays that await a newcomer */
    bool converged;
    size_t sweeps;
    double energy[MAX_TRACE]; /* per vertex, after each of the first sweeps */
};

#define UNKNOWN_LABEL (1U << MAX_SCORES)
#define UNKNOWN_SCORES (UNKNOWN_LABEL - 1)

static inline uint32_t unknown_bit(const struct hypergraph *graph, size_t target)
{
    return target < graph->classes ? UNKNOWN_LABEL : 1U << (target - graph->classes);
}

struct inference {
    double state[MAX_TARGETS]; /* laid out as a row of targets */
    size_t sweeps;
    bool converged;
};

/* Alternates over S, H, F, C, W and alpha from a cold start. The graph lives in `arena`, and keeps
 * nothing of its inputs. A tree search for each vertex, then O(N k) a sweep. */
MUST_USE enum status hypergraph_fit(struct hypergraph *out, struct arena *arena,
                                    const struct embedding *embedding,
                                    const struct targets *targets,
                                    const struct hypergraph_settings *settings,
                                    struct error *error);

/* Adds a vertex at `point` to a private overlay and re-optimises the rows that it disturbs, with
 * alpha and the scales held. One tree search, then O(k^2) a sweep if all is labelled.
 * The graph keeps the overlay for the next, so it must stay where it is until hypergraph_free(). */
MUST_USE enum status hypergraph_infer(struct inference *out, const struct hypergraph *graph,
                                      const double *point, struct error *error);

/* Releases the overlays. Call it before the graph's arena is freed. */
void hypergraph_free(struct hypergraph *graph);

/* Infers for each of `points` in turn, but with the stored vertices' unknown values held too. The
 * answers are close, at a labelled cohort's cost: enough to tune and calibrate on. */
MUST_USE enum status hypergraph_rehearse(struct inference *out, const struct hypergraph *graph,
                                         struct matrix points, struct error *error);

/* Adds a new vertex's row of S, once it has settled, to `affinities`, which has a number a
 * vertex. */
MUST_USE enum status hypergraph_affinities(double *affinities, const struct hypergraph *graph,
                                           const double *point, struct error *error);

/* The paper's own transduction: fits afresh, with alpha free, to the stored vertices and a batch of
 * unknown ones, so each answer depends on the others. `person` is equal for the adjacent rows of
 * one person in `points`, and less than their number. */
MUST_USE enum status hypergraph_transduce(struct inference *out, const struct hypergraph *graph,
                                          struct matrix points, const uint32_t *person,
                                          struct error *error);

void hypergraph_settings_archive(struct archive *archive, struct hypergraph_settings *settings);
void hypergraph_archive(struct archive *archive, struct hypergraph *graph);

#endif
