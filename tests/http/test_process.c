/* Starting, stopping and crashing, and the safe defaults. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/http/fixtures.h"

static void assert_private(const char *path)
{
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
}

static void the_first_start_writes_a_private_token(void **state)
{
    struct daemon *daemon = *state;
    const char *path = format(daemon, "%s.token", daemon->database);
    assert_non_null(strstr(daemon_output(daemon), path));
    assert_private(path);
    assert_private(daemon->database);
    assert_private(format(daemon, "%s-wal", daemon->database));
    const char *token = format(daemon, "%.64s", read_file(daemon, path));
    assert_null(strstr(daemon_output(daemon), token));

    daemon_stop(daemon, SIGINT);
    assert_int_equal(unsetenv("NEURODX_ADMIN_TOKEN"), 0);
    assert_int_equal(chmod(daemon->database, 0644), 0);
    daemon_start(daemon, NULL);
    assert_private(daemon->database);
    assert_private(format(daemon, "%s-wal", daemon->database));
    assert_null(strstr(daemon_output(daemon), path));
    expect(daemon, 200, "GET", "/v1/cohorts", .token = token);
    refuse(daemon, 401, "invalid_token", "GET", "/v1/cohorts");
}

static void the_environments_token_is_its_first_line(void **state)
{
    daemon_stop(*state, SIGTERM);
    assert_int_equal(setenv("NEURODX_ADMIN_TOKEN", "from-a-file\n", 1), 0);
    daemon_start(*state, NULL);
    int id =
        number_at(expect(*state, 200, "GET", "/v1/tokens", .token = "from-a-file"), "tokens/0/id");
    expect(*state, 204, "DELETE", format(*state, "/v1/tokens/%d", id), .token = "from-a-file");
    daemon_stop(*state, SIGTERM);
    daemon_start(*state, NULL);
    assert_non_null(strstr(daemon_output(*state), "revoked"));
    expect(*state, 401, "GET", "/v1/tokens", .token = "from-a-file");
}

static void assert_refused(struct daemon *daemon, int exit_status, const char *database,
                           const char *address, const char *reason)
{
    assert_non_null(strstr(
        neurodx(daemon, exit_status, "serve", "--db", database, "--listen", address), reason));
}

static void unsafe_starts_are_refused(void **state)
{
    struct daemon *daemon = *state;
    const char *other = format(daemon, "%s/other.db", daemon->directory);
    assert_refused(daemon, 1, daemon->database, "127.0.0.1:0", "another neurodx");
    assert_refused(daemon, 1, other, daemon->url + strlen("http://"), "cannot listen");
    assert_refused(daemon, 2, other, "0.0.0.0:0", "--allow-plain-http");
    assert_refused(daemon, 2, other, "127.0.0.1:65536", "--listen");
    const char *table = write_file(daemon, "table.csv", small_table(daemon));
    assert_refused(daemon, 1, table, "127.0.0.1:0", "not a database");
    assert_string_equal(read_file(daemon, table), small_table(daemon));
    expect(daemon, 200, "GET", "/readyz");

    daemon_stop(daemon, SIGTERM);
    daemon_sql(daemon, "PRAGMA user_version = 999");
    assert_refused(daemon, 1, daemon->database, "127.0.0.1:0", "newer");
    daemon_sql(daemon, "PRAGMA application_id = 7");
    assert_refused(daemon, 1, daemon->database, "127.0.0.1:0", "not a neurodx database");
}

static void logs_hold_no_id_value_or_token(void **state)
{
    const char *subject = "{'subject_id':'SECRET','features':{'mri':{'a':7.654321}}}";
    daemon_stop(*state, SIGTERM);
    daemon_start(*state, "--log-requests");
    fit_small_cohort(*state);
    expect(*state, 201, "POST", "c/subjects", .json = subject);
    expect(*state, 201, "POST", "c/predictions", .json = subject);
    expect(*state, 400, "POST", "c/subjects", .json = "{SECRET");
    expect(*state, 200, "GET", "c/predictions?subject_id=SECRET");
    expect(*state, 404, "GET", "/SECRET");
    expect(*state, 401, "GET", "c", .token = "SECRET");
    expect(*state, 204, "DELETE", "c/subjects/SECRET");
    daemon_stop(*state, SIGTERM);
    const char *log = daemon_output(*state);
    assert_non_null(strstr(log, "/v1/cohorts/{cohort}/subjects/{id}\",\"status\":204"));
    assert_null(strstr(log, "SECRET"));
    assert_null(strstr(log, "7.654321"));
    assert_null(strstr(log, ADMIN_TOKEN));
}

static void sigterm_ends_a_fit_and_answers_who_waits(void **state)
{
    const char *job = start_slow_fit(*state);
    struct response *waiting = fill_waiting_room(*state, job);
    daemon_stop(*state, SIGTERM);
    assert_json(finish_with(waiting, 503), "code", "'shutting_down'");
    assert_int_equal(daemon_sql(*state, "SELECT count(*) FROM job WHERE state = 'running'"), 0);
    assert_int_equal(daemon_sql(*state, "SELECT max(deaths) FROM job"), 0);
    daemon_start(*state, NULL);
    await_value(*state, job, "state", "\"running\"");
}

static void a_job_survives_a_crash(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 201, "POST", "c/subjects", .json = "{'subject_id':'X'," LIKE_NC "}");
    daemon_stop(*state, SIGKILL);
    daemon_sql(*state, "UPDATE job SET state = 'running' WHERE state = 'queued'");
    daemon_start(*state, NULL);
    await_value(*state, "c/jobs/2", "state", "\"succeeded\"");
    assert_json(expect(*state, 200, "GET", "c"), "model", "{'version':2,'changes_behind':0}");
}

/* As if the job's process had died before it stored anything, after so many earlier deaths. */
static void die_during(struct daemon *daemon, int job, int earlier)
{
    daemon_stop(daemon, SIGKILL);
    daemon_sql(daemon, format(daemon, "DELETE FROM model WHERE job = %d", job));
    daemon_sql(daemon, "UPDATE model SET card = replace(card, 'held_out', 'forgotten')");
    daemon_sql(daemon, format(daemon,
                              "UPDATE job SET state = 'running', finished_at = NULL,"
                              " leased_until = 1, deaths = %d WHERE id = %d",
                              earlier, job));
    daemon_start(daemon, NULL);
}

static void a_job_that_keeps_dying_is_abandoned(void **state)
{
    fit_small_cohort(*state);
    die_during(*state, 1, 8);
    await_value(*state, "c/jobs/1", "state", "\"succeeded\"");
    die_during(*state, 1, 9);
    await_value(*state, "c/jobs/1", "error/code", "\"job_abandoned\"");
    refuse(*state, 500, "job_abandoned", "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(expect(*state, 201, "POST", "c/models?wait=true"), "version", "3");

    await_value(*state, "c/models/3", "held_out/state", "\"ready\"");
    die_during(*state, 3, 9);
    await_value(*state, "c/jobs/3", "error/code", "\"job_abandoned\"");
    assert_json(expect(*state, 200, "GET", "c/models/3"), "held_out/state", "'pending'");
    expect(*state, 200, "PATCH", "c", .json = "{}"); /* follows any order through the writer */
    expect(*state, 404, "GET", "c/jobs/4");
}

static void all_that_was_acknowledged_survives_kill_9(void **state)
{
    enum {
        CALLS = 40
    };
    fit_small_cohort(*state);
    struct response *before = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    struct response *calls[CALLS];
    for (int i = 0; i < CALLS; i += 2) {
        calls[i] = begin(*state, "POST", "c/predictions", .json = ANONYMOUS);
        calls[i + 1] = begin(*state, "POST", "d/subjects",
                             .csv = format(*state, "subject_id,visit\nS%d,bl\nS%d,m06\n", i, i));
    }
    for (unsigned rounds = 0; !calls[0]->ended || !calls[1]->ended;) {
        keep_waiting(&rounds);
    }
    daemon_stop(*state, SIGKILL);
    for (int i = 0; i < CALLS; i++) {
        finish(calls[i]);
    }
    daemon_start(*state, NULL);
    assert_true(calls[0]->status == 201 && calls[1]->status == 201);
    for (int i = 0; i < CALLS; i += 2) {
        if (calls[i]->status == 201) {
            assert_string_equal(expect(*state, 200, "GET", header_of(calls[i], "Location"))->body,
                                calls[i]->body);
        }
        struct response *subject =
            finish(begin(*state, "GET", format(*state, "d/subjects/S%d", i)));
        if (calls[i + 1]->status == 201 || subject->status != 404) {
            assert_int_equal(size_at(subject, "visits"), 2);
        }
    }
    struct response *after = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(after, "model/version", "1");
    assert_same_numbers(after->json, before->json);
    assert_int_equal(size_at(expect(*state, 200, "GET", "c/jobs"), "jobs"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sqlite_test(the_first_start_writes_a_private_token),
        daemon_test(the_environments_token_is_its_first_line),
        sqlite_test(unsafe_starts_are_refused),
        daemon_test(logs_hold_no_id_value_or_token),
        daemon_test(sigterm_ends_a_fit_and_answers_who_waits),
        daemon_test(a_job_survives_a_crash),
        daemon_test(a_job_that_keeps_dying_is_abandoned),
        daemon_test(all_that_was_acknowledged_survives_kill_9),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
