/* The whole model: it learns, repeats itself exactly, and survives storage. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "tests/unit/cohorts.h"

#define SAME 1e-9

static void assert_same_answers(const struct model *first, const struct model *second,
                                const struct table *subjects)
{
    for (size_t row = 0; row < subjects->count; row++) {
        for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
            assert_true(answer_gap(asked(first, subjects, row, engine),
                                   asked(second, subjects, row, engine)) <= SAME);
        }
    }
}

static void every_engine_beats_the_prior(void **state)
{
    (void)state;
    struct table cohort = cohort_new(1, 120, 1, 1.2);
    struct table subjects = cohort_new(2, 150, 1, 1.2);
    struct model *model = fitted(&cohort);
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        assert_true(mean_log_loss(model, &subjects, engine) < 0.65 * log(3.0));
        double squares = 0.0;
        for (size_t row = 0; row < subjects.count; row++) {
            double estimate = asked(model, &subjects, row, engine).scores[0];
            assert_true(estimate >= 0.0 && estimate <= 30.0);
            squares += pow(estimate - subjects.visits[row].scores.values[0], 2.0);
        }
        assert_true(sqrt(squares / 150.0) < 0.7 * model_summary(model)->internal_prior.rmse[0]);
    }
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

/* A cohort with every kind of gap, and subjects with some too. */
static struct table gappy_cohort(uint64_t seed, size_t people)
{
    struct table cohort = cohort_new(seed, people, 2, 1.0);
    struct random random = {seed};
    for (size_t row = 0; row < cohort.count; row++) {
        struct visit *visit = &cohort.visits[row];
        withhold(visit, row % ALL_FEATURES, row % ALL_FEATURES + 1);
        withhold(visit, row % 4 == 0 ? FIRST_PET : ALL_FEATURES, ALL_FEATURES);
        visit->diagnosis = random_below(&random, 5) == 0 ? NULL : visit->diagnosis;
        visit->scores.count = random_below(&random, 3) == 0 ? 0 : 1;
    }
    return cohort;
}

static struct table reversed_copy(const struct table *table)
{
    struct table copy = {0};
    struct error error;
    size_t index = 0;
    for (size_t feature = ALL_FEATURES; feature-- > 0;) {
        assert_int_equal(table_add_feature(&index, &copy, table->features.items[feature], &error),
                         0);
    }
    assert_int_equal(table_add_score(&index, &copy, "mmse", &error), STATUS_OK);
    for (size_t row = table->count; row-- > 0;) {
        struct visit *visit = NULL;
        assert_int_equal(table_add_visit(&visit, &copy, &error), STATUS_OK);
        *visit = table->visits[row];
        visit->features = (struct cells){0};
        for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
            double value = table->visits[row].features.values[ALL_FEATURES - 1 - feature];
            assert_int_equal(table_set_feature(&copy, visit, feature, value, &error), STATUS_OK);
        }
    }
    return copy;
}

static void order_and_threads_do_not_change_the_model(void **state)
{
    (void)state;
    struct table cohort = gappy_cohort(3, 40);
    struct table reversed = reversed_copy(&cohort);
    struct model *models[2] = {fitted(&cohort), NULL};
    struct error error;
    assert_int_equal(model_fit(&models[1], &reversed, &(struct fit_options){.threads = 3}, &error),
                     0);
    unsigned char *bytes[2] = {NULL};
    size_t sizes[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(model_encode(&bytes[i], &sizes[i], models[i], &error), STATUS_OK);
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_true(memcmp(bytes[0], bytes[1], sizes[0]) == 0);
    assert_true(answer_gap(asked(models[0], &cohort, 0, ENGINE_FUSED),
                           asked(models[1], &reversed, cohort.count - 1, ENGINE_FUSED)) <= SAME);
    for (size_t i = 0; i < 2; i++) {
        free(bytes[i]);
        model_free(models[i]);
    }
    table_free(&cohort);
    table_free(&reversed);
}

static void a_decoded_model_answers_alike_and_damage_is_caught(void **state)
{
    (void)state;
    struct table cohort = gappy_cohort(4, 30);
    struct table subjects = gappy_cohort(5, 4);
    struct model *model = fitted(&cohort);
    struct model *decoded = NULL;
    struct error error;
    unsigned char *bytes = NULL;
    size_t size = 0;
    assert_int_equal(model_encode(&bytes, &size, model, &error), STATUS_OK);
    assert_int_equal(model_decode(&decoded, bytes, size, &error), STATUS_OK);
    assert_same_answers(model, decoded, &subjects);
    assert_same_answers(model, decoded, &cohort);
    model_free(decoded);
    for (size_t place = 0; place < size; place += 1 + place / 2) {
        assert_int_equal(model_decode(&decoded, bytes, place, &error), STATUS_DAMAGED);
        bytes[place] ^= 0x10;
        assert_int_equal(model_decode(&decoded, bytes, size, &error), STATUS_DAMAGED);
        bytes[place] ^= 0x10;
    }
    free(bytes);
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

static void patterns_are_cached_and_come_back_the_same(void **state)
{
    (void)state;
    struct table cohort = cohort_new(6, 24, 1, 1.5);
    struct table subjects = cohort_new(7, 25, 1, 1.5);
    struct model *model = fitted(&cohort);
    assert_true(answers_at_once(model, &subjects, 0));
    /* Each row keeps one cell of PET, or two. */
    for (size_t row = 0; row < subjects.count; row++) {
        for (size_t region = 0; region < REGIONS; region++) {
            if (region != row % REGIONS && region != (row + row / REGIONS) % REGIONS) {
                withhold(&subjects.visits[row], FIRST_PET + region, FIRST_PET + region + 1);
            }
        }
    }
    assert_false(answers_at_once(model, &subjects, 0));
    struct prediction first = asked(model, &subjects, 0, ENGINE_FUSED);
    assert_true(answers_at_once(model, &subjects, 0));
    assert_true(mean_log_loss(model, &subjects, ENGINE_FUSED) < log(3.0));
    assert_false(answers_at_once(model, &subjects, 0));
    assert_true(answer_gap(first, asked(model, &subjects, 0, ENGINE_FUSED)) <= SAME);
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

static void a_withheld_modality_costs_no_more_than_never_having_it(void **state)
{
    (void)state;
    struct table cohort = cohort_new(8, 120, 1, 1.0);
    struct table subjects = cohort_new(9, 300, 1, 1.0);
    struct model *both = fitted(&cohort);
    for (size_t row = 0; row < subjects.count; row++) {
        withhold(&subjects.visits[row], FIRST_PET, ALL_FEATURES);
        withhold(&cohort.visits[row % cohort.count], FIRST_PET, ALL_FEATURES);
    }
    struct model *mri = fitted(&cohort);
    assert_int_equal(asked(both, &subjects, 0, ENGINE_FUSED).missing_modalities, 2);
    assert_true(mean_log_loss(both, &subjects, ENGINE_FUSED) <
                1.01 * mean_log_loss(mri, &subjects, ENGINE_FUSED));
    withhold(&subjects.visits[0], 0, ALL_FEATURES);
    assert_true(asked(both, &subjects, 0, ENGINE_FUSED).abstained);
    model_free(both);
    model_free(mri);
    table_free(&cohort);
    table_free(&subjects);
}

static void labels_alone_or_scores_alone_suffice(void **state)
{
    (void)state;
    struct table cohort = cohort_new(10, 60, 1, 1.5);
    struct table subjects = cohort_new(11, 3, 1, 3.0);
    struct model *labels = fitted_by(&cohort, &(struct method){.learning = LEARN_LABELS});
    assert_int_equal(model_summary(labels)->scores.count, 0);
    assert_int_equal(asked(labels, &subjects, 2, ENGINE_FUSED).diagnosis, AD);
    for (size_t row = 0; row < cohort.count; row++) {
        cohort.visits[row].diagnosis = NULL;
    }
    struct model *scores = fitted(&cohort);
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        struct prediction ill = asked(scores, &subjects, 2, engine);
        assert_int_equal(ill.diagnosis, NO_INDEX);
        assert_true(ill.scores[0] + 3.0 < asked(scores, &subjects, 0, engine).scores[0]);
    }
    model_free(labels);
    model_free(scores);
    table_free(&cohort);
    table_free(&subjects);
}

static void tiny_or_featureless_cohorts_are_refused_or_answered(void **state)
{
    (void)state;
    struct table subjects = cohort_new(13, 3, 1, 1.0);
    for (size_t people = 0; people <= 9; people++) {
        struct table cohort = cohort_new(12, people, 1 + people % 2, 1.0);
        for (size_t row = 0; row < cohort.count; row++) {
            /* Everyone alike; or a modality that one person has. */
            for (size_t feature = 0; people == 8 && feature < ALL_FEATURES; feature++) {
                cohort.visits[row].features.values[feature] = 20.0;
            }
            withhold(&cohort.visits[row], people == 9 && row > 1 ? 0 : FIRST_PET, FIRST_PET);
        }
        if (people < MIN_PEOPLE) {
            struct model *model = NULL;
            struct error error;
            assert_int_equal(model_fit(&model, &cohort, &(struct fit_options){0}, &error),
                             STATUS_INVALID);
            assert_string_equal(error.code, "too_few_subjects");
        } else {
            struct model *model = fitted(&cohort);
            withhold(&subjects.visits[1], FIRST_PET, ALL_FEATURES);
            for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
                assert_true(mean_log_loss(model, &subjects, engine) < 1.5);
                assert_true(isfinite(asked(model, &subjects, 1, engine).scores[0]));
            }
            model_free(model);
        }
        table_free(&cohort);
    }
    table_free(&subjects);
}

static void plain_mci_beside_its_subtypes_means_either(void **state)
{
    (void)state;
    struct table cohort = cohort_new(14, 90, 1, 2.0);
    const char *const kinds[] = {"MCI-C", "MCI-NC", "MCI", "MCI", "MCI"};
    for (size_t row = 1; row < cohort.count; row += 3) {
        cohort.visits[row].diagnosis = kinds[row / 3 % 5];
    }
    struct model *model = fitted(&cohort);
    const struct model_summary *summary = model_summary(model);
    assert_int_equal(summary->classes.count, 4);
    assert_int_equal(summary->unlabelled_visits, 0);
    assert_true(fabs(summary->prior[1] + summary->prior[2] - 1.0 / 3.0) < 1e-12);
    model_free(model);
    table_free(&cohort);
}

static void each_variant_learns_and_differs_from_the_default(void **state)
{
    (void)state;
    const struct group_member pair[] = {{"mri:0", "memory"}, {"pet:1", "memory"}};
    const struct {
        struct method method;
        enum engine engine;
    } variants[] = {
        {{.graph = GRAPH_STATIC, .without_metric = true}, ENGINE_HYPERGRAPH},
        {{.graph = GRAPH_SIMPLE}, ENGINE_HYPERGRAPH},
        {{.without_metric = true, .paper_grid = true}, ENGINE_HYPERGRAPH},
        {{.fixed = 1U << NEIGHBOURS, .values.neighbours = 7}, ENGINE_HYPERGRAPH},
        {{.grouping = GROUP_MODALITY}, ENGINE_MBK},
        {{.grouping = GROUP_REGION}, ENGINE_MBK},
        {{.group_members = pair, .group_member_count = 2}, ENGINE_MBK},
        {{.mbk_as_printed = true}, ENGINE_MBK},
    };
    struct table cohort = cohort_new(15, 60, 1, 1.5);
    struct table subjects = cohort_new(16, 60, 1, 1.5);
    struct model *usual = fitted(&cohort);
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct method method = variants[i].method;
        method.skipped = ~(1U << variants[i].engine);
        struct model *model = fitted_by(&cohort, &method);
        double loss = mean_log_loss(model, &subjects, variants[i].engine);
        assert_true(loss < 0.9 * log(3.0));
        assert_true(fabs(loss - mean_log_loss(usual, &subjects, variants[i].engine)) > 1e-6);
        model_free(model);
    }
    model_free(usual);
    table_free(&cohort);
    table_free(&subjects);
}

static void a_joint_batch_informs_itself(void **state)
{
    (void)state;
    struct table cohort = cohort_new(17, 60, 1, 1.5);
    struct table subjects = cohort_new(18, 15, 2, 1.5);
    withhold(&subjects.visits[4], FIRST_PET, ALL_FEATURES);
    struct table reversed = reversed_copy(&subjects);
    struct model *model = fitted(&cohort);
    struct prediction joint[2][30];
    struct error error;
    assert_int_equal(model_predict_jointly(joint[0], model, &subjects,
                                           &(struct question){.engine = ENGINE_HYPERGRAPH}, &error),
                     0);
    assert_int_equal(model_predict_jointly(joint[1], model, &reversed,
                                           &(struct question){.engine = ENGINE_HYPERGRAPH}, &error),
                     0);
    size_t right = 0;
    for (size_t row = 0; row < subjects.count; row++) {
        assert_true(answer_gap(joint[0][row], joint[1][subjects.count - 1 - row]) <= SAME);
        right += joint[0][row].diagnosis == NC - row / 2 % 3;
    }
    assert_true(right >= 24);
    assert_true(answer_gap(joint[0][2], asked(model, &subjects, 2, ENGINE_HYPERGRAPH)) > 1e-4);
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
    table_free(&reversed);
}

static bool stop_halfway(void *context, double done)
{
    double *last = context;
    assert_true(done >= *last);
    *last = done;
    return done < 0.5;
}

static void a_batch_cannot_harden_itself_to_certainty(void **state)
{
    (void)state;
    struct table cohort = cohort_new(17, 60, 1, 0.7);
    struct table subjects = cohort_new(18, 30, 1, 0.7);
    struct model *model =
        fitted_by(&cohort, &(struct method){.fixed = 1U << BETA, .values.beta = 10.0});
    struct prediction joint[30];
    struct error error;
    assert_int_equal(model_predict_jointly(joint, model, &subjects,
                                           &(struct question){.engine = ENGINE_HYPERGRAPH}, &error),
                     STATUS_OK);
    for (size_t row = 0; row < subjects.count; row++) {
        struct prediction alone = asked(model, &subjects, row, ENGINE_HYPERGRAPH);
        for (size_t label = AD; label <= NC; label++) {
            assert_true(fabs(log(joint[row].probabilities[label] / alone.probabilities[label])) <
                        0.4);
        }
    }
    model_free(model);
    table_free(&cohort);
    table_free(&subjects);
}

static void a_heavy_label_term_still_beats_the_prior(void **state)
{
    (void)state;
    struct table cohort = cohort_new(19, 99, 1, 1.0);
    struct table subjects = cohort_new(20, 90, 1, 1.0);
    for (size_t row = 2; row < 30; row += 3) {
        withhold(&cohort.visits[row], 0, ALL_FEATURES); /* uneven classes */
    }
    const double betas[] = {30.0, 1000.0};
    for (size_t i = 0; i < 2; i++) {
        struct model *model =
            fitted_by(&cohort, &(struct method){.fixed = 1U << BETA, .values.beta = betas[i]});
        assert_true(mean_log_loss(model, &subjects, ENGINE_HYPERGRAPH) < 0.75 * log(3.0));
        model_free(model);
    }
    table_free(&cohort);
    table_free(&subjects);
}

static void a_fit_reports_progress_and_can_be_cancelled(void **state)
{
    (void)state;
    struct table cohort = cohort_new(19, 30, 1, 1.0);
    double last = 0.0;
    struct fit_options options = {.progress = stop_halfway, .context = &last};
    struct model *model = NULL;
    struct error error;
    assert_int_equal(model_fit(&model, &cohort, &options, &error), STATUS_CANCELLED);
    assert_true(last >= 0.5 && last < 0.7);
    assert_null(model);
    table_free(&cohort);
}

static bool stop_at_once(void *context, double done)
{
    *(double *)context = done;
    return false;
}

static void a_fit_can_be_cancelled_before_any_task_ends(void **state)
{
    (void)state;
    struct table cohort = cohort_new(19, 30, 1, 1.0);
    double last = 1.0;
    struct fit_options options = {.progress = stop_at_once, .context = &last};
    struct model *model = NULL;
    struct error error;
    assert_int_equal(model_fit(&model, &cohort, &options, &error), STATUS_CANCELLED);
    assert_true(last == 0.0);
    table_free(&cohort);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_beats_the_prior),
        cmocka_unit_test(order_and_threads_do_not_change_the_model),
        cmocka_unit_test(a_decoded_model_answers_alike_and_damage_is_caught),
        cmocka_unit_test(patterns_are_cached_and_come_back_the_same),
        cmocka_unit_test(a_withheld_modality_costs_no_more_than_never_having_it),
        cmocka_unit_test(labels_alone_or_scores_alone_suffice),
        cmocka_unit_test(tiny_or_featureless_cohorts_are_refused_or_answered),
        cmocka_unit_test(plain_mci_beside_its_subtypes_means_either),
        cmocka_unit_test(each_variant_learns_and_differs_from_the_default),
        cmocka_unit_test(a_joint_batch_informs_itself),
        cmocka_unit_test(a_batch_cannot_harden_itself_to_certainty),
        cmocka_unit_test(a_heavy_label_term_still_beats_the_prior),
        cmocka_unit_test(a_fit_reports_progress_and_can_be_cancelled),
        cmocka_unit_test(a_fit_can_be_cancelled_before_any_task_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
