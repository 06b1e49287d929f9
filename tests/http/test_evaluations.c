/* Evaluations as jobs, and the method as a cohort's setting. */
#include <signal.h>
#include <string.h>

#include "tests/http/fixtures.h"

#define QUICK "{'folds':3,'repeats':1}"
#define ENDLESS "{'folds':100,'repeats':100}"

static json_t *parse(struct daemon *daemon, const char *text)
{
    json_t *json = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    assert_int_equal(json_array_append_new(daemon->parsed, json), 0);
    return json;
}

static void the_service_reports_what_the_command_line_does(void **state)
{
    fit_small_cohort(*state);
    struct response *made = expect(*state, 201, "POST", "c/evaluations?wait=true", .json = QUICK);
    const char *path = header_of(made, "Location");
    assert_string_equal(expect(*state, 200, "GET", path)->body, made->body);
    assert_json(made, "design", "{'folds':3,'repeats':1,'sites':[]}");
    assert_json(made, "results/linear/classes/AD/predicted_as", "{'NC':0.0,'AD':12.0}");
    assert_json(made, "results/linear/classes/AD/roc/0", "[0.0,1.0]");
    assert_true(size_at(made, "traces/energy") > 0);
    assert_null(strstr(made->body, "P01"));

    const char *file = write_file(*state, "cohort.csv", small_table(*state));
    json_t *printed =
        parse(*state, neurodx(*state, 0, "evaluate", "--json", "--folds=3", "--repeats=1", file));
    assert_true(json_equal(at(printed, "results"), at(made->json, "results")));
    struct response *first =
        expect(*state, 200, "GET", format(*state, "%s/predictions?limit=20", path));
    struct response *rest =
        expect(*state, 200, "GET",
               format(*state, "%s/predictions?cursor=%s", path, text_at(first, "next_cursor")));
    json_array_extend(at(first->json, "predictions"), at(rest->json, "predictions"));
    assert_true(json_equal(at(printed, "predictions"), at(first->json, "predictions")));

    struct response *list = expect(*state, 200, "GET", "c/evaluations");
    assert_json(list, "evaluations/0/skill/diagnosis", "true");
    assert_json(list, "evaluations/0/results", NULL);
    expect(*state, 204, "DELETE", path);
    refuse(*state, 404, "unknown_evaluation", "GET", path);
}

static void bad_options_are_refused_with_their_place(void **state)
{
    fit_small_cohort(*state);
    assert_json(
        refuse(*state, 422, "invalid_setting", "POST", "c/evaluations", .json = "{'folds':1}"),
        "pointer", "'/folds'");
    assert_json(refuse(*state, 422, "invalid_setting", "POST", "c/evaluations",
                       .json = "{'method':{'graph':'hyper'}}"),
                "pointer", "'/method/graph'");
    refuse(*state, 422, "unknown_setting", "POST", "c/evaluations", .json = "{'fold':3}");
    assert_json(expect(*state, 200, "GET", "c/jobs?kind=evaluation"), "jobs", "[]");
    refuse(*state, 422, "unknown_class", "POST", "c/evaluations?wait=true",
           .json = "{'task':'NC/FTD'}");
    assert_json(expect(*state, 200, "GET", "c/evaluations"), "evaluations", "[]");
}

static void a_long_evaluation_blocks_no_refit_and_can_be_cancelled(void **state)
{
    expect(*state, 201, "POST", "c/subjects",
           .csv = neurodx(*state, 0, "simulate", "--subjects", "100"));
    const char *job =
        header_of(expect(*state, 202, "POST", "c/evaluations", .json = ENDLESS), "Location");
    for (unsigned rounds = 0;
         json_number_value(at(expect(*state, 200, "GET", job)->json, "progress")) == 0.0;) {
        keep_waiting(&rounds);
    }
    expect(*state, 201, "POST", "c/models?wait=true");
    assert_json(expect(*state, 200, "GET", job), "state", "'running'");
    expect(*state, 200, "POST", format(*state, "%s/cancel", job));
    expect(*state, 201, "POST", "c/evaluations?wait=true", .json = "{'folds':2,'repeats':1}");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/evaluations"), "evaluations"), 1);
}

static void an_erased_person_leaves_every_evaluation(void **state)
{
    fit_small_cohort(*state);
    const char *path = header_of(
        expect(*state, 201, "POST", "c/evaluations?wait=true", .json = QUICK, .key = "once"),
        "Location");
    const char *answers = format(*state, "%s/predictions", path);
    assert_non_null(strstr(expect(*state, 200, "GET", answers)->body, "P07"));
    expect(*state, 204, "DELETE", "c/subjects/P07");
    struct response *left = expect(*state, 200, "GET", answers);
    assert_int_equal(size_at(left, "predictions"), SMALL_COHORT - 1);
    assert_null(strstr(left->body, "P07"));
    assert_json(expect(*state, 200, "GET", path), "changes_behind", "1");
    struct response *kept =
        expect(*state, 201, "POST", "c/evaluations?wait=true", .json = QUICK, .key = "once");
    assert_string_equal(header_of(kept, "Location"), path);
    assert_null(strstr(kept->body, "P07"));
    daemon_stop(*state, SIGTERM);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM (SELECT answer AS text FROM"
                                        " held_out_answer UNION SELECT report FROM evaluation) t"
                                        " WHERE text LIKE '%P07%'"),
                     0);
    daemon_start(*state, NULL);
    expect(*state, 204, "DELETE", "c");
}

static void a_change_of_method_refits_and_is_evaluated(void **state)
{
    fit_small_cohort(*state);
    struct response *cohort =
        expect(*state, 200, "PATCH", "c", .json = "{'method':{'graph':'simple','neighbours':3}}");
    assert_json(cohort, "method/graph", "'simple'");
    assert_json(cohort, "model/changes_behind", "1");
    await_value(*state, "c", "model/version", "2");
    struct response *model = expect(*state, 200, "GET", "c/models/2");
    assert_json(model, "method/graph", "'simple'");
    assert_json(model, "hyperparameters/neighbours", "3");

    const char *train = write_file(*state, "cohort.csv", small_table(*state));
    const char *test = write_file(*state, "new.csv", "mri:a,mri:b,pet:c\n3,2,2\n");
    assert_same_numbers(
        at(expect(*state, 201, "POST", "c/predictions", .csv = read_file(*state, test))->json,
           "predictions/0"),
        parse(*state, neurodx(*state, 0, "predict", "--train", train, "--graph=simple",
                              "--neighbours=3", test)));

    struct response *made = expect(*state, 201, "POST", "c/evaluations?wait=true",
                                   .json = "{'folds':2,'repeats':1,'method':{'metric':'off'}}");
    assert_json(made, "settings/method/graph", "'simple'");
    assert_json(made, "settings/method/metric", "'off'");

    assert_json(expect(*state, 200, "PATCH", "c", .json = "{'method':{'graph':'simple'}}"),
                "model/changes_behind", "0");
    refuse(*state, 422, "unknown_feature", "PATCH", "c",
           .json = "{'method':{'groups':{'g':['mri:z']}}}");
    assert_json(expect(*state, 200, "PATCH", "c", .json = "{'method':null}"), "method/neighbours",
                "null");
}

static void a_batch_can_be_transduced_jointly(void **state)
{
    static const char batch[] = "mri:a,mri:b,pet:c\n3,2,2\n3.1,2,2\n2.9,2.1,2\n";
    fit_small_cohort(*state);
    struct response *joint = expect(
        *state, 201, "POST", "c/predictions?engine=hypergraph&transduction=joint", .csv = batch);
    struct response *single =
        expect(*state, 201, "POST", "c/predictions?engine=hypergraph", .csv = batch);
    assert_json(joint, "predictions/0/transduction", "'joint'");
    assert_false(json_equal(at(joint->json, "predictions/0/scores"),
                            at(single->json, "predictions/0/scores")));
    assert_same_numbers(
        at(joint->json, "predictions/0"),
        parse(*state, neurodx(*state, 0, "predict", "--engine=hypergraph", "--transduction=joint",
                              "--train", write_file(*state, "cohort.csv", small_table(*state)),
                              write_file(*state, "new.csv", batch))));
    expect(*state, 400, "POST", "c/predictions?transduction=both", .csv = batch);
}

/* Of every three people one is a control, one stays MCI and one converts. P1 left early. */
static void follow_up_splits_mci_in_fits_and_evaluations(void **state)
{
    expect(*state, 201, "POST", "/v1/cohorts", .json = "{'name':'c','classes':['AD','MCI','NC']}");
    const char *table = "subject_id,visit,diagnosis,mri:a\n";
    for (int i = 0; i < SMALL_COHORT; i++) {
        table = format(*state, "%sP%d,bl,%s,%d.%d\n", table, i, i % 3 ? "MCI" : "NC", i % 3, i);
        if (i % 3 != 0) {
            table = format(*state, "%sP%d,m%d,%s,\n", table, i, i < 3 ? 12 : 36,
                           i % 3 == 2 ? "AD" : "MCI");
        }
    }
    expect(*state, 201, "POST", "c/subjects", .csv = table);
    static const char derived[] = "{'applied':true,'horizon_months':36,'converting_visits':8,"
                                  "'stable_visits':7,'undecided_visits':1}";
    struct response *model = expect(*state, 201, "POST", "c/models?wait=true");
    assert_json(model, "classes", "['MCI-C','MCI-NC','NC']");
    assert_json(model, "conversion", derived);
    struct response *made = expect(*state, 201, "POST", "c/evaluations?wait=true", .json = QUICK);
    assert_json(made, "cohort/conversion", derived);
    assert_json(made, "cohort/class_people", "{'NC':8,'MCI-NC':7,'MCI-C':8}");
    assert_json(expect(*state, 200, "GET", "c/subjects/P2/visits/bl"), "diagnosis", "'MCI'");
    expect(*state, 200, "PATCH", "c", .json = "{'method':{'conversion':'off'}}");
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "classes", "['MCI','NC']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(the_service_reports_what_the_command_line_does),
        daemon_test(bad_options_are_refused_with_their_place),
        daemon_test(a_long_evaluation_blocks_no_refit_and_can_be_cancelled),
        daemon_test(an_erased_person_leaves_every_evaluation),
        daemon_test(a_change_of_method_refits_and_is_evaluated),
        daemon_test(a_batch_can_be_transduced_jointly),
        daemon_test(follow_up_splits_mci_in_fits_and_evaluations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
