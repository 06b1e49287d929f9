#include "core/metric/radial.h"

#include <math.h>
#include <string.h>

#include "core/metric/ridge.h"
#include "core/numeric.h"

enum {
    TILE = 64,
    LANES = 8
};

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

/* Added to the landmarks' kernel, whose diagonal is 1. It covers single precision and twins. */
#define JITTER 1e-3

/* With the blanks that fill the last tile. */
static size_t tiled_count(const struct landmarks *landmarks)
{
    return (landmarks->count + TILE - 1) / TILE * TILE;
}

static float *cell_of(const struct landmarks *landmarks, size_t index, size_t feature)
{
    return landmarks->tiles + (index / TILE * landmarks->features + feature) * TILE + index % TILE;
}

static size_t landmark_row(const struct landmarks *landmarks, size_t index, size_t rows)
{
    return index * rows / landmarks->count;
}

bool landmarks_choose(struct landmarks *out, struct arena *arena, const struct lesson *lesson)
{
    struct matrix rows = lesson->features;
    *out = (struct landmarks){smaller_size(rows.rows, MAX_LANDMARKS), rows.columns, NULL};
    out->tiles = ARENA_NEW(arena, float, tiled_count(out) * out->features);
    for (size_t index = 0; index < out->count && out->tiles != NULL; index++) {
        const double *row = matrix_row(rows, landmark_row(out, index, rows.rows));
        for (size_t feature = 0; feature < rows.columns; feature++) {
            *cell_of(out, index, feature) = (float)row[feature];
        }
    }
    return out->tiles != NULL;
}

/* exp(-distance), from the 256th power of a short series. Its absolute error is under 1e-12, and
 * unlike expf() it is done for several landmarks at once. An overflow gives 0. */
static INLINED double decay(float distance)
{
    double step = distance / 256.0;
    double power =
        1.0 +
        step * (1.0 + step * (1.0 / 2 + step * (1.0 / 6 + step * (1.0 / 24 + step * (1.0 / 120)))));
#pragma GCC unroll 8
    for (size_t squaring = 0; squaring < 8; squaring++) {
        power *= power;
    }
    return 1.0 / power;
}

/* Adds one block's kernel between a row x and the tile of landmarks y that starts at `first`. The
 * distance is |x|^2 + |y|^2 - 2 x'y, which takes half the work of |x - y|^2. */
VECTORISED static void add_block(double *restrict kernel, const struct radial *radial,
                                 const struct landmarks *landmarks, const double *features,
                                 size_t block, size_t first)
{
    const float *tile = landmarks->tiles + first * landmarks->features;
    lanes products[TILE / LANES] = {0};
    float own = 0.0F;
    for (size_t feature = radial->block_start[block]; feature < radial->block_start[block + 1];
         feature++) {
        float value = (float)features[feature];
        float weighted = radial->weights[feature] * value;
        own += weighted * value;
#pragma GCC unroll 8
        for (size_t part = 0; part < TILE / LANES; part++) {
            products[part] += weighted * *(const lanes *)(tile + feature * TILE + part * LANES);
        }
    }
    float product[TILE];
    memcpy(product, products, sizeof product);
    const float *squares = radial->squares + block * tiled_count(landmarks) + first;
    double share = radial->block_share[block];
    for (size_t lane = 0; lane < TILE; lane++) {
        kernel[lane] += share * decay(own + squares[lane] - 2.0F * product[lane]);
    }
}

/* The kernel between one row and the tile of landmarks that starts at `first`. */
static void evaluate_tile(double *kernel, const struct radial *radial,
                          const struct landmarks *landmarks, const double *features, size_t first)
{
    double sums[TILE] = {0};
    for (size_t block = 0; block < radial->blocks; block++) {
        add_block(sums, radial, landmarks, features, block, first);
    }
    memcpy(kernel + first, sums, smaller_size(TILE, landmarks->count - first) * sizeof *sums);
}

static void square_landmarks(const struct radial *radial, const struct landmarks *landmarks)
{
    for (size_t index = 0; index < landmarks->count; index++) {
        for (size_t block = 0; block < radial->blocks; block++) {
            float *square = radial->squares + block * tiled_count(landmarks) + index;
            for (size_t feature = radial->block_start[block];
                 feature < radial->block_start[block + 1]; feature++) {
                float value = *cell_of(landmarks, index, feature);
                *square += radial->weights[feature] * value * value;
            }
        }
    }
}

/* With R'R the kernel among the landmarks, the rows of K R^-1 have the kernel as inner product. */
enum status radial_fit(struct radial *radial, struct matrix *held_out, struct arena *arena,
                       struct arena *scratch, const struct landmarks *landmarks,
                       const struct lesson *lesson, struct error *error)
{
    size_t rows = lesson->features.rows;
    size_t count = landmarks->count;
    struct matrix design = matrix_new(scratch, rows, count);
    struct matrix root = matrix_new(scratch, count, count);
    radial->centre = ARENA_NEW(arena, double, count);
    radial->squares = ARENA_NEW(arena, float, tiled_count(landmarks) * radial->blocks);
    if (scratch->failed || arena->failed) {
        return fail_memory(error);
    }
    square_landmarks(radial, landmarks);
    for (size_t first = 0; first < count; first += TILE) {
        for (size_t row = 0; row < rows; row++) {
            evaluate_tile(matrix_row(design, row), radial, landmarks,
                          matrix_row(lesson->features, row), first);
        }
    }
    for (size_t row = 0; row < rows; row++) {
        const double *kernel = matrix_row(design, row);
        double share = lesson->targets.weights[row] / lesson->people;
        for (size_t i = 0; i < count; i++) {
            radial->centre[i] += share * kernel[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(matrix_row(root, i), matrix_row(design, landmark_row(landmarks, i, rows)),
               count * sizeof(double));
        matrix_row(root, i)[i] += JITTER;
    }
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < count; i++) {
            matrix_row(design, row)[i] -= radial->centre[i];
        }
    }
    enum status status = matrix_cholesky(root, error);
    if (status != STATUS_OK) {
        return status;
    }
    matrix_divide(design, root, PLAIN);
    struct ridge ridge;
    status = ridge_fit(&ridge, scratch, lesson, design, error);
    if (status != STATUS_OK) {
        return status;
    }
    matrix_divide(ridge.coefficients, root, TRANSPOSED);
    *held_out = ridge.held_out;
    radial->coefficients = ridge.coefficients;
    radial->coefficients.values = arena_copy(arena, ridge.coefficients.values,
                                             ridge.coefficients.rows * count, sizeof(double));
    return arena->failed ? fail_memory(error) : STATUS_OK;
}

static void weigh_kernel(double *out, const struct radial *radial, double *kernel, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        kernel[i] -= radial->centre[i];
    }
    for (size_t target = 0; target < radial->coefficients.rows; target++) {
        out[target] = dot(matrix_row(radial->coefficients, target), kernel, count);
    }
}

/* The maps take each tile in turn, so that it is fetched from memory once. */
void radials_apply(double *out, const struct radial radials[RADIALS],
                   const struct landmarks *landmarks, const double *features)
{
    double kernels[RADIALS][MAX_LANDMARKS];
    for (size_t first = 0; first < landmarks->count; first += TILE) {
        for (size_t map = 0; map < RADIALS; map++) {
            evaluate_tile(kernels[map], &radials[map], landmarks, features, first);
        }
    }
    for (size_t map = 0; map < RADIALS; map++) {
        weigh_kernel(out + map * radials[map].coefficients.rows, &radials[map], kernels[map],
                     landmarks->count);
    }
}

void landmarks_archive(struct archive *archive, struct landmarks *landmarks)
{
    ARCHIVE_VALUE(archive, "landmarks.count", landmarks->count);
    ARCHIVE_VALUE(archive, "landmarks.features", landmarks->features);
    ARCHIVE_ARRAY(archive, "landmarks.tiles", landmarks->tiles,
                  tiled_count(landmarks) * landmarks->features);
}

void radial_archive(struct archive *archive, struct radial *radial,
                    const struct landmarks *landmarks)
{
    ARCHIVE_VALUE(archive, "radial.blocks", radial->blocks);
    ARCHIVE_VALUE(archive, "radial.block_start", radial->block_start);
    ARCHIVE_VALUE(archive, "radial.block_share", radial->block_share);
    ARCHIVE_ARRAY(archive, "radial.weights", radial->weights, landmarks->features);
    ARCHIVE_ARRAY(archive, "radial.squares", radial->squares,
                  tiled_count(landmarks) * radial->blocks);
    ARCHIVE_ARRAY(archive, "radial.centre", radial->centre, landmarks->count);
    archive_matrix(archive, "radial.coefficients", &radial->coefficients);
}
