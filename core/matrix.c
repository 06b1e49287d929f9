#include "core/matrix.h"

#include <cblas.h>
#include <pthread.h>

/* Debian's OpenBLAS has LAPACK's Fortran interface only. To it, our upper triangle is the lower.
 * The last arguments are the lengths of the strings. */
void dsyevd_(const char *job, const char *triangle, const int *size, double *matrix,
             const int *stride, double *eigenvalues, double *work, const int *work_size,
             int *integers, const int *integers_size, int *info, size_t, size_t);
void dpotrf_(const char *triangle, const int *size, double *matrix, const int *stride, int *info,
             size_t);

/* A call on matrices takes one of OpenBLAS's buffers, and it may crash when none is left. Debian's
 * build has 128. Its own idle threads, one for each core of the machine up to 64, keep one each. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    size_t spare; /* guarded by lock */
} buffers = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, MAX_BLAS_CALLERS};

static void reserve_buffer(void)
{
    pthread_mutex_lock(&buffers.lock);
    while (buffers.spare == 0) {
        pthread_cond_wait(&buffers.returned, &buffers.lock);
    }
    buffers.spare--;
    pthread_mutex_unlock(&buffers.lock);
}

static void return_buffer(void)
{
    pthread_mutex_lock(&buffers.lock);
    buffers.spare++;
    pthread_cond_signal(&buffers.returned);
    pthread_mutex_unlock(&buffers.lock);
}

/* A stride of 0 is illegal even with nothing to read. */
static int stride_of(struct matrix matrix)
{
    return matrix.columns > 0 ? (int)matrix.columns : 1;
}

static enum CBLAS_TRANSPOSE blas_form(enum form form)
{
    return form == PLAIN ? CblasNoTrans : CblasTrans;
}

struct matrix matrix_new(struct arena *arena, size_t rows, size_t columns)
{
    return (struct matrix){arena_zeroed(arena, rows, columns * sizeof(double)), rows, columns};
}

struct matrix matrix_product(struct arena *arena, struct matrix left, enum form left_form,
                             struct matrix right, enum form right_form)
{
    size_t inner = left_form == PLAIN ? left.columns : left.rows;
    struct matrix out = matrix_new(arena, left_form == PLAIN ? left.rows : left.columns,
                                   right_form == PLAIN ? right.columns : right.rows);
    if (!arena->failed && out.rows * out.columns * inner > 0) {
        reserve_buffer();
        cblas_dgemm(CblasRowMajor, blas_form(left_form), blas_form(right_form), (int)out.rows,
                    (int)out.columns, (int)inner, 1.0, left.values, (int)left.columns, right.values,
                    (int)right.columns, 0.0, out.values, (int)out.columns);
        return_buffer();
    }
    return out;
}

struct matrix matrix_gram(struct arena *arena, struct matrix matrix, enum form form)
{
    size_t size = form == PLAIN ? matrix.rows : matrix.columns;
    size_t inner = form == PLAIN ? matrix.columns : matrix.rows;
    struct matrix out = matrix_new(arena, size, size);
    if (!arena->failed && size * inner > 0) {
        reserve_buffer();
        cblas_dsyrk(CblasRowMajor, CblasUpper, blas_form(form), (int)size, (int)inner, 1.0,
                    matrix.values, (int)matrix.columns, 0.0, out.values, (int)size);
        return_buffer();
    }
    return out;
}

enum status matrix_eigen(struct matrix matrix, double *eigenvalues, struct error *error)
{
    int size = (int)matrix.rows;
    int stride = stride_of(matrix);
    int work_size = 1 + 64 * size + 2 * size * size;
    int integers_size = 3 + 5 * size;
    struct arena scratch = {0};
    double *work = arena_reserve(&scratch, (size_t)work_size, sizeof *work);
    int *integers = arena_reserve(&scratch, (size_t)integers_size, sizeof *integers);
    if (scratch.failed) {
        arena_free(&scratch);
        return fail_memory(error);
    }
    int info = 0;
    reserve_buffer();
    dsyevd_("V", "L", &size, matrix.values, &stride, eigenvalues, work, &work_size, integers,
            &integers_size, &info, 1, 1);
    return_buffer();
    arena_free(&scratch);
    if (info != 0) {
        return fail(error, STATUS_FAILED, "solver_failed", "an eigendecomposition failed");
    }
    return STATUS_OK;
}

enum status matrix_cholesky(struct matrix matrix, struct error *error)
{
    int size = (int)matrix.rows;
    int stride = stride_of(matrix);
    int info = 0;
    reserve_buffer();
    dpotrf_("L", &size, matrix.values, &stride, &info, 1);
    return_buffer();
    if (info != 0) {
        return fail(error, STATUS_FAILED, "solver_failed", "a kernel matrix is not definite");
    }
    return STATUS_OK;
}

void matrix_divide(struct matrix matrix, struct matrix triangle, enum form form)
{
    reserve_buffer();
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, blas_form(form), CblasNonUnit,
                (int)matrix.rows, (int)matrix.columns, 1.0, triangle.values, stride_of(triangle),
                matrix.values, stride_of(matrix));
    return_buffer();
}

double dot(const double *first, const double *second, size_t count)
{
    return cblas_ddot((int)count, first, 1, second, 1);
}
