/* What is done for speed alone gives the same results as the long way. */
#include <stdlib.h>

#include "api/text.h"
#include "core/random.h"
#include "tests/unit/cohorts.h"

static void short_numbers_read_as_strtod_reads_them(void **state)
{
    (void)state;
    struct random random = {1};
    for (int i = 0; i < 100000; i++) {
        char text[20] = "";
        size_t length = 1 + random_below(&random, sizeof text - 1);
        for (size_t at = 0; at < length; at++) {
            text[at] = (char)('0' + random_below(&random, 10));
        }
        if (i % 4 != 0 && length > 1) {
            text[random_below(&random, length)] = '.';
        }
        double value = 0;
        assert_true(text_number(&value, text_span(text)));
        assert_true(value == strtod(text, NULL));
    }
    double value = 0;
    assert_false(text_number(&value, text_span(".")));
    assert_false(text_number(&value, text_span("1.2.3")));
}

static void a_refit_inherits_the_two_latest_patterns(void **state)
{
    (void)state;
    struct table before = cohort_new(1, 24, 1, 1.5);
    struct table after = cohort_new(1, 27, 1, 1.5);
    struct table subjects = cohort_new(2, 3, 1, 1.5);
    withhold(&subjects.visits[0], FIRST_PET + 1, ALL_FEATURES);
    withhold(&subjects.visits[1], FIRST_PET, ALL_FEATURES);
    withhold(&subjects.visits[2], 0, FIRST_PET);
    struct model *predecessor = fitted(&before);
    for (size_t row = 0; row < subjects.count; row++) {
        (void)asked(predecessor, &subjects, row, ENGINE_FUSED);
    }
    struct model *heir = fitted(&after);
    struct model *fresh = fitted(&after);
    model_inherit_patterns(heir, predecessor, &(struct fit_options){0});
    model_free(predecessor);
    assert_false(answers_at_once(heir, &subjects, 0));
    for (size_t row = 1; row < subjects.count; row++) {
        assert_true(answers_at_once(heir, &subjects, row));
        assert_true(answer_gap(asked(heir, &subjects, row, ENGINE_FUSED),
                               asked(fresh, &subjects, row, ENGINE_FUSED)) == 0.0);
    }
    model_free(heir);
    model_free(fresh);
    table_free(&before);
    table_free(&after);
    table_free(&subjects);
}

static void a_model_with_other_features_inherits_nothing(void **state)
{
    (void)state;
    struct table cohort = cohort_new(1, 24, 1, 1.5);
    struct table subjects = cohort_new(2, 1, 1, 1.5);
    withhold(&subjects.visits[0], FIRST_PET, ALL_FEATURES);
    struct model *predecessor = fitted(&cohort);
    (void)asked(predecessor, &subjects, 0, ENGINE_FUSED);
    for (size_t row = 0; row < cohort.count; row++) {
        withhold(&cohort.visits[row], ALL_FEATURES - 1, ALL_FEATURES);
    }
    struct model *heir = fitted(&cohort);
    model_inherit_patterns(heir, predecessor, &(struct fit_options){0});
    assert_false(answers_at_once(heir, &subjects, 0));
    model_free(heir);
    model_free(predecessor);
    table_free(&cohort);
    table_free(&subjects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_numbers_read_as_strtod_reads_them),
        cmocka_unit_test(a_refit_inherits_the_two_latest_patterns),
        cmocka_unit_test(a_model_with_other_features_inherits_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
