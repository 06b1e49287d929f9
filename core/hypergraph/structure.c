/* The steps that shape the graph: affinities S, hyperedges H and regression weights W. */
#include <math.h>

#include "core/hypergraph/sweep.h"

/* How a row's costs lie about a trial value. */
struct standing {
    size_t less;
    size_t through; /* the less and the equal */
    double gaps;    /* by which the less fall short, in all */
};

static INLINED struct standing compare_costs(const struct row *row, double trial)
{
    const double *costs = links_of(row).cost;
    quad_flags less = {0};
    quad_flags more = {0};
    quad gaps = {0};
    for (size_t slot = 0; slot < row->room; slot += QUAD_LANES) {
        quad cost = QUAD_AT(costs + slot);
        less -= cost < trial;
        more -= cost > trial;
        gaps += QUAD_WHERE(cost < trial, trial - cost);
    }
    return (struct standing){(size_t)QUAD_SUM(less), row->room - (size_t)QUAD_SUM(more),
                             QUAD_SUM(gaps)};
}

/* The nearest cost above `trial` if `direction` is 1, and below it if that is -1. */
static INLINED double next_cost(const struct row *row, double trial, double direction)
{
    const double *costs = links_of(row).cost;
    quad nearest = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t slot = 0; slot < row->room; slot += QUAD_LANES) {
        quad cost = direction * QUAD_AT(costs + slot);
        nearest = QUAD_PICK((cost > direction * trial) & (cost < nearest), cost, nearest);
    }
    return direction * QUAD_FOLD(smaller, nearest);
}

/* Moves the cutoff to the (k + 1)-th least cost, or the greatest in a shorter row. That is seldom
 * more than a place away, so the search steps there. */
static INLINED struct standing move_cutoff(struct row *row, size_t neighbours)
{
    size_t rank = smaller_size(neighbours, row->count - 1);
    for (;;) {
        struct standing standing = compare_costs(row, row->cutoff);
        if (standing.less <= rank && rank < standing.through) {
            return standing;
        }
        row->cutoff = next_cost(row, row->cutoff, standing.less > rank ? -1.0 : 1.0);
    }
}

/* A vertex's degree scales its part in every hyperedge that holds it. */
static INLINED void flip_member(struct sweeper *sweeper, size_t index, size_t slot)
{
    struct hypergraph *graph = sweeper->graph;
    struct links links = links_of(&graph->rows[index]);
    size_t place = links.vertex[slot] * graph->layers + row_layer(graph, index);
    links.member[slot] = 1.0 - links.member[slot];
    if (links.member[slot] > 0.0) {
        graph->rows[index].members++;
        graph->degrees[place]++;
    } else {
        graph->rows[index].members--;
        graph->degrees[place]--;
    }
    graph->degree_scales[place] = 1.0 / sqrt((double)graph->degrees[place]);
    worklist_add(&sweeper->regraded, place);
    if (region_can_grow(&sweeper->labels)) {
        region_surround(&sweeper->labels, graph, links.vertex[slot]);
    }
}

/* Flips the `count` links that are marked, from the end, where a newcomer is. */
static INLINED void flip_members(struct sweeper *sweeper, size_t index, const long *marks,
                                 size_t count)
{
    for (size_t slot = sweeper->graph->rows[index].count; count > 0;) {
        if (marks[--slot] != 0) {
            flip_member(sweeper, index, slot);
            count--;
        }
    }
}

/* Eq. 8 with the weight on |s_i|^2 chosen so that k neighbours survive (Nie et al. 2014): s_ij is
 * proportional to cutoff - e_ij. If the k + 1 least costs are equal, all at that cost share alike.
 * H follows in the same pass. Returns the largest change. */
static INLINED double update_row(struct sweeper *sweeper, size_t index)
{
    const struct hypergraph *graph = sweeper->graph;
    struct row *row = &graph->rows[index];
    const struct links links = links_of(row);
    size_t room = row->room;
    struct standing standing = move_cutoff(row, graph->settings.neighbours);
    double cutoff = row->cutoff;
    double scale = standing.less > 0 ? 1.0 / standing.gaps : 0.0;
    double tied_share = standing.less > 0 ? 0.0 : 1.0 / (double)standing.through;
    double threshold = graph->settings.xi / (double)graph->settings.neighbours;
    double grace = smaller(MEMBER_GRACE * graph->label_price * scale, threshold);
    quad change = {0};
    quad_flags flips = {0};
    _Alignas(sizeof(quad)) long marks[MAX_LINKS + QUAD_LANES];
    for (size_t slot = 0; slot < room; slot += QUAD_LANES) {
        quad gap = cutoff - QUAD_AT(links.cost + slot);
        quad affinity = QUAD_WHERE(gap >= 0.0, gap * scale + tied_share);
        quad step = affinity - QUAD_AT(links.affinity + slot);
        quad member = QUAD_AT(links.member + slot);
        quad_flags misplaced = (affinity > threshold - grace * member) ^ (member > 0.0);
        change = QUAD_PICK(step * step > change, step * step, change);
        flips -= misplaced;
        *(quad *)(links.affinity + slot) = affinity;
        *(quad_flags *)(marks + slot) = misplaced;
    }
    flip_members(sweeper, index, marks, (size_t)QUAD_SUM(flips));
    return sqrt(QUAD_FOLD(larger, change));
}

VECTORISED void step_affinities(struct sweeper *sweeper)
{
    for (size_t i = 0; i < sweeper->stale.count; i++) {
        size_t index = sweeper->stale.items[i];
        double change = update_row(sweeper, index); /* repricing made every stale row our own */
        sweeper->change = larger(sweeper->change, change);
        if (change > sweeper->tolerance) {
            region_open_row(&sweeper->labels, sweeper->graph, index);
            region_open_row(&sweeper->scores, sweeper->graph, index);
        }
        worklist_add(&sweeper->retilt, index);
    }
    worklist_clear(&sweeper->stale);
}

/* The mean of the neighbours' scores under a row of S, and the upper triangle of their covariance.
 * `gathered` receives the scores, a quad of each for every quad of links. */
static INLINED void take_moments(double *mean, double *covariance, quad *gathered,
                                 const struct hypergraph *graph, size_t index, size_t scores)
{
    const struct links links = links_of(&graph->rows[index]);
    const double *values = graph->state + graph->classes;
    size_t width = graph->classes + scores;
    size_t quads = graph->rows[index].room / QUAD_LANES;
    for (size_t i = 0; i < quads; i++) {
        const uint32_t *four = links.vertex + i * QUAD_LANES;
        for (size_t score = 0; score < scores; score++) {
            gathered[i * scores + score] =
                (quad){values[four[0] * width + score], values[four[1] * width + score],
                       values[four[2] * width + score], values[four[3] * width + score]};
        }
    }
#pragma GCC unroll 2
    for (size_t second = 0; second < scores; second++) {
#pragma GCC unroll 2
        for (size_t first = 0; first <= second; first++) {
            quad sum = {0};
            quad moment = {0};
            for (size_t i = 0; i < quads; i++) {
                quad share =
                    QUAD_AT(links.affinity + i * QUAD_LANES) * gathered[i * scores + second];
                sum += share;
                moment += share * gathered[i * scores + first];
            }
            mean[second] = QUAD_SUM(sum);
            covariance[first * scores + second] = QUAD_SUM(moment) - mean[first] * mean[second];
        }
    }
}

/* Eq. 12, kept from the identity: minimise |c_i - sum_j w_ij c_j|^2 + price sum_j (w_ij - s_ij)^2 /
 * s_ij over rows that sum to 1. With m and V the mean and covariance of the neighbours' scores
 * under s_i, the answer is w_ij = s_ij (1 + (c_j - m)' (V + price I)^-1 (c_i - m)). */
static INLINED void update_tilts(const struct hypergraph *graph, size_t index, size_t scores)
{
    _Alignas(sizeof(quad)) quad gathered[(MAX_LINKS / QUAD_LANES + 1) * MAX_SCORES];
    double mean[MAX_SCORES];
    double direction[MAX_SCORES];
    double covariance[MAX_SCORES * MAX_SCORES];
    take_moments(mean, covariance, gathered, graph, index, scores);
    const double *own = graph->state + index * (graph->classes + scores) + graph->classes;
    for (size_t score = 0; score < scores; score++) {
        covariance[score * scores + score] += TILT_PRICE;
        direction[score] = own[score] - mean[score];
    }
    solve_definite(covariance, direction, scores);
    const struct links links = links_of(&graph->rows[index]);
    size_t quads = graph->rows[index].room / QUAD_LANES;
    for (size_t i = 0; i < quads; i++) {
        quad lean = {0};
        for (size_t score = 0; score < scores; score++) {
            lean += (gathered[i * scores + score] - mean[score]) * direction[score];
        }
        *(quad *)(links.tilt + i * QUAD_LANES) = QUAD_AT(links.affinity + i * QUAD_LANES) * lean;
    }
}

VECTORISED __attribute__((flatten)) void step_tilts(struct sweeper *sweeper)
{
    const struct hypergraph *graph = sweeper->graph;
    bool has_tilts = graph->scores > 0 && !graph->settings.is_static;
    for (size_t i = 0; has_tilts && i < sweeper->retilt.count; i++) {
        /* MMSE and ADAS-Cog are the usual scores, and a constant lets their loops unroll. */
        if (graph->scores == 2) {
            update_tilts(graph, sweeper->retilt.items[i], 2);
        } else {
            update_tilts(graph, sweeper->retilt.items[i], graph->scores);
        }
    }
    worklist_clear(&sweeper->retilt);
}
