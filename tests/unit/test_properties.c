/* What must hold for every input, tried on seeded random ones. A failure names its seed. */
#include <stdlib.h>
#include <string.h>

#include "api/formats/table_writer.h"
#include "api/json_gauge.h"
#include "api/render.h"
#include "api/timestamp.h"
#include "core/random.h"
#include "tests/unit/reading.h"

enum {
    SEEDS = 300
};

#define check(seed, condition)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error("seed %d: %s\n", (int)(seed), #condition);                                 \
            _fail(__FILE__, __LINE__);                                                             \
        }                                                                                          \
    } while (0)

/* Letters at both ends, which no reader trims, and awkward characters between. */
static json_t *random_text(struct random *random, size_t number)
{
    static const char *const pieces[] = {",", ";", "\"", "'",  " ", "\\",
                                         "[", "}", "ë",  "脑", "=", "/"};
    char text[64] = "x";
    char *end = text + 1;
    for (size_t left = random_below(random, 5); left > 0; left--) {
        end = stpcpy(end, pieces[random_below(random, sizeof pieces / sizeof *pieces)]);
    }
    return json_sprintf("%sq%zuz", text, number);
}

static json_t *random_visit(struct random *random, size_t row, json_t *names)
{
    json_t *values = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        char digits[32];
        double scale = pow(10, (double)random_below(random, 40) - 20);
        (void)snprintf(digits, sizeof digits, "%.15g", random_normal(random) * scale);
        if (i == 0 || random_below(random, 4) > 0) {
            json_object_set_new(values, json_string_value(json_array_get(names, i)),
                                json_real(strtod(digits, NULL)));
        }
    }
    return json_pack("{s:o, s:o, s:o, s:f, s:s, s:{s:f}, s:{s:o}}", "subject_id",
                     random_text(random, row), "visit", random_text(random, 0), "site",
                     random_text(random, row), "age", 50 + (double)random_below(random, 160) / 4,
                     "sex", random_below(random, 2) ? "F" : "M", "scores", "mmse",
                     (double)random_below(random, 31), "features", "mri", values);
}

static bool holds(const struct input *input, json_t *visits)
{
    bool same = input->table.count == json_array_size(visits);
    for (size_t row = 0; same && row < input->table.count; row++) {
        json_t *visit = render_visit(&input->table, row);
        same = json_equal(visit, json_array_get(visits, row));
        json_decref(visit);
    }
    return same;
}

static void visits_survive_json_and_a_table(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        json_t *names = json_array();
        json_t *visits = json_array();
        for (size_t left = 1 + random_below(&random, 6); left > 0; left--) {
            json_array_append_new(names, random_text(&random, left));
        }
        for (size_t left = 1 + random_below(&random, 6); left > 0; left--) {
            json_array_append_new(visits, random_visit(&random, left, names));
        }
        struct input first;
        struct input second;
        struct error error;
        check(seed, input_from_json(&first, visits, &to_enrol, &error) == STATUS_OK);
        check(seed, holds(&first, visits));

        char *table = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&table, &size);
        table_write(stream, &first.table, seed % 2 ? FOR_PROGRAMS : FOR_SPREADSHEETS);
        assert_int_equal(fclose(stream), 0);
        check(seed, input_read(&second, INPUT_TABLE, table, size, &to_enrol, &error) == STATUS_OK);
        check(seed, holds(&second, visits));
        free(table);
        input_free(&first);
        input_free(&second);
        json_decref(visits);
        json_decref(names);
    }
}

/* Adds `count` values, each to one of the containers so far. */
static json_t *random_tree(struct random *random, size_t count)
{
    json_t *containers = json_pack("[[]]");
    for (size_t i = 0; i < count; i++) {
        json_t *parent =
            json_array_get(containers, random_below(random, json_array_size(containers)));
        json_t *kinds =
            json_pack("[{}, [], o, f, n]", random_text(random, i), random_normal(random));
        size_t kind = random_below(random, json_array_size(kinds));
        json_t *value = json_array_get(kinds, kind);
        json_t *key = random_text(random, i);
        (void)(json_is_array(parent) ? json_array_append(parent, value)
                                     : json_object_set(parent, json_string_value(key), value));
        if (kind < 2) {
            json_array_append(containers, value);
        }
        json_decref(key);
        json_decref(kinds);
    }
    json_t *root = json_incref(json_array_get(containers, 0));
    json_decref(containers);
    return root;
}

static void the_gauge_counts_values_however_the_text_is_split(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        size_t count = random_below(&random, MAX_JSON_DEPTH);
        json_t *tree = random_tree(&random, count);
        char *text = json_dumps(tree, seed % 2 ? JSON_COMPACT : JSON_INDENT(1));
        struct json_gauge gauge = {0};
        struct error error;
        for (const char *rest = text; *rest != '\0';) {
            size_t size = strnlen(rest, random_below(&random, 9));
            check(seed, json_gauge_read(&gauge, rest, size, &error) == STATUS_OK);
            rest += size;
        }
        check(seed, gauge.values == count && gauge.depth == 0 && !gauge.in_string);
        free(text);
        json_decref(tree);
    }
}

static void times_read_back_and_sort_as_text(void **state)
{
    (void)state;
    char before[TIMESTAMP_SIZE] = "";
    int64_t earlier = -1;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        int64_t time = (int64_t)(random_next(&(struct random){seed}) >> 11);
        char text[TIMESTAMP_SIZE];
        timestamp_format(text, time);
        int64_t read = 0;
        check(seed, timestamp_parse(&read, text) && read == time);
        check(seed, (strcmp(before, text) < 0) == (earlier < time));
        memcpy(before, text, sizeof text);
        earlier = time;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visits_survive_json_and_a_table),
        cmocka_unit_test(the_gauge_counts_values_however_the_text_is_split),
        cmocka_unit_test(times_read_back_and_sort_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
