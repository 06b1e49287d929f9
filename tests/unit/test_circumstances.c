/* Sites, tools, age and head size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "tests/unit/cohorts.h"

static const struct method unadjusted = {.covariates = COVARIATES_IGNORE,
                                         .without_harmonising = true};

static const char *const sites[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "unseen"};

/* Each site adds its own amount, of about `size`, to each feature. */
static void place_at(struct visit *visit, size_t site, double size)
{
    struct random scanner = {site + 1};
    visit->site = sites[site];
    for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
        visit->features.values[feature] += size * random_normal(&scanner);
    }
}

static struct table at_sites(uint64_t seed, size_t people, size_t count, double size)
{
    struct table table = cohort_new(seed, people, 1, 1.0);
    for (size_t row = 0; row < table.count; row++) {
        place_at(&table.visits[row], row / 3 % count, size);
    }
    return table;
}

/* Age and head size move the very features that the disease does. */
static struct table with_covariates(uint64_t seed, size_t people, double size)
{
    struct table table = cohort_new(seed, people, 1, 1.0);
    struct random random = {seed + 1000};
    for (struct visit *visit = table.visits; visit < table.visits + table.count; visit++) {
        double older = random_normal(&random);
        double bigger = random_normal(&random);
        visit->age = 72.0 + 7.0 * older;
        visit->icv = 1.5e6 + 1e5 * bigger;
        visit->sex = random_below(&random, 2) == 0 ? SEX_FEMALE : SEX_MALE;
        for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
            visit->features.values[feature] +=
                feature % REGIONS < 3 ? size * (bigger - older) : 0.0;
        }
    }
    return table;
}

/* The default's log-loss over that without adjustment. Frees both tables. */
static double loss_ratio(struct table cohort, struct table subjects)
{
    struct model *with = fitted(&cohort);
    struct model *without = fitted_by(&cohort, &unadjusted);
    double ratio = mean_log_loss(with, &subjects, ENGINE_FUSED) /
                   mean_log_loss(without, &subjects, ENGINE_FUSED);
    model_free(with);
    model_free(without);
    table_free(&cohort);
    table_free(&subjects);
    return ratio;
}

static void each_step_helps_where_its_effect_exists_and_is_harmless_elsewhere(void **state)
{
    (void)state;
    assert_true(loss_ratio(at_sites(1, 162, 9, 1.5), at_sites(2, 270, 9, 1.5)) < 0.9);
    assert_true(loss_ratio(at_sites(1, 162, 9, 0.0), at_sites(2, 270, 9, 0.0)) < 1.03);
    assert_true(loss_ratio(with_covariates(3, 150, 0.7), with_covariates(4, 270, 0.7)) < 0.8);
    assert_true(loss_ratio(with_covariates(3, 150, 0.0), with_covariates(4, 270, 0.0)) < 1.03);
}

static void sites_match_by_name_and_an_unseen_one_is_flagged(void **state)
{
    (void)state;
    struct table cohort = at_sites(5, 135, 9, 1.5);
    struct table subjects = cohort_new(6, 3, 1, 1.0);
    struct model *model = fitted(&cohort);
    assert_int_equal(model_summary(model)->harmonised_sites, 9);
    const size_t chosen[] = {7, 2, 9};
    for (size_t row = 0; row < 3; row++) {
        place_at(&subjects.visits[row], chosen[row], 1.5);
        struct prediction prediction = asked(model, &subjects, row, ENGINE_FUSED);
        assert_int_equal(prediction.caveats, row == 2 ? CAVEAT_UNSEEN_SITE : 0);
        subjects.visits[row].site = NULL;
        assert_int_equal(answer_gap(prediction, asked(model, &subjects, row, ENGINE_FUSED)) == 0.0,
                         row == 2);
    }
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

/* One site enrols mostly controls and the other mostly patients. The new people are evenly mixed.
 */
static void uneven_sites_keep_the_disease_signal(void **state)
{
    (void)state;
    struct table cohort = cohort_new(7, 180, 1, 1.0);
    struct table plain = cohort_new(8, 180, 1, 1.0);
    struct model *ideal = fitted(&cohort);
    for (size_t row = 0; row < cohort.count; row++) {
        place_at(&cohort.visits[row], row / 3 % 10 < 1 + 4 * (row % 3), 1.0);
        if (strcmp(cohort.visits[row].site, "a") == 0) {
            cohort.visits[row].features.values[7] = 20.0; /* constant at one site */
        }
    }
    struct table subjects = at_sites(8, 180, 2, 1.0);
    struct model *model = fitted(&cohort);
    assert_true(mean_log_loss(model, &subjects, ENGINE_FUSED) <
                1.15 * mean_log_loss(ideal, &plain, ENGINE_FUSED));
    model_free(model);
    model_free(ideal);
    table_free(&cohort);
    table_free(&plain);
    table_free(&subjects);
}

static struct table from_two_versions(uint64_t seed, size_t people)
{
    static struct source versions[2][2] = {{{.modality = "mri", .tool = "t", .version = "6"},
                                            {.modality = "pet", .tool = "t", .version = "6"}},
                                           {{.modality = "mri", .tool = "t", .version = "7"},
                                            {.modality = "pet", .tool = "t", .version = "7"}}};
    struct table table = cohort_new(seed, people, 1, 1.0);
    for (size_t row = 0; row < table.count; row++) {
        table.visits[row].sources = versions[row % 2];
        table.visits[row].source_count = 2;
        for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
            table.visits[row].features.values[feature] +=
                feature % REGIONS < 3 ? 1.5 * (double)(row % 2) : 0.0;
        }
    }
    return table;
}

static void another_version_of_a_tool_is_like_a_site(void **state)
{
    (void)state;
    assert_true(loss_ratio(from_two_versions(9, 120), from_two_versions(10, 240)) < 0.9);
    struct table cohort = from_two_versions(9, 30);
    struct table subjects = from_two_versions(10, 1);
    struct model *model = fitted(&cohort);
    assert_int_equal(asked(model, &subjects, 0, ENGINE_FUSED).unseen_tools, 0);
    subjects.visits[0].sources = &(struct source){.modality = "pet", .tool = "t", .version = "8"};
    subjects.visits[0].source_count = 1;
    assert_int_equal(asked(model, &subjects, 0, ENGINE_FUSED).unseen_tools, 1U << 1);
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

static void absent_and_odd_covariates_are_handled(void **state)
{
    (void)state;
    struct table cohort = with_covariates(11, 150, 0.7);
    struct table subjects = with_covariates(12, 240, 0.7);
    struct model *model = fitted(&cohort);
    struct model *blind = fitted_by(&cohort, &unadjusted);
    subjects.visits[0].age = 30.0;
    subjects.visits[0].icv = 1500.0;
    assert_int_equal(asked(model, &subjects, 0, ENGINE_FUSED).caveats,
                     CAVEAT_AGE_OUTSIDE | CAVEAT_ICV_IMPLAUSIBLE);
    for (size_t row = 0; row < subjects.count; row++) {
        subjects.visits[row].age = NAN;
        subjects.visits[row].icv = NAN;
    }
    assert_true(mean_log_loss(model, &subjects, ENGINE_FUSED) <
                1.05 * mean_log_loss(blind, &subjects, ENGINE_FUSED));
    model_free(model);
    model_free(blind);
    table_free(&cohort);
    table_free(&subjects);
}

/* That subject's pattern borrows the stored maps, and where they placed the cohort. */
static void a_decoded_model_answers_alike_without_covariates(void **state)
{
    (void)state;
    struct table cohort = with_covariates(11, 90, 0.7);
    struct table subjects = with_covariates(12, 1, 0.7);
    subjects.visits[0].age = NAN;
    struct model *model = fitted(&cohort);
    struct model *decoded = NULL;
    unsigned char *bytes = NULL;
    size_t size = 0;
    struct error error;
    assert_int_equal(model_encode(&bytes, &size, model, &error), STATUS_OK);
    assert_int_equal(model_decode(&decoded, bytes, size, &error), STATUS_OK);
    assert_false(answers_at_once(decoded, &subjects, 0));
    assert_true(answer_gap(asked(model, &subjects, 0, ENGINE_FUSED),
                           asked(decoded, &subjects, 0, ENGINE_FUSED)) == 0.0);
    free(bytes);
    model_free(decoded);
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

/* Atrophy starts at 45 and quickens. Every other control is a young volunteer, with no score. */
static struct table across_the_lifespan(uint64_t seed, size_t people, const char *young)
{
    struct table table = cohort_new(seed, people, 1, 1.0);
    struct random random = {seed + 1000};
    for (size_t row = 0; row < table.count; row++) {
        struct visit *visit = &table.visits[row];
        visit->age = (row % 6 == 0 ? 18.0 : 60.0) + 30.0 * random_uniform(&random);
        if (row % 6 == 0) {
            visit->diagnosis = young;
            visit->scores.values[0] = NAN;
        }
        for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
            visit->features.values[feature] -=
                feature % REGIONS < 3 ? pow(fmax(visit->age - 45.0, 0.0) / 22.0, 2.0) : 0.0;
        }
    }
    return table;
}

static void young_volunteers_do_not_look_ill_for_their_age(void **state)
{
    (void)state;
    struct table subjects = across_the_lifespan(14, 120, NULL);
    const char *const labels[] = {NULL, "NC"};
    for (size_t i = 0; i < 2; i++) {
        struct table cohort = across_the_lifespan(13, 240, labels[i]);
        struct model *model = fitted(&cohort);
        double score = 0.0;
        for (size_t row = 0; row < subjects.count; row += 6) {
            subjects.visits[row].age = 21.0;
            struct prediction prediction = asked(model, &subjects, row, ENGINE_FUSED);
            assert_int_equal(prediction.caveats, labels[i] == NULL ? CAVEAT_AGE_OUTSIDE : 0);
            score += prediction.scores[0] / 20.0;
        }
        assert_true(score > 27.5);
        model_free(model);
        table_free(&cohort);
    }
    table_free(&subjects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_helps_where_its_effect_exists_and_is_harmless_elsewhere),
        cmocka_unit_test(sites_match_by_name_and_an_unseen_one_is_flagged),
        cmocka_unit_test(uneven_sites_keep_the_disease_signal),
        cmocka_unit_test(another_version_of_a_tool_is_like_a_site),
        cmocka_unit_test(absent_and_odd_covariates_are_handled),
        cmocka_unit_test(a_decoded_model_answers_alike_without_covariates),
        cmocka_unit_test(young_volunteers_do_not_look_ill_for_their_age),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
