/* Small numerical routines that several engines share. */
#ifndef CORE_NUMERIC_H
#define CORE_NUMERIC_H

#include <stdbool.h>
#include <stddef.h>

/* Compiles a loop for several instruction sets and picks one at run time. Use it only where the
 * order of operations is the same in each. The dispatch crashes under ThreadSanitizer. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

/* For a function that is worth compiling afresh for each caller's constants. */
#define INLINED inline __attribute__((always_inline))

/* Four numbers that are worked on as one, wherever they lie in memory. A function neither takes nor
 * returns them, since that would depend on the instruction set. */
enum {
    QUAD_LANES = 4
};
typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef long quad_flags __attribute__((vector_size(32), aligned(8), may_alias));
#define QUAD_AT(address) (*(const quad *)(address))
/* A comparison of quads gives flags of -1 and 0. These give `yes` where it holds. */
#define QUAD_WHERE(flags, yes) ((quad)((flags) & (quad_flags)(yes)))
#define QUAD_PICK(flags, yes, no)                                                                  \
    ((quad)(((flags) & (quad_flags)(yes)) | (~(flags) & (quad_flags)(no))))
#define QUAD_SUM(four) (((four)[0] + (four)[2]) + ((four)[1] + (four)[3]))
#define QUAD_FOLD(join, four) join(join((four)[0], (four)[2]), join((four)[1], (four)[3]))

static inline size_t smaller_size(size_t first, size_t second)
{
    return first < second ? first : second;
}

static inline size_t larger_size(size_t first, size_t second)
{
    return first > second ? first : second;
}

/* Unlike fmin() and fmax() these compile to one instruction. Not for NaN. */
static inline double smaller(double first, double second)
{
    return first < second ? first : second;
}

static inline double larger(double first, double second)
{
    return first > second ? first : second;
}

static inline double clamp(double value, double low, double high)
{
    return smaller(larger(value, low), high);
}

static inline double squared_distance(const double *first, const double *second, size_t count)
{
    double sum = 0.0;
    for (size_t i = 0; i < count; i++) {
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    }
    return sum;
}

/* A weighted mean, and the weighted sum of squares about it. Start from zeros. */
struct spread {
    double mass;
    double mean;
    double squares;
};

/* West's update (1979). It loses nothing on values far from zero, and leaves a constant's squares
 * at exactly zero. `weight` is positive. */
static inline void spread_add(struct spread *spread, double value, double weight)
{
    double gap = value - spread->mean;
    double share = weight / (spread->mass + weight);
    spread->squares += spread->mass * share * gap * gap;
    spread->mean += share * gap;
    spread->mass += weight;
}

/* A value and where it came from. */
struct ranked {
    double value;
    size_t index;
};

/* Ascending and stable. `spare` is working room for `count` items. */
void sort_ranked(struct ranked *items, struct ranked *spare, size_t count);

/* The value that sorting would put at `rank`, from 0. `spare` is working room for twice `count`. */
double select_value(const double *values, double *spare, size_t count, size_t rank);

/* How many of the ascending `values` are below `value`. A search without branches. */
static inline size_t count_below(const double *values, size_t count, double value)
{
    if (count == 0) {
        return 0;
    }
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        low += values[low + half - 1] < value ? half : 0;
        count -= half;
    }
    return low + (values[low] < value);
}

/* The first of the largest. */
size_t index_of_largest(const double *values, size_t count);

/* Scales non-negative values to sum to 1; zeros become equal shares. */
void normalise(double *values, size_t count);

/* Turns logits into probabilities, in place. */
void softmax(double *values, size_t count);

/* The centred logarithms of (prior + deviation + floor) / (prior + floor). `out` may be
 * `deviation`. */
void log_odds(double *out, const double *deviation, const double *prior, size_t count,
              double floor);

/* Solves A x = b for a small positive definite A, given by its upper triangle, row by row in a
 * full square. Overwrites both: `vector` becomes x. The sizes are too small to repay a call into
 * LAPACK. */
static inline void solve_definite(double *matrix, double *vector, size_t size)
{
#pragma GCC unroll 2
    for (size_t pivot = 0; pivot < size; pivot++) {
        const double *top = matrix + pivot * size;
        for (size_t row = pivot + 1; row < size; row++) {
            double factor = top[row] / top[pivot];
            for (size_t column = row; column < size; column++) {
                matrix[row * size + column] -= factor * top[column];
            }
            vector[row] -= factor * vector[pivot];
        }
    }
    for (size_t row = size; row-- > 0;) {
        for (size_t column = row + 1; column < size; column++) {
            vector[row] -= matrix[row * size + column] * vector[column];
        }
        vector[row] /= matrix[row * size + row];
    }
}

#endif
