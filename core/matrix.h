/* Dense algebra on row-major matrices, through OpenBLAS. */
#ifndef CORE_MATRIX_H
#define CORE_MATRIX_H

#include "core/arena.h"
#include "core/status.h"

enum {
    MAX_BLAS_CALLERS = 64 /* at once; more wait their turn */
};

struct matrix {
    double *values;
    size_t rows;
    size_t columns;
};

enum form {
    PLAIN,
    TRANSPOSED
};

static inline double *matrix_row(struct matrix matrix, size_t row)
{
    return matrix.values + row * matrix.columns;
}

/* Zeroed. Like every result here it lives in `arena`, whose `failed` flag the caller checks; once
 * that is set, these functions do nothing. */
struct matrix matrix_new(struct arena *arena, size_t rows, size_t columns);

struct matrix matrix_product(struct arena *arena, struct matrix left, enum form left_form,
                             struct matrix right, enum form right_form);

/* The upper triangle of A A', or of A' A if transposed. */
struct matrix matrix_gram(struct arena *arena, struct matrix matrix, enum form form);

/* Replaces a symmetric matrix, given by its upper triangle, with its eigenvectors as rows, and
 * writes the eigenvalues in ascending order. */
MUST_USE enum status matrix_eigen(struct matrix matrix, double *eigenvalues, struct error *error);

/* Replaces the upper triangle of a definite matrix with R, where R'R is the matrix. */
MUST_USE enum status matrix_cholesky(struct matrix matrix, struct error *error);

/* Multiplies `matrix` on the right by the inverse of an upper triangle, or of its transpose. */
void matrix_divide(struct matrix matrix, struct matrix triangle, enum form form);

double dot(const double *first, const double *second, size_t count);

#endif
