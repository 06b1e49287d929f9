/* What OpenBLAS asks of its callers. Two of its functions are replaced here, to watch them. */
#include <pthread.h>
#include <unistd.h>

#include "core/matrix.h"
#include "tests/unit/cohorts.h"

enum {
    THREADS = 2 * MAX_BLAS_CALLERS,
    CALL_MICROSECONDS = 50000
};

static _Atomic int callers;
static _Atomic int calls_with_room;
static int complaints;

/* Neither reads its arguments. The second is how an illegal argument is reported. */
void watch_product(void) __asm__("cblas_dsyrk");
void watch_complaint(void) __asm__("xerbla_");

void watch_product(void)
{
    calls_with_room += ++callers <= MAX_BLAS_CALLERS;
    usleep(CALL_MICROSECONDS);
    callers--;
}

void watch_complaint(void)
{
    complaints++;
}

static void *multiply(void *matrix)
{
    struct arena arena = {0};
    (void)matrix_gram(&arena, *(struct matrix *)matrix, PLAIN);
    arena_free(&arena);
    return NULL;
}

static void callers_never_outnumber_the_buffers(void **state)
{
    (void)state;
    struct matrix matrix = {(double[]){1.0}, 1, 1};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, multiply, &matrix), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_int_equal(calls_with_room, THREADS);
}

static void empty_matrices_are_legal(void **state)
{
    (void)state;
    double nothing = 0.0;
    struct matrix empty = {&nothing, 0, 0};
    struct error error;
    matrix_divide((struct matrix){&nothing, 3, 0}, empty, PLAIN);
    assert_int_equal(matrix_eigen(empty, &nothing, &error), STATUS_OK);
    assert_int_equal(matrix_cholesky(empty, &error), STATUS_OK);
    assert_int_equal(complaints, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(callers_never_outnumber_the_buffers),
                                       cmocka_unit_test(empty_matrices_are_legal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
