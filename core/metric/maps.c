#include "core/metric/maps.h"

#include <math.h>
#include <string.h>

#include "core/metric/ridge.h"
#include "core/numeric.h"

/* The exponent of each RBF kernel at the mean distance between two visits. */
#define MODAL_NARROWNESS 0.7
#define LOCAL_NARROWNESS 4.0

struct workshop {
    struct map_set *set;
    struct matrix held_out;
    struct arena *arena;
    const struct lesson *lesson;
    double *balance; /* per feature: 1 / sqrt(its modality's size), lest a wide one rule */
    double *weights; /* per feature, of the map being fitted */
};

static void record(const struct workshop *workshop, size_t map, struct matrix answers)
{
    for (size_t row = 0; row < answers.rows; row++) {
        memcpy(matrix_row(workshop->held_out, row) + map * answers.columns,
               matrix_row(answers, row), answers.columns * sizeof(double));
    }
}

/* Stages and scores mostly follow one severity, so each can lend to the others (reduced-rank
 * regression, softened). With G the Gram matrix of the answers, they are multiplied by
 * G tr(G) / tr(G G): weak directions fade, and equally strong ones stay as they are. */
static void pool_targets(struct ridge *ridge, struct arena *scratch)
{
    struct matrix gram =
        matrix_product(scratch, ridge->held_out, TRANSPOSED, ridge->held_out, PLAIN);
    if (scratch->failed) {
        return;
    }
    size_t cells = gram.rows * gram.columns;
    double trace = 0.0;
    for (size_t target = 0; target < gram.rows; target++) {
        trace += matrix_row(gram, target)[target];
    }
    double scale = trace / (dot(gram.values, gram.values, cells) + 1e-100);
    for (size_t cell = 0; cell < cells; cell++) {
        gram.values[cell] *= scale;
    }
    ridge->held_out = matrix_product(scratch, ridge->held_out, PLAIN, gram, PLAIN);
    ridge->coefficients = matrix_product(scratch, gram, PLAIN, ridge->coefficients, PLAIN);
}

/* Ridge regression on features `from` to `to`, with the kernel sum_f weight_f x_f y_f. */
static enum status fit_linear(const struct workshop *workshop, struct matrix coefficients,
                              size_t map, size_t from, size_t to, struct error *error)
{
    struct arena scratch = {0};
    struct matrix features = workshop->lesson->features;
    struct matrix design = matrix_new(&scratch, features.rows, to - from);
    for (size_t row = 0; row < features.rows && !scratch.failed; row++) {
        for (size_t feature = from; feature < to; feature++) {
            matrix_row(design, row)[feature - from] =
                sqrt(workshop->weights[feature]) * matrix_row(features, row)[feature];
        }
    }
    struct ridge ridge;
    enum status status = scratch.failed
                             ? fail_memory(error)
                             : ridge_fit(&ridge, &scratch, workshop->lesson, design, error);
    if (status == STATUS_OK && map == MAP_RELEVANT) {
        pool_targets(&ridge, &scratch);
        status = scratch.failed ? fail_memory(error) : STATUS_OK;
    }
    if (status == STATUS_OK) {
        record(workshop, map, ridge.held_out);
        for (size_t target = 0; target < coefficients.rows; target++) {
            for (size_t feature = from; feature < to; feature++) {
                matrix_row(coefficients, target)[feature] =
                    sqrt(workshop->weights[feature]) *
                    matrix_row(ridge.coefficients, target)[feature - from];
            }
        }
    }
    arena_free(&scratch);
    return status;
}

/* Multiplies each weight by the length of the feature's covariances with the standardised targets.
 */
static void weigh_by_relevance(const struct workshop *workshop)
{
    const struct targets *targets = &workshop->lesson->targets;
    struct matrix features = workshop->lesson->features;
    double squares[MAX_TARGETS] = {0};
    for (size_t row = 0; row < features.rows; row++) {
        for (size_t target = 0; target < targets_width(targets); target++) {
            squares[target] += targets->weights[row] * pow(targets_row(targets, row)[target], 2.0);
        }
    }
    for (size_t feature = 0; feature < features.columns; feature++) {
        double products[MAX_TARGETS] = {0};
        for (size_t row = 0; row < features.rows; row++) {
            double value = targets->weights[row] * matrix_row(features, row)[feature];
            for (size_t target = 0; target < targets_width(targets); target++) {
                products[target] += value * targets_row(targets, row)[target];
            }
        }
        double relevance = 1e-9;
        for (size_t target = 0; target < targets_width(targets); target++) {
            relevance += products[target] * products[target] / (squares[target] + 1e-9);
        }
        workshop->weights[feature] *= sqrt(relevance);
    }
}

/* Sets each weight to the length of the linear map's coefficients on the balanced feature. */
static void weigh_by_coefficients(const struct workshop *workshop)
{
    struct matrix linear = workshop->set->linear;
    for (size_t feature = 0; feature < linear.columns; feature++) {
        double squares = 1e-24;
        for (size_t target = 0; target < linear.rows; target++) {
            squares += pow(matrix_row(linear, target)[feature], 2.0);
        }
        workshop->weights[feature] = sqrt(squares * workshop->balance[feature]);
    }
}

/* A block's share of the kernel is its share of the weights. The mean distance between two visits
 * is twice the weighted sum of the variances. */
static void shape_kernel(struct radial *radial, const struct workshop *workshop, double narrowness)
{
    const struct lesson *lesson = workshop->lesson;
    for (size_t block = 0; block < radial->blocks; block++) {
        size_t from = radial->block_start[block];
        size_t to = radial->block_start[block + 1];
        double distance = 0.0;
        for (size_t row = 0; row < lesson->features.rows; row++) {
            const double *values = matrix_row(lesson->features, row);
            double share = 2.0 * lesson->targets.weights[row] / lesson->people;
            for (size_t feature = from; feature < to; feature++) {
                distance += share * workshop->weights[feature] * values[feature] * values[feature];
            }
        }
        for (size_t feature = from; feature < to; feature++) {
            radial->block_share[block] += workshop->weights[feature];
            radial->weights[feature] =
                distance > 1e-20 ? (float)(narrowness * workshop->weights[feature] / distance)
                                 : 0.0F;
        }
    }
    normalise(radial->block_share, radial->blocks);
}

static enum status fit_radial(const struct workshop *workshop, enum map map, struct error *error)
{
    const struct lesson *lesson = workshop->lesson;
    struct radial *radial = &workshop->set->radials[map - MAP_MODAL];
    radial->blocks = map == MAP_MODAL ? lesson->modalities : 1;
    memcpy(radial->block_start, lesson->modality_start, radial->blocks * sizeof(size_t));
    radial->block_start[radial->blocks] = lesson->features.columns;
    radial->weights = ARENA_NEW(workshop->arena, float, lesson->features.columns);
    if (radial->weights == NULL) {
        return fail_memory(error);
    }
    shape_kernel(radial, workshop, map == MAP_MODAL ? MODAL_NARROWNESS : LOCAL_NARROWNESS);
    struct arena scratch = {0};
    struct matrix answers;
    enum status status = radial_fit(radial, &answers, workshop->arena, &scratch,
                                    &workshop->set->landmarks, lesson, error);
    if (status == STATUS_OK) {
        record(workshop, map, answers);
    }
    arena_free(&scratch);
    return status;
}

static enum status fit_smooth_maps(const struct workshop *workshop, struct error *error)
{
    const struct map_set *set = workshop->set;
    const size_t *start = workshop->lesson->modality_start;
    size_t modalities = workshop->lesson->modalities;
    for (size_t modality = 0; modality < modalities; modality++) {
        for (size_t feature = start[modality]; feature < start[modality + 1]; feature++) {
            workshop->balance[feature] =
                1.0 / sqrt((double)(start[modality + 1] - start[modality]));
            workshop->weights[feature] = workshop->balance[feature];
        }
    }
    enum status status = fit_linear(workshop, set->linear, MAP_LINEAR, 0, start[modalities], error);
    for (size_t modality = 0; modality < modalities && status == STATUS_OK; modality++) {
        status = fit_linear(workshop, set->separate, MAP_COUNT + modality, start[modality],
                            start[modality + 1], error);
    }
    if (status == STATUS_OK) {
        status = fit_radial(workshop, MAP_LOCAL, error);
    }
    if (status == STATUS_OK) {
        weigh_by_coefficients(workshop);
        status = fit_radial(workshop, MAP_MODAL, error);
    }
    if (status == STATUS_OK) {
        weigh_by_relevance(workshop);
        status = fit_linear(workshop, set->relevant, MAP_RELEVANT, 0, start[modalities], error);
    }
    return status;
}

enum status maps_fit(struct map_set *set, struct matrix held_out, struct arena *arena,
                     const struct lesson *lesson, struct error *error)
{
    size_t features = lesson->features.columns;
    struct arena scratch = {0};
    struct workshop workshop = {.set = set, .held_out = held_out, .arena = arena, .lesson = lesson};
    workshop.balance = ARENA_NEW(&scratch, double, features);
    workshop.weights = ARENA_NEW(&scratch, double, features);
    struct matrix answers = matrix_new(&scratch, held_out.rows, set->width);
    set->linear = matrix_new(arena, set->width, features);
    set->relevant = matrix_new(arena, set->width, features);
    set->separate = matrix_new(arena, set->width, features);
    enum status status = STATUS_OK;
    if (scratch.failed || arena->failed || !landmarks_choose(&set->landmarks, arena, lesson) ||
        !forest_fit(&set->forest, answers, arena, lesson)) {
        status = fail_memory(error);
    } else {
        record(&workshop, MAP_FOREST, answers);
        status = fit_smooth_maps(&workshop, error);
    }
    arena_free(&scratch);
    return status;
}

static void apply_linear(double *out, struct matrix coefficients, const double *features,
                         size_t from, size_t to)
{
    for (size_t target = 0; target < coefficients.rows; target++) {
        out[target] = dot(matrix_row(coefficients, target) + from, features + from, to - from);
    }
}

void maps_apply(double *out, const struct map_set *set, const struct metric *metric,
                const double *features)
{
    const size_t *start = metric->modality_start;
    size_t width = set->width;
    apply_linear(out + MAP_LINEAR * width, set->linear, features, 0, set->linear.columns);
    apply_linear(out + MAP_RELEVANT * width, set->relevant, features, 0, set->linear.columns);
    radials_apply(out + MAP_MODAL * width, set->radials, &set->landmarks, features);
    forest_apply(out + MAP_FOREST * width, &set->forest, features);
    for (size_t modality = 0; modality < metric->modalities; modality++) {
        apply_linear(out + (MAP_COUNT + modality) * width, set->separate, features, start[modality],
                     start[modality + 1]);
    }
}
