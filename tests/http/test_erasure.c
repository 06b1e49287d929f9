#include <signal.h>

#include "tests/http/fixtures.h"

static void erasing_an_enrolled_person_drops_their_models(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .csv = small_table(*state), .key = "upload");
    const char *prediction = header_of(
        expect(*state, 201, "POST", "c/subjects/P03/visits/bl/predictions", .key = "score"),
        "Location");
    const char *kept =
        header_of(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS), "Location");
    expect(*state, 201, "POST", "c/models?wait=true");
    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':1}");

    expect(*state, 204, "DELETE", "c/subjects/P03");
    expect(*state, 404, "DELETE", "c/subjects/P03");
    expect(*state, 404, "GET", "c/subjects/P03");
    expect(*state, 404, "GET", prediction);
    expect(*state, 404, "POST", "c/subjects/P03/visits/bl/predictions");
    refuse(*state, 409, "reply_erased", "POST", "c/subjects/P03/visits/bl/predictions",
           .key = "score");
    expect(*state, 404, "GET", "c/models/1");
    expect(*state, 404, "GET", "c/models/2");
    expect(*state, 200, "GET", kept);
    assert_json(expect(*state, 200, "GET", "c"), "pinned_version", "null");
    assert_json(expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS), "model",
                "{'version':3,'changes_behind':0}");
    assert_json(expect(*state, 200, "GET", "c/models/3"), "people", "23");
    daemon_stop(*state, SIGTERM);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM idempotency"), 0);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM subject"), 23);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM vector"), 2 * 23);
    assert_int_equal(daemon_sql(*state, "SELECT count(DISTINCT model) FROM model_chunk"), 1);
}

static void a_model_that_never_saw_them_stays(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 201, "POST", "c/subjects",
           .json = "{'subject_id':'X','diagnosis':'AD'," LIKE_AD "}");
    int version = number_at(expect(*state, 201, "POST", "c/models?wait=true"), "version");
    /* With their last visit gone, they are still in the model. */
    expect(*state, 204, "DELETE", "c/subjects/X/visits/bl");
    expect(*state, 204, "DELETE", "c/subjects/X");
    expect(*state, 200, "GET", "c/models/1");
    expect(*state, 404, "GET", format(*state, "c/models/%d", version));
    struct response *next = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_true(number_at(next, "model/version") > version);
}

static void erasing_someone_only_scored_leaves_the_model(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 201, "POST", "c/predictions", .csv = "subject_id,mri:a\nX,1\nY,2\n", .key = "a");
    struct response *anonymous =
        expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS, .key = "b");
    expect(*state, 204, "DELETE", "c/subjects/X");
    expect(*state, 204, "DELETE", header_of(anonymous, "Location"));
    struct response *left = expect(*state, 200, "GET", "c/predictions");
    assert_int_equal(size_at(left, "predictions"), 1);
    assert_json(left, "predictions/0/subject_id", "'Y'");
    assert_json(expect(*state, 200, "GET", "c"), "model", "{'version':1,'changes_behind':0}");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/jobs"), "jobs"), 1);
    expect(*state, 204, "DELETE",
           format(*state, "c/predictions/%s", text_at(left, "predictions/0/id")));
    expect(*state, 404, "DELETE", "c/subjects/Y");
    daemon_stop(*state, SIGTERM);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM idempotency"), 0);
}

static void a_late_retry_does_not_undo_an_erasure(void **state)
{
    const char *batch = "subject_id,mri:a\nX,1\nY,2\n";
    expect(*state, 201, "POST", "c/subjects", .csv = small_table(*state), .key = "upload");
    expect(*state, 201, "POST", "c/predictions", .csv = batch, .key = "batch");
    expect(*state, 204, "DELETE", "c/subjects/X");
    expect(*state, 204, "DELETE", "c/subjects/P03");
    refuse(*state, 409, "reply_erased", "POST", "c/subjects", .csv = small_table(*state),
           .key = "upload");
    refuse(*state, 409, "reply_erased", "POST", "c/predictions", .csv = batch, .key = "batch");
    expect(*state, 404, "GET", "c/subjects/P03");
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/predictions"), "predictions"), 1);
    expect(*state, 201, "POST", "c/predictions", .csv = batch, .key = "meant anew");

    daemon_stop(*state, SIGTERM);
    daemon_sql(*state, "UPDATE spent_request SET created_at = 1");
    daemon_sql(*state, "UPDATE idempotency SET created_at = 1");
    daemon_start(*state, NULL);
    daemon_stop(*state, SIGTERM);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM spent_request"), 0);
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM idempotency"), 0);
}

static void a_fit_in_flight_starts_again_without_them(void **state)
{
    const char *job = start_slow_fit(*state);
    const char *started = text_at(expect(*state, 200, "GET", job), "started_at");
    expect(*state, 204, "DELETE", "slow/subjects/" SLOW_SUBJECT);
    assert_string_not_equal(text_at(await_value(*state, job, "state", "\"running\""), "started_at"),
                            started);
}

/* Whether the erasure falls before, in or after the fit, no model may be left with the person. */
static void erasure_races_with_fits_and_predictions(void **state)
{
    fit_small_cohort(*state);
    for (int erased = 1; erased <= 4; erased++) {
        const char *subject = format(*state, "c/subjects/P%02d", erased);
        expect(*state, 202, "POST", "c/models");
        struct response *scored =
            begin(*state, "POST", format(*state, "%s/visits/bl/predictions", subject));
        struct response *other = begin(*state, "POST", "c/predictions", .json = ANONYMOUS);
        expect(*state, 204, "DELETE", subject);
        finish(scored);
        assert_true(scored->status == 201 || scored->status == 404);
        finish_with(other, 201);
        expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
        expect(*state, 404, "DELETE", subject);
        struct response *models = expect(*state, 200, "GET", "c/models");
        assert_true(size_at(models, "models") > 0);
        for (size_t i = 0; i < size_at(models, "models"); i++) {
            assert_int_equal(number_at(models, format(*state, "models/%zu/people", i)),
                             SMALL_COHORT - erased);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(erasing_an_enrolled_person_drops_their_models),
        daemon_test(a_model_that_never_saw_them_stays),
        daemon_test(erasing_someone_only_scored_leaves_the_model),
        daemon_test(a_late_retry_does_not_undo_an_erasure),
        daemon_test(a_fit_in_flight_starts_again_without_them),
        daemon_test(erasure_races_with_fits_and_predictions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
