/* A dismissal lasts as long as the process, so it has a test program to itself. */
#include "core/model/parts.h"
#include "tests/unit/cohorts.h"

static void a_dismissal_ends_fits_and_joint_transduction(void **state)
{
    (void)state;
    struct table cohort = cohort_new(6, 24, 1, 1.5);
    struct table subjects = cohort_new(7, 2, 1, 1.5);
    struct model *model = fitted(&cohort);
    withhold(&subjects.visits[1], FIRST_PET, ALL_FEATURES);
    crews_dismiss();
    struct prediction answer;
    struct question question = {0};
    struct error error;
    assert_int_equal(model_predict(&answer, model, &subjects, 0, &question, &error), STATUS_OK);
    assert_int_equal(model_predict(&answer, model, &subjects, 1, &question, &error),
                     STATUS_CANCELLED);
    assert_false(answers_at_once(model, &subjects, 1));
    subjects.count = 1;
    assert_int_equal(model_predict_jointly(&answer, model, &subjects, &question, &error),
                     STATUS_CANCELLED);
    const struct hypergraph *graph = &model->complete->fits[0].graph;
    struct matrix point = {graph->points, 1, graph->view_start[graph->views]};
    struct inference inference;
    assert_int_equal(hypergraph_transduce(&inference, graph, point, &(uint32_t){0}, &error),
                     STATUS_CANCELLED);
    model_free(model);
    table_free(&subjects);
    table_free(&cohort);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dismissal_ends_fits_and_joint_transduction)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
