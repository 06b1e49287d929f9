/* MCI-C and MCI-NC from later visits. */
#include <stdio.h>

#include "core/conversion.h"
#include "tests/unit/cohorts.h"

/* One person of each subtype, so that a single case is enough to convert. */
#define BOTH_SUBTYPES "C,bl,,MCI,1\nC,m12,,AD,\nS,bl,,MCI,1\nS,m60,,MCI,\n"

static const struct conversion_rule always = {CONVERSION_ON, 0};

static struct input cohort_of(const char *rows)
{
    char text[2048];
    (void)snprintf(text, sizeof text, "subject_id,visit,date,diagnosis,mri:a\n%s", rows);
    return accepted(text, &to_enrol);
}

static void assert_first_becomes(const char *expected, const char *rows,
                                 struct conversion_rule rule)
{
    struct input input = cohort_of(rows);
    struct conversion conversion;
    struct error error;
    assert_int_equal(conversion_apply(&conversion, &input.table, &rule, &error), STATUS_OK);
    assert_string_equal(input.table.visits[0].diagnosis, expected);
    input_free(&input);
}

#define assert_becomes(expected, rows) assert_first_becomes(expected, rows BOTH_SUBTYPES, always)

static void dementia_within_the_horizon_is_conversion(void **state)
{
    (void)state;
    assert_becomes("MCI-C", "X,bl,,MCI,1\nX,m06,,AD,\n");
    assert_becomes("MCI-C", "X,bl,,MCI,1\nX,m24,,MCI,\nX,m36,,Dementia,\n");
    assert_becomes("MCI-C", "X,m24,,MCI,1\nX,m60,,AD,\n");
}

static void stability_needs_a_visit_at_or_past_the_horizon(void **state)
{
    (void)state;
    assert_becomes("MCI-NC", "X,bl,,MCI,1\nX,m36,,MCI,\n");
    assert_becomes("MCI-NC", "X,bl,,MCI,1\nX,m48,,CN,\n");
    assert_becomes("MCI-NC", "X,bl,,MCI,1\nX,m36,,MCI,\nX,m48,,AD,\n");
}

static void shorter_follow_up_is_never_taken_for_stability(void **state)
{
    (void)state;
    assert_becomes("MCI", "X,bl,,MCI,1\n");
    assert_becomes("MCI", "X,bl,,MCI,1\nX,m24,,MCI,\n");
    assert_becomes("MCI", "X,bl,,MCI,1\nX,m24,,MCI,\nX,m48,,AD,\n");
    assert_becomes("MCI", "X,bl,,MCI,1\nX,m48,,,1\n");
    assert_becomes("MCI", "X,m48,,MCI,1\nX,bl,,MCI,\n");
    assert_becomes("MCI", "X,first,,MCI,1\nX,second,,AD,\n");
}

static void dates_come_before_names(void **state)
{
    (void)state;
    assert_becomes("MCI-C", "X,a,2020-01-15,MCI,1\nX,b,2023-01-20,AD,\n");
    assert_becomes("MCI", "X,bl,2020-01-15,MCI,1\nX,m36,2022-01-15,MCI,\n");
}

static void the_horizon_is_a_setting(void **state)
{
    (void)state;
    struct conversion_rule rule = {CONVERSION_ON, 18};
    assert_first_becomes("MCI-NC", "X,bl,,MCI,1\nX,m18,,MCI,\nX,m24,,AD,\n" BOTH_SUBTYPES, rule);
    assert_becomes("MCI-C", "X,bl,,MCI,1\nX,m18,,MCI,\nX,m24,,AD,\n");
}

static void a_given_label_is_kept(void **state)
{
    (void)state;
    assert_becomes("MCI-NC", "X,bl,,MCI-NC,1\nX,m12,,AD,\n");
    assert_becomes("NC", "X,bl,,NC,1\nX,m12,,AD,\n");
    assert_first_becomes("MCI", BOTH_SUBTYPES, (struct conversion_rule){CONVERSION_OFF, 0});
}

static void too_little_follow_up_converts_no_one(void **state)
{
    (void)state;
    assert_first_becomes("MCI", BOTH_SUBTYPES, (struct conversion_rule){0});
    struct input input = cohort_of("C,bl,,MCI,1\nC,m12,,AD,\n");
    struct conversion conversion;
    struct error error;
    assert_int_equal(conversion_apply(&conversion, &input.table, &always, &error), STATUS_INVALID);
    assert_string_equal(error.code, "no_follow_up");
    input_free(&input);
}

static void plain_mci_beside_both_subtypes_is_no_class(void **state)
{
    (void)state;
    static const char *const diagnoses[] = {"NC", "sMCI", "mci", "pMCI", "AD"};
    struct table cohort = cohort_new(1, 40, 1, 1.0);
    for (size_t row = 0; row < cohort.count; row++) {
        cohort.visits[row].diagnosis = diagnoses[row % COUNT_OF(diagnoses)];
    }
    struct conversion conversion;
    struct error error;
    assert_int_equal(method_prepare(&conversion, &cohort, &(struct method){0}, &error), STATUS_OK);
    struct model *model = fitted(&cohort);
    assert_int_equal(conversion.undecided, 8);
    assert_int_equal(model_summary(model)->classes.count, 4);
    assert_true(names_find(&model_summary(model)->classes, "MCI") == NO_INDEX);
    assert_int_equal(model_summary(model)->unlabelled_visits, 0);
    model_free(model);
    table_free(&cohort);
}

static void each_name_for_health_is_the_default_reference(void **state)
{
    (void)state;
    static const char *const healthy[] = {"NC", "cn", "NL", "HC", "Control", "Normal"};
    for (size_t i = 0; i < sizeof healthy / sizeof *healthy; i++) {
        struct arena arena = {0};
        struct names classes = {0};
        (void)names_add(&classes, &arena, "AD");
        (void)names_add(&classes, &arena, "MCI-NC");
        assert_int_equal(method_find_reference(&classes, NULL), NO_INDEX);
        (void)names_add(&classes, &arena, healthy[i]);
        assert_int_equal(method_find_reference(&classes, NULL), 2);
        assert_int_equal(method_find_reference(&classes, "AD"), 0);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dementia_within_the_horizon_is_conversion),
        cmocka_unit_test(stability_needs_a_visit_at_or_past_the_horizon),
        cmocka_unit_test(shorter_follow_up_is_never_taken_for_stability),
        cmocka_unit_test(dates_come_before_names),
        cmocka_unit_test(the_horizon_is_a_setting),
        cmocka_unit_test(a_given_label_is_kept),
        cmocka_unit_test(each_name_for_health_is_the_default_reference),
        cmocka_unit_test(too_little_follow_up_converts_no_one),
        cmocka_unit_test(plain_mci_beside_both_subtypes_is_no_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
