/* Models and the jobs that fit them. */
#include <signal.h>

#include "tests/http/fixtures.h"

#define NEWCOMER "{'subject_id':'X','diagnosis':'NC','features':{'mri':{'a':2.2,'b':1.1}}}"

static void fit_with_and_without_waiting(void **state)
{
    fit_small_cohort(*state);
    struct response *model = expect(*state, 201, "POST", "c/models?wait=true");
    assert_string_equal(header_of(model, "Location"), "/v1/cohorts/c/models/2");
    assert_json(model, "classes", "['AD','NC']");
    assert_json(model, "people", "24");
    assert_string_equal(expect(*state, 200, "GET", "c/models/2")->body, model->body);

    const char *job = header_of(expect(*state, 202, "POST", "c/models"), "Location");
    struct response *done = await_value(*state, job, "state", "\"succeeded\"");
    assert_json(done, "result", "{'model':{'version':3}}");
    assert_json(done, "progress", "1.0");
    refuse(*state, 409, "job_finished", "POST", format(*state, "%s/cancel", job));

    struct response *page = expect(*state, 200, "GET", "c/models?limit=2");
    assert_json(page, "models/0/serving", "true");
    assert_json(page, "models/1/serving", "false");
    page = expect(*state, 200, "GET",
                  format(*state, "c/models?cursor=%s", text_at(page, "next_cursor")));
    assert_json(page, "models/0/version", "1");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/jobs?kind=fit"), "jobs"), 3);
    assert_json(expect(*state, 200, "GET", "c/jobs?state=failed"), "jobs", "[]");
    refuse(*state, 404, "unknown_model", "GET", "c/models/4");
    refuse(*state, 404, "unknown_job", "GET", "c/jobs/x");
    refuse(*state, 422, "unknown_field", "POST", "c/models", .json = "{'k':5}");
}

static void a_burst_of_changes_is_refitted_in_the_background(void **state)
{
    enum {
        BURST = 8
    };
    fit_small_cohort(*state);
    struct response *posts[BURST];
    for (int i = 0; i < BURST; i++) {
        posts[i] = begin(*state, "POST", "c/subjects",
                         .json = format(*state,
                                        "{'subject_id':'N%d','diagnosis':'AD',"
                                        "'features':{'mri':{'a':2.%d}}}",
                                        i, i));
    }
    for (int i = 0; i < BURST; i++) {
        finish_with(posts[i], 201);
    }
    struct response *cohort = await_value(*state, "c", "model/changes_behind", "0");
    assert_true(number_at(cohort, "model/version") < 1 + BURST / 2);
    assert_json(expect(*state, 200, "GET", "c/models"), "models/0/people", "32");
}

static void a_pinned_model_keeps_its_answers_and_is_not_pruned(void **state)
{
    fit_small_cohort(*state);
    struct response *before = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    refuse(*state, 409, "unknown_model", "PATCH", "c", .json = "{'pinned_version':2}");
    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':1}");
    expect(*state, 201, "POST", "c/subjects", .json = NEWCOMER);
    while (number_at(expect(*state, 201, "POST", "c/models?wait=true"), "version") < 12) {
    }
    assert_json(expect(*state, 200, "GET", "c/models/1"), "pinned", "true");
    expect(*state, 404, "GET", "c/models/2");
    expect(*state, 200, "GET", "c/models/3");
    struct response *after = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(after, "model", "{'version':1,'changes_behind':1}");
    assert_same_numbers(after->json, before->json);

    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':null}");
    assert_json(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS), "model",
                "{'version':12,'changes_behind':0}");
}

static void an_unfittable_cohort_gives_the_error_of_its_fit(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .json = NEWCOMER);
    const char *code = text_at(expect(*state, 422, "POST", "c/models?wait=true"), "code");
    struct response *jobs = expect(*state, 200, "GET", "c/jobs");
    assert_string_equal(text_at(jobs, "jobs/0/error/code"), code);
    assert_string_equal(
        text_at(expect(*state, 422, "POST", "c/predictions", .json = ANONYMOUS), "code"), code);
    assert_string_equal(expect(*state, 200, "GET", "c/jobs")->body, jobs->body);
    expect(*state, 201, "POST", "c/subjects", .csv = small_table(*state));
    expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
}

static void damage_models(struct daemon *daemon)
{
    daemon_stop(daemon, SIGTERM);
    daemon_sql(daemon, "UPDATE model_chunk SET bytes = substr(bytes, 1, length(bytes) / 2)");
    daemon_start(daemon, NULL);
}

static void a_damaged_model_is_refitted(void **state)
{
    fit_small_cohort(*state);
    struct response *before = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    damage_models(*state);
    struct response *after = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(after, "model/version", "2");
    assert_same_numbers(after->json, before->json);
    expect(*state, 404, "GET", "c/models/1");
}

static void any_route_drops_a_damaged_model(void **state)
{
    fit_small_cohort(*state);
    const char *predictions[2];
    for (size_t i = 0; i < 2; i++) {
        predictions[i] =
            header_of(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS), "Location");
        expect(*state, 201, "POST", "c/models?wait=true");
    }
    damage_models(*state);
    expect(*state, 200, "GET", predictions[0], .header = "Accept: application/pdf");
    refuse(*state, 404, "model_dropped", "GET", format(*state, "%s/explanation", predictions[1]));
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/models"), "models"), 1);
    expect(*state, 200, "GET", "c/subjects/P00/trajectory");
    await_value(*state, "c", "model/version", "4");
    damage_models(*state);
    refuse(*state, 404, "unknown_model", "GET", "c/models/4/map");
    await_value(*state, "c", "model/version", "5");
}

#define FAR_FUTURE "9000000000000000"

/* What a crash leaves of a model that was being stored, here by a machine whose clock was ahead. */
static void leave_half_a_model(struct daemon *daemon)
{
    daemon_stop(daemon, SIGTERM);
    daemon_sql(daemon, "INSERT INTO model (id, cohort, job, changes, created_at, card)"
                       " SELECT " FAR_FUTURE ", cohort, job, changes, 1, card FROM model");
    daemon_sql(daemon, "INSERT INTO model_member SELECT " FAR_FUTURE ", subject FROM model_member");
    daemon_sql(daemon, "INSERT INTO model_chunk SELECT " FAR_FUTURE ", 0, substr(bytes, 1, 99)"
                       " FROM model_chunk LIMIT 1");
    daemon_start(daemon, NULL);
}

static void half_a_model_is_never_seen_and_goes_with_the_next_fit(void **state)
{
    fit_small_cohort(*state);
    leave_half_a_model(*state);
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/models"), "models"), 1);
    assert_json(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS), "model/version",
                "1");
    /* A sweep follows its fit's reply, so a few fits give it time. */
    unsigned rounds = 0;
    for (bool is_left = true; is_left; keep_waiting(&rounds)) {
        expect(*state, 201, "POST", "c/models?wait=true");
        expect(*state, 201, "POST", "c/models?wait=true");
        daemon_stop(*state, SIGTERM);
        is_left = daemon_sql(*state, "SELECT count(*) FROM model WHERE id = " FAR_FUTURE) != 0;
        daemon_start(*state, NULL);
        assert_true(rounds < 5);
    }
}

static void half_a_model_is_erased_with_its_members(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':1}");
    leave_half_a_model(*state);
    const char *subject =
        text_at(expect(*state, 200, "GET", "c/subjects"), "subjects/0/subject_id");
    expect(*state, 204, "DELETE", format(*state, "c/subjects/%s", subject));
    assert_json(expect(*state, 200, "GET", "c"), "pinned_version", "null");
    daemon_stop(*state, SIGTERM);
    assert_int_equal(
        daemon_sql(*state, "SELECT count(*) FROM model_chunk WHERE model = " FAR_FUTURE), 0);
}

static void a_full_queue_refuses_and_cancelling_releases(void **state)
{
    const char *job = start_slow_fit(*state);
    struct response *waiting = fill_waiting_room(*state, job);
    expect(*state, 200, "GET", "/healthz");

    /* The fit's report of its progress may be in the writer's one place. */
    const char *cancel = format(*state, "%s/cancel", job);
    struct response *reply = NULL;
    for (unsigned rounds = 0; (reply = finish(begin(*state, "POST", cancel)))->status == 503;) {
        keep_waiting(&rounds);
    }
    assert_int_equal(reply->status, 200);
    assert_json(reply, "state", "'cancelled'");
    assert_json(finish_with(waiting, 409), "code", "'job_cancelled'");
    assert_json(expect(*state, 200, "GET", "slow/models"), "models", "[]");
}

static void other_cohorts_are_served_during_a_fit(void **state)
{
    const char *job = start_slow_fit(*state);
    assert_string_equal(header_of(expect(*state, 202, "POST", "slow/models"), "Location"), job);
    expect(*state, 400, "POST", "slow/predictions", .json = "{");
    fit_small_cohort(*state);
    expect(*state, 404, "GET", "c/jobs/1");
    expect(*state, 204, "DELETE", "slow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(fit_with_and_without_waiting),
        daemon_test(a_burst_of_changes_is_refitted_in_the_background),
        daemon_test(a_pinned_model_keeps_its_answers_and_is_not_pruned),
        daemon_test(an_unfittable_cohort_gives_the_error_of_its_fit),
        daemon_test(a_damaged_model_is_refitted),
        daemon_test(any_route_drops_a_damaged_model),
        daemon_test(half_a_model_is_never_seen_and_goes_with_the_next_fit),
        daemon_test(half_a_model_is_erased_with_its_members),
        daemon_test(a_full_queue_refuses_and_cancelling_releases),
        daemon_test(other_cohorts_are_served_during_a_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
