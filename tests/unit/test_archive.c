/* Arrays that are whole in themselves, and yet wrong. */
#include <stdlib.h>
#include <string.h>

#include "core/archive.h"
#include "tests/unit/cohorts.h"

static struct archive reader_of(struct arena *arena, const char *name, size_t count)
{
    struct archive writer = {0};
    ARCHIVE_VALUE(&writer, name, count);
    struct archive reader = {.arena = arena,
                             .input = arena_copy(arena, writer.output, writer.position, 1),
                             .size = writer.position};
    free(writer.output);
    return reader;
}

static void an_array_longer_than_the_input_is_damage(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct archive reader = reader_of(&arena, "count", SIZE_MAX / 3);
    size_t count = 0;
    double *values = NULL;
    ARCHIVE_VALUE(&reader, "count", count);
    assert_int_equal(reader.status, STATUS_OK);
    ARCHIVE_ARRAY(&reader, "values", values, count);
    assert_int_equal(reader.status, STATUS_DAMAGED);

    reader = reader_of(&arena, "names.size", SIZE_MAX);
    archive_names(&reader, "names", &(struct names){0});
    assert_int_equal(reader.status, STATUS_DAMAGED);
    arena_free(&arena);
}

static void a_count_past_its_limit_is_damage(void **state)
{
    (void)state;
    struct arena arena = {0};
    size_t count = 0;
    struct archive reader = reader_of(&arena, "count", 4);
    archive_count(&reader, "count", &count, 4);
    assert_int_equal(reader.status, STATUS_OK);
    assert_int_equal(count, 4);

    reader = reader_of(&arena, "count", 5);
    archive_count(&reader, "count", &count, 4);
    assert_int_equal(reader.status, STATUS_DAMAGED);
    assert_int_equal(count, 0);
    arena_free(&arena);
}

static void an_array_from_another_model_is_damage(void **state)
{
    (void)state;
    struct archive writers[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        ARCHIVE_VALUE(&writers[i], "one", i);
        ARCHIVE_VALUE(&writers[i], "two", i);
    }
    size_t half = writers[0].position / 2;
    memcpy(writers[0].output + half, writers[1].output + half, half);
    struct arena arena = {0};
    struct archive reader = {.arena = &arena, .input = writers[0].output, .size = 2 * half};
    size_t value = 0;
    ARCHIVE_VALUE(&reader, "one", value);
    assert_int_equal(reader.status, STATUS_OK);
    ARCHIVE_VALUE(&reader, "two", value);
    assert_int_equal(reader.status, STATUS_DAMAGED);
    free(writers[0].output);
    free(writers[1].output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_longer_than_the_input_is_damage),
        cmocka_unit_test(a_count_past_its_limit_is_damage),
        cmocka_unit_test(an_array_from_another_model_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
