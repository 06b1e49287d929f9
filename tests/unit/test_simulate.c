#include "tests/unit/reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/formats/table_writer.h"
#include "api/render.h"
#include "core/simulate.h"

static const char *const classes[] = {"NC", "MCI-NC", "MCI-C", "AD"};

static struct table drawn(struct simulation simulation)
{
    struct table table;
    struct error error;
    assert_int_equal(simulate(&table, &simulation, &error), STATUS_OK);
    return table;
}

static double feature(const struct table *table, size_t row, const char *name)
{
    size_t index = names_find(&table->features, name);
    assert_true(index != NO_INDEX);
    return cells_get(&table->visits[row].features, index);
}

static double class_mean(const struct table *table, const char *diagnosis, const char *name)
{
    double sum = 0;
    double count = 0;
    for (size_t row = 0; row < table->count; row++) {
        if (strcmp(table->visits[row].diagnosis, diagnosis) == 0) {
            sum += feature(table, row, name);
            count++;
        }
    }
    return sum / count;
}

/* A feature, or the covariate of that name. */
static double variable(const struct table *table, size_t row, const char *name)
{
    if (strcmp(name, "age") == 0) {
        return table->visits[row].age;
    }
    return strcmp(name, "icv") == 0 ? table->visits[row].icv : feature(table, row, name);
}

static double correlation(const struct table *table, const char *first, const char *second)
{
    double means[2] = {0};
    for (size_t row = 0; row < table->count; row++) {
        means[0] += variable(table, row, first) / (double)table->count;
        means[1] += variable(table, row, second) / (double)table->count;
    }
    double product = 0;
    double squares[2] = {0};
    for (size_t row = 0; row < table->count; row++) {
        double x = variable(table, row, first) - means[0];
        double y = variable(table, row, second) - means[1];
        product += x * y;
        squares[0] += x * x;
        squares[1] += y * y;
    }
    return product / sqrt(squares[0] * squares[1]);
}

static void shapes_are_the_papers(void **state)
{
    (void)state;
    static const size_t features[SHAPE_COUNT] = {180, 332};
    static const size_t people[SHAPE_COUNT][4] = {{101, 63, 55, 93}, {77, 102, 67, 85}};
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        struct table table = drawn((struct simulation){.shape = shape});
        assert_int_equal(table.features.count, features[shape]);
        for (size_t k = 0; k < COUNT_OF(classes); k++) {
            size_t count = 0;
            for (size_t row = 0; row < table.count; row++) {
                count += strcmp(table.visits[row].diagnosis, classes[k]) == 0;
            }
            assert_int_equal(count, people[shape][k]);
        }
        table_free(&table);
    }
}

static void the_effects_are_where_they_were_planted(void **state)
{
    (void)state;
    struct table table = drawn((struct simulation){.subjects = 2000});
    for (size_t k = 1; k < COUNT_OF(classes); k++) {
        assert_true(class_mean(&table, classes[k], "mri:Hippocampus_L") <
                    0.97 * class_mean(&table, classes[k - 1], "mri:Hippocampus_L"));
        assert_true(class_mean(&table, classes[k], "pet:Precuneus_R") <
                    0.98 * class_mean(&table, classes[k - 1], "pet:Precuneus_R"));
    }
    assert_true(fabs(class_mean(&table, "AD", "pet:Calcarine_L") /
                         class_mean(&table, "NC", "pet:Calcarine_L") -
                     1) < 0.015);
    double pair = correlation(&table, "pet:Calcarine_L", "pet:Calcarine_R");
    double lobe = correlation(&table, "pet:Calcarine_L", "pet:Lingual_R");
    double far = correlation(&table, "pet:Calcarine_L", "pet:Rectus_R");
    assert_true(pair > lobe && lobe > far && far > 0.1);
    assert_true(correlation(&table, "mri:Calcarine_L", "icv") > 0.3);
    assert_true(correlation(&table, "mri:Calcarine_L", "age") < -0.05);
    table_free(&table);
}

static void seeds_draw_other_people_from_one_population(void **state)
{
    (void)state;
    struct table first = drawn((struct simulation){.seed = 1, .subjects = 2000});
    struct table second = drawn((struct simulation){.seed = 2, .subjects = 2000});
    assert_string_equal(first.visits[0].subject_id, "SIM-1-0001");
    assert_string_equal(second.visits[0].subject_id, "SIM-2-0001");
    for (size_t i = 0; i < first.features.count; i++) {
        const char *name = first.features.items[i];
        double change = fabs(class_mean(&first, "NC", name) / class_mean(&second, "NC", name) - 1);
        assert_true(change > 0 && change < 0.03);
    }
    table_free(&second);
    table_free(&first);
}

static void follow_up_progresses_and_leaves_the_baseline_alone(void **state)
{
    (void)state;
    struct table once = drawn((struct simulation){0});
    struct table table = drawn((struct simulation){.visits = 4});
    assert_int_equal(table.count, 4 * once.count);
    double kept = 0;
    for (size_t i = 0; i < once.count; i++) {
        const struct visit *visits = &table.visits[4 * i];
        assert_memory_equal(visits[0].features.values, once.visits[i].features.values,
                            once.features.count * sizeof(double));
        assert_string_equal(visits[3].name, "m36");
        assert_true(strcmp(visits[3].date, visits[2].date) > 0);
        bool converts = strcmp(visits[0].diagnosis, "MCI-C") == 0;
        assert_string_equal(visits[3].diagnosis, converts ? "AD" : visits[0].diagnosis);
        kept += feature(&table, 4 * i + 3, "mri:Hippocampus_L") /
                feature(&table, 4 * i, "mri:Hippocampus_L");
    }
    assert_true(kept / (double)once.count < 0.97);
    table_free(&table);
    table_free(&once);
}

static void a_missing_scan_takes_all_its_measures(void **state)
{
    (void)state;
    struct table table =
        drawn((struct simulation){.shape = SHAPE_LIU, .subjects = 1000, .missing = 0.3});
    size_t incomplete = 0;
    for (size_t row = 0; row < table.count; row++) {
        bool no_pet = isnan(feature(&table, row, "pet:Brainstem"));
        bool no_mri = isnan(feature(&table, row, "mri_volume:Cuneus_L"));
        assert_int_equal(no_mri, isnan(feature(&table, row, "mri_convexity:Insula_R")) != 0);
        assert_false(no_pet && no_mri);
        incomplete += no_pet || no_mri;
    }
    assert_in_range(incomplete, 250, 350);
    table_free(&table);
}

static void the_written_table_reads_back_exactly(void **state)
{
    (void)state;
    struct table table = drawn((struct simulation){.subjects = 30, .visits = 10, .missing = 0.2});
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    table_write(stream, &table, FOR_PROGRAMS);
    assert_int_equal(fclose(stream), 0);
    struct input input =
        accepted(text, &(struct input_rules){.adas_cog_maximum = ADAS_COG_11_MAXIMUM});
    assert_int_equal(input.table.count, table.count);
    assert_int_equal(input.unused.count, 0);
    for (size_t row = 0; row < table.count; row++) {
        json_t *written = render_visit(&table, row);
        json_t *read = render_visit(&input.table, row);
        assert_true(json_equal(written, read));
        json_decref(read);
        json_decref(written);
    }
    input_free(&input);
    free(text);
    table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_the_papers),
        cmocka_unit_test(the_effects_are_where_they_were_planted),
        cmocka_unit_test(seeds_draw_other_people_from_one_population),
        cmocka_unit_test(follow_up_progresses_and_leaves_the_baseline_alone),
        cmocka_unit_test(a_missing_scan_takes_all_its_measures),
        cmocka_unit_test(the_written_table_reads_back_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
