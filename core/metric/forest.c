/* A node tries a run of adjacent columns in a shuffled copy of the features, a random threshold for
 * each. That is a random subset, laid out so that one vector instruction tries many features. */
#include "core/metric/forest.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "core/random.h"

enum {
    LANES = 16,
    FOLDS = 5,           /* a tree leaves out every fifth person */
    TREES_A_SHUFFLE = 5, /* so that each shuffle leaves everyone out once */
    MIN_SPLIT = 4        /* so a leaf has at most three rows, unless nothing parts them */
};

_Static_assert(2 * MAX_LESSON_ROWS + MAX_TREE_ROWS <= UINT16_MAX,
               "a leaf names its rows in 16 bits");

#define TRIED_FEATURES 2.0 /* times the root of their number */

struct grower {
    struct arena scratch;
    const struct lesson *lesson;
    struct forest *forest; /* whose arrays are in `scratch` until it is grown */
    struct random random;
    size_t width;
    size_t tried;
    size_t stride; /* of `shuffled`, whose rows wrap round so that a run may start anywhere */
    size_t *order; /* the feature in each column of `shuffled` */
    float *shuffled;
    size_t *people; /* each one's first row, shuffled */
    size_t person_count;
    uint32_t *rows; /* those of the tree being grown, partitioned by node */
};

struct split {
    float merit;
    float threshold;
    size_t column;
};

/* The rows of one node, and the totals of their `sums`. */
struct twig {
    uint32_t *rows;
    size_t count;
    float totals[1 + MAX_TARGETS];
};

/* Draws a threshold in each of LANES columns, and gives the between-group sum of squares of each.
 */
VECTORISED static void try_columns(float *restrict merits, float *restrict thresholds,
                                   const struct grower *grower, const struct twig *twig,
                                   size_t column)
{
    float low[LANES];
    float high[LANES];
    memcpy(low, grower->shuffled + twig->rows[0] * grower->stride + column, sizeof low);
    memcpy(high, low, sizeof high);
    for (size_t i = 1; i < twig->count; i++) {
        const float *values = grower->shuffled + twig->rows[i] * grower->stride + column;
        for (size_t lane = 0; lane < LANES; lane++) {
            low[lane] = values[lane] < low[lane] ? values[lane] : low[lane];
            high[lane] = values[lane] > high[lane] ? values[lane] : high[lane];
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        thresholds[lane] = low[lane] + thresholds[lane] * (high[lane] - low[lane]);
    }
    float right[1 + MAX_TARGETS][LANES];
    memset(right, 0, (1 + grower->width) * sizeof *right);
    for (size_t i = 0; i < twig->count; i++) {
        const float *values = grower->shuffled + twig->rows[i] * grower->stride + column;
        const float *targets = grower->forest->sums + twig->rows[i] * (1 + grower->width);
        float goes_right[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            goes_right[lane] = values[lane] > thresholds[lane] ? 1.0F : 0.0F;
        }
        for (size_t target = 0; target <= grower->width; target++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                right[target][lane] += goes_right[lane] * targets[target];
            }
        }
    }
    float squares[LANES] = {0};
    for (size_t target = 1; target <= grower->width; target++) {
        float mean = twig->totals[target] / twig->totals[0];
        for (size_t lane = 0; lane < LANES; lane++) {
            float excess = right[target][lane] - mean * right[0][lane];
            squares[lane] += excess * excess;
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        float balance = right[0][lane] * (twig->totals[0] - right[0][lane]);
        float merit = squares[lane] * twig->totals[0] / (balance + 1e-6F);
        merits[lane] = thresholds[lane] < high[lane] ? merit : 0.0F;
    }
}

/* A pure node, or one whose tried columns are all constant, has no merit. */
static struct split find_split(struct grower *grower, const struct twig *twig)
{
    struct split best = {.merit = 1e-6F * twig->totals[0]};
    best.column = NO_INDEX;
    size_t start = random_below(&grower->random, grower->lesson->features.columns);
    for (size_t done = 0; done < grower->tried; done += LANES) {
        float merits[LANES];
        float thresholds[LANES];
        for (size_t lane = 0; lane < LANES; lane += 4) {
            uint64_t bits = random_next(&grower->random);
            for (size_t part = 0; part < 4; part++) {
                thresholds[lane + part] = (float)(uint16_t)(bits >> (16 * part)) * 0x1p-16F;
            }
        }
        try_columns(merits, thresholds, grower, twig, start + done);
        for (size_t lane = 0; lane < smaller_size(LANES, grower->tried - done); lane++) {
            if (merits[lane] > best.merit) {
                best = (struct split){merits[lane], thresholds[lane], start + done + lane};
            }
        }
    }
    return best;
}

static size_t partition(const struct grower *grower, const struct twig *twig, struct split split)
{
    size_t left = 0;
    for (size_t i = 0; i < twig->count; i++) {
        uint32_t row = twig->rows[i];
        twig->rows[i] = twig->rows[left];
        twig->rows[left] = row;
        left += grower->shuffled[row * grower->stride + split.column] <= split.threshold;
    }
    return left;
}

static struct node make_leaf(struct forest *forest, size_t tree, const struct twig *twig)
{
    size_t rows[MIN_SPLIT - 1] = {forest->blank, forest->blank, forest->blank};
    if (twig->count < MIN_SPLIT) {
        for (size_t i = 0; i < twig->count; i++) {
            rows[i] = twig->rows[i];
        }
    } else {
        size_t row = forest->blank + ++forest->large_leaves[tree + 1];
        memcpy(forest->sums + row * (1 + forest->width), twig->totals,
               (1 + forest->width) * sizeof(float));
        rows[0] = row - forest->large_leaves[tree];
    }
    return (struct node){.others = {(uint16_t)rows[1], (uint16_t)rows[2]},
                         .feature = LEAF,
                         .next = (uint16_t)rows[0]};
}

static INLINED void add_leaf(double *out, const struct forest *forest, size_t tree,
                             const struct node *leaf, double share)
{
    size_t stride = 1 + forest->width;
    size_t row = leaf->next + (leaf->next > forest->blank ? forest->large_leaves[tree] : 0);
    const float *first = forest->sums + row * stride;
    const float *second = forest->sums + leaf->others[0] * stride;
    const float *third = forest->sums + leaf->others[1] * stride;
    float weight = first[0] + second[0] + third[0];
    for (size_t i = 1; i < stride; i++) {
        out[i - 1] += (first[i] + second[i] + third[i]) / weight * share;
    }
}

/* Breadth first. Until a node is split, `spans` holds where its rows start and how many they are.
 */
static void grow(struct grower *grower, size_t tree, size_t count)
{
    struct forest *forest = grower->forest;
    struct node *nodes = forest->nodes + forest->first_node[tree];
    uint16_t spans[2 * MAX_TREE_ROWS][2];
    spans[0][0] = 0;
    spans[0][1] = (uint16_t)count;
    size_t node_count = 1;
    forest->large_leaves[tree + 1] = forest->large_leaves[tree];
    for (size_t index = 0; index < node_count; index++) {
        struct twig twig = {.rows = grower->rows + spans[index][0], .count = spans[index][1]};
        for (size_t i = 0; i < twig.count; i++) {
            for (size_t target = 0; target <= grower->width; target++) {
                twig.totals[target] += forest->sums[twig.rows[i] * (1 + grower->width) + target];
            }
        }
        struct split split = {.column = NO_INDEX};
        if (twig.count >= MIN_SPLIT) {
            split = find_split(grower, &twig);
        }
        if (split.column == NO_INDEX) {
            nodes[index] = make_leaf(forest, tree, &twig);
            continue;
        }
        size_t left = partition(grower, &twig, split);
        size_t child = node_count;
        nodes[index] = (struct node){.threshold = split.threshold,
                                     .feature = (uint16_t)grower->order[split.column],
                                     .next = (uint16_t)child};
        spans[child][0] = spans[index][0];
        spans[child][1] = (uint16_t)left;
        spans[child + 1][0] = (uint16_t)(spans[index][0] + left);
        spans[child + 1][1] = (uint16_t)(twig.count - left);
        node_count += 2;
    }
    forest->first_node[tree + 1] = forest->first_node[tree] + (uint32_t)node_count;
}

static void shuffle(struct grower *grower)
{
    struct matrix features = grower->lesson->features;
    random_shuffle(&grower->random, grower->people, grower->person_count);
    random_shuffle(&grower->random, grower->order, features.columns);
    for (size_t column = features.columns; column < grower->stride; column++) {
        grower->order[column] = grower->order[column - features.columns];
    }
    for (size_t row = 0; row < features.rows; row++) {
        for (size_t column = 0; column < grower->stride; column++) {
            grower->shuffled[row * grower->stride + column] =
                (float)matrix_row(features, row)[grower->order[column]];
        }
    }
}

static inline const struct node *descend(const struct node *root, const struct node *node,
                                         const double *features)
{
    return root + node->next + ((float)features[node->feature] > node->threshold);
}

static void grow_and_judge(struct grower *grower, size_t tree, struct matrix held_out)
{
    const struct targets *targets = &grower->lesson->targets;
    size_t count = 0;
    size_t start = tree % FOLDS * grower->person_count / FOLDS;
    size_t left_out = (tree % FOLDS + 1) * grower->person_count / FOLDS - start;
    for (size_t i = left_out; i < grower->person_count && count < MAX_TREE_ROWS; i++) {
        size_t place =
            start + i < grower->person_count ? start + i : start + i - grower->person_count;
        size_t row = grower->people[place];
        for (size_t end = targets_person_end(targets, row); row < end && count < MAX_TREE_ROWS;
             row++) {
            grower->rows[count++] = (uint32_t)row;
        }
    }
    grow(grower, tree, count);
    const struct node *root = grower->forest->nodes + grower->forest->first_node[tree];
    for (size_t i = start; i < start + left_out; i++) {
        size_t end = targets_person_end(targets, grower->people[i]);
        for (size_t row = grower->people[i]; row < end; row++) {
            const struct node *node = root;
            while (node->feature != LEAF) {
                node = descend(root, node, matrix_row(grower->lesson->features, row));
            }
            add_leaf(matrix_row(held_out, row), grower->forest, tree, node, (double)FOLDS / TREES);
        }
    }
}

static bool grower_init(struct grower *grower, struct forest *forest, const struct lesson *lesson)
{
    const struct targets *targets = &lesson->targets;
    size_t features = lesson->features.columns;
    size_t width = targets_width(targets);
    size_t most = smaller_size(targets->count, MAX_TREE_ROWS);
    *grower = (struct grower){.lesson = lesson, .forest = forest, .width = width};
    *forest = (struct forest){.width = width, .blank = targets->count};
    grower->tried = smaller_size(features, (size_t)(TRIED_FEATURES * sqrt((double)features)));
    grower->stride = features + grower->tried + LANES;
    struct arena *scratch = &grower->scratch;
    grower->order = ARENA_NEW(scratch, size_t, grower->stride);
    grower->shuffled = ARENA_NEW(scratch, float, targets->count * grower->stride);
    grower->people = ARENA_NEW(scratch, size_t, targets->count);
    grower->rows = ARENA_NEW(scratch, uint32_t, most);
    forest->nodes = arena_reserve(scratch, 2 * most * TREES, sizeof *forest->nodes);
    forest->sums =
        ARENA_NEW(scratch, float, (1 + width) * (forest->blank + 1 + most / MIN_SPLIT * TREES));
    if (scratch->failed) {
        return false;
    }
    for (size_t feature = 0; feature < features; feature++) {
        grower->order[feature] = feature;
    }
    for (size_t row = 0; row < targets->count; row++) {
        float *weighted = forest->sums + row * (1 + width);
        weighted[0] = (float)targets->weights[row];
        for (size_t target = 0; target < width; target++) {
            weighted[1 + target] = weighted[0] * (float)targets_row(targets, row)[target];
        }
    }
    for (size_t row = 0; row < targets->count; row = targets_person_end(targets, row)) {
        grower->people[grower->person_count++] = row;
    }
    return true;
}

static size_t sum_cells(const struct forest *forest)
{
    return (forest->blank + 1 + forest->large_leaves[TREES]) * (1 + forest->width);
}

bool forest_fit(struct forest *out, struct matrix held_out, struct arena *arena,
                const struct lesson *lesson)
{
    struct grower grower;
    bool succeeded = grower_init(&grower, out, lesson);
    for (size_t tree = 0; tree < TREES && succeeded; tree++) {
        if (tree % TREES_A_SHUFFLE == 0) {
            shuffle(&grower);
        }
        grow_and_judge(&grower, tree, held_out);
    }
    if (succeeded) {
        out->nodes = arena_copy(arena, out->nodes, out->first_node[TREES], sizeof *out->nodes);
        out->sums = arena_copy(arena, out->sums, sum_cells(out), sizeof *out->sums);
    }
    arena_free(&grower.scratch);
    return succeeded && !arena->failed;
}

/* All trees take a step in turn, so that no step waits on the last one's load or branch. */
void forest_apply(double *out, const struct forest *forest, const double *features)
{
    const struct node *places[TREES];
    uint16_t walking[TREES];
    size_t count = 0;
    for (size_t tree = 0; tree < TREES; tree++) {
        places[tree] = forest->nodes + forest->first_node[tree];
        walking[count] = (uint16_t)tree;
        count += places[tree]->feature != LEAF;
    }
    while (count > 0) {
        for (size_t i = 0; i < count; i++) {
            size_t tree = walking[i];
            places[tree] =
                descend(forest->nodes + forest->first_node[tree], places[tree], features);
            __builtin_prefetch(places[tree]);
        }
        size_t remaining = 0;
        for (size_t i = 0; i < count; i++) {
            walking[remaining] = walking[i];
            remaining += places[walking[i]]->feature != LEAF;
        }
        count = remaining;
    }
    memset(out, 0, forest->width * sizeof *out);
    for (size_t tree = 0; tree < TREES; tree++) {
        add_leaf(out, forest, tree, places[tree], 1.0 / TREES);
    }
}

void forest_archive(struct archive *archive, struct forest *forest)
{
    ARCHIVE_VALUE(archive, "forest.width", forest->width);
    ARCHIVE_VALUE(archive, "forest.blank", forest->blank);
    ARCHIVE_VALUE(archive, "forest.first_node", forest->first_node);
    ARCHIVE_VALUE(archive, "forest.large_leaves", forest->large_leaves);
    ARCHIVE_ARRAY(archive, "forest.nodes", forest->nodes, forest->first_node[TREES]);
    ARCHIVE_ARRAY(archive, "forest.sums", forest->sums, sum_cells(forest));
}
