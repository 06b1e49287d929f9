/* Tokens and their roles, and the audit trail. */
#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/socket.h>

#include "api/token.h"
#include "tests/http/fixtures.h"
#include "tests/http/wire.h"

static const struct route {
    const char *method;
    const char *path;
    unsigned role;
} routes[] = {
#define ROUTE(method, path, role, parameters, step, flags) {method, path, role},
#include "server/routes/routes.def"
#undef ROUTE
};

enum {
    ROUTE_COUNT = sizeof routes / sizeof *routes
};

static struct response *issue(struct daemon *daemon, const char *role, const char *more)
{
    return expect(daemon, 201, "POST", "/v1/tokens",
                  .json = format(daemon, "{'name':'%s','roles':['%s']%s}", role, role, more));
}

static const char *secret_for(struct daemon *daemon, const char *role, const char *more)
{
    return text_at(issue(daemon, role, more), "token");
}

/* `refusal` is 0 where the call must get past the check, whatever then becomes of it. */
static void assert_admission(struct daemon *daemon, const struct route *route, const char *token,
                             long refusal)
{
    const char *method =
        strcmp(route->method, "GET") == 0 ? "HEAD" : route->method; /* a stream ends */
    long status =
        finish(begin(daemon, method, fill_path(daemon, route->path), .token = token))->status;
    bool admitted = status != 0 && status != 401 && status != 403;
    if (refusal == 0 ? !admitted : status != refusal) {
        fail_msg("%s %s gave %ld", route->method, route->path, status);
    }
}

static void every_route_with_every_role_and_none(void **state)
{
    expect(*state, 201, "POST", fill_path(*state, "{cohort}/subjects"),
           .json = "{'subject_id':'X'}");
    for (unsigned i = 0; i < ROLE_COUNT; i++) {
        const char *token = secret_for(*state, role_names[i], "");
        for (const struct route *route = routes; route < routes + ROUTE_COUNT; route++) {
            bool allowed = 1U << i == ROLE_ADMIN || (route->role & ~(1U << i)) == 0;
            assert_admission(*state, route, token, allowed ? 0 : 403);
        }
    }
    const char *limited = secret_for(*state, "admin", ",'cohorts':['other']");
    for (const struct route *route = routes; route < routes + ROUTE_COUNT; route++) {
        bool open = route->role == ROLE_NONE;
        bool lists =
            (strcmp(route->path, "/v1/cohorts") == 0 || strcmp(route->path, "/v1/regions") == 0) &&
            strcmp(route->method, "GET") == 0;
        assert_admission(*state, route, "", open ? 0 : 401);
        assert_admission(*state, route, limited, open || lists ? 0 : 403);
    }
}

/* The walk believes the table. This holds the table itself to the rules. */
static void the_route_table_keeps_the_rules(void **state)
{
    (void)state;
    for (const struct route *route = routes; route < routes + ROUTE_COUNT; route++) {
        bool reads = strcmp(route->method, "GET") == 0;
        if (strncmp(route->path, "/v1/", 4) == 0) {
            assert_true(route->role & (reads ? ROLE_READ | ROLE_ADMIN : ~(unsigned)ROLE_READ));
        } else {
            assert_true(reads);
        }
        if (strstr(route->path, "/tokens") || strstr(route->path, "/audit")) {
            assert_int_equal(route->role, ROLE_ADMIN);
        }
    }
}

static void roles_at_work(void **state)
{
    const char *subject = "{'subject_id':'X'," LIKE_AD "}";
    const char *enrol = secret_for(*state, "enrol", "");
    const char *predict = secret_for(*state, "predict", ",'cohorts':['c','d']");
    refuse(*state, 403, "missing_role", "POST", "c/subjects", .json = subject, .token = enrol);
    assert_json(expect(*state, 200, "GET", "/v1/cohorts"), "cohorts", "[]");
    fit_small_cohort(*state);
    expect(*state, 201, "POST", "c/subjects", .json = subject, .token = enrol);
    expect(*state, 403, "PATCH", "c/subjects/X/visits/bl", .json = "{}", .token = enrol);
    expect(*state, 403, "DELETE", "c/subjects/X", .token = enrol);
    expect(*state, 201, "POST", "c/predictions?explain=false", .json = ANONYMOUS, .token = predict);
    expect(*state, 403, "POST", "c/predictions?explain=TRUE", .json = ANONYMOUS, .token = predict);
    expect(*state, 403, "POST", "c/subjects/X/visits/bl/predictions", .token = predict);
    refuse(*state, 403, "cohort_not_allowed", "POST", "cc/predictions", .json = ANONYMOUS,
           .token = predict);
}

static void a_limited_token_sees_only_its_cohorts(void **state)
{
    for (const char *name = "abcde"; *name != '\0'; name++) {
        expect(*state, 201, "POST", "/v1/cohorts", .json = format(*state, "{'name':'%c'}", *name));
    }
    const char *token = secret_for(*state, "read", ",'cohorts':['d','b']");
    struct response *page = expect(*state, 200, "GET", "/v1/cohorts?limit=1", .token = token);
    assert_json(page, "cohorts/0/name", "'b'");
    page = expect(*state, 200, "GET",
                  format(*state, "/v1/cohorts?limit=1&cursor=%s", text_at(page, "next_cursor")),
                  .token = token);
    assert_json(page, "cohorts/0/name", "'d'");
    assert_json(page, "next_cursor", "null");
    expect(*state, 200, "GET", "%62", .token = token);
    expect(*state, 403, "GET", "B", .token = token);
}

static void tokens_expire_and_are_revoked(void **state)
{
    struct response *first = issue(*state, "read", "");
    const char *revoked = text_at(first, "token");
    const char *expiring = secret_for(*state, "read", ",'expires_at':'2200-01-01'");
    expect(*state, 200, "GET", "/v1/cohorts", .token = revoked);
    expect(*state, 204, "DELETE", header_of(first, "Location"));
    refuse(*state, 401, "invalid_token", "GET", "/v1/cohorts", .token = revoked);
    assert_non_null(
        text_at(expect(*state, 200, "GET", header_of(first, "Location")), "revoked_at"));
    refuse(*state, 404, "unknown_token", "DELETE", "/v1/tokens/99");
    expect(*state, 200, "GET", "/v1/cohorts", .token = expiring);

    daemon_stop(*state, SIGTERM);
    daemon_sql(*state, "UPDATE token SET expires_at = created_at + 1 WHERE expires_at IS NOT NULL");
    daemon_start(*state, NULL);
    refuse(*state, 401, "invalid_token", "GET", "/v1/cohorts", .token = expiring);
    refuse(*state, 401, "invalid_token", "GET", "/v1/cohorts", .token = revoked);
    assert_int_equal(size_at(expect(*state, 200, "GET", "/v1/tokens"), "tokens"), 4);
}

static void revocation_ends_a_request_that_waits(void **state)
{
    const char *job = start_slow_fit(*state);
    struct response *token = issue(*state, "enrol", "");
    struct response *waiting =
        begin(*state, "POST", "slow/models?wait=true", .token = text_at(token, "token"));
    await_value(*state, format(*state, "/v1/audit?token=%d", number_at(token, "id")),
                "entries/0/status", "202");
    expect(*state, 204, "DELETE", header_of(token, "Location"));
    finish_with(waiting, 401);
    assert_json(expect(*state, 200, "GET", job), "kind", "'fit'");
}

static void revocation_refuses_a_body_that_comes_later(void **state)
{
    struct response *token = issue(*state, "admin", "");
    const char *body = "{\"name\":\"heir\",\"roles\":[\"admin\"]}";
    const char *headers =
        format(*state,
               "POST /v1/tokens HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n"
               "Content-Type: application/json\r\nContent-Length: %zu\r\n"
               "Expect: 100-continue\r\nConnection: close\r\n\r\n",
               text_at(token, "token"), strlen(body));
    int wire = wire_open(*state, headers, strlen(headers));
    char admitted[sizeof "HTTP/1.1 100"] = "";
    assert_true(recv(wire, admitted, sizeof admitted - 1, MSG_WAITALL) > 0);
    assert_string_equal(admitted, "HTTP/1.1 100");
    expect(*state, 204, "DELETE", header_of(token, "Location"));
    assert_int_equal(send(wire, body, strlen(body), MSG_NOSIGNAL), strlen(body));
    assert_non_null(strstr(wire_finish(*state, wire), "invalid_token"));
    assert_null(strstr(expect(*state, 200, "GET", "/v1/tokens")->body, "heir"));
}

static void a_bad_wish_makes_no_token(void **state)
{
    static const char *const wishes[][2] = {
        {"{'roles':['read']}", "/name"},
        {"{'name':'n'}", "/roles"},
        {"{'name':'n','roles':'read'}", "/roles"},
        {"{'name':'n','roles':['read','write']}", "/roles"},
        {"{'name':'n','roles':['read'],'cohort':['c']}", "/cohort"},
        {"{'name':'n','roles':['read'],'cohorts':'c'}", "/cohorts"},
        {"{'name':'n','roles':['read'],'cohorts':[]}", "/cohorts"},
        {"{'name':'n','roles':['read'],'cohorts':['*']}", "/cohorts"},
        {"{'name':'n','roles':['read'],'expires_at':'1970-01-01'}", "/expires_at"},
        {"{'name':'n','roles':['read'],'expires_at':3600}", "/expires_at"}};
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++) {
        struct response *refused = expect(*state, 422, "POST", "/v1/tokens", .json = wishes[i][0]);
        assert_string_equal(text_at(refused, "pointer"), wishes[i][1]);
    }
    assert_int_equal(size_at(expect(*state, 200, "GET", "/v1/tokens"), "tokens"), 2);
}

static bool database_holds(struct daemon *daemon, const char *text)
{
    size_t size = (size_t)daemon_sql(daemon, "SELECT page_count * page_size"
                                             " FROM pragma_page_count, pragma_page_size");
    return memmem(read_file(daemon, daemon->database), size, text, strlen(text)) != NULL;
}

static void no_secret_is_stored(void **state)
{
    const char *secret = text_at(expect(*state, 201, "POST", "/v1/tokens", .key = "once",
                                        .json = "{'name':'the scanner','roles':['read']}"),
                                 "token");
    assert_null(strstr(expect(*state, 200, "GET", "/v1/tokens")->body, secret));
    daemon_stop(*state, SIGTERM);
    assert_true(database_holds(*state, "the scanner"));
    assert_false(database_holds(*state, secret));
    assert_false(database_holds(*state, ADMIN_TOKEN));
}

static void the_trail_says_who_read_or_changed_what(void **state)
{
    fit_small_cohort(*state);
    struct response *issued = issue(*state, "read", "");
    const char *reader = text_at(issued, "token");
    struct response *scored =
        expect(*state, 201, "POST", "c/predictions", .json = "{'subject_id':'P03'," LIKE_AD "}");
    expect(*state, 200, "GET", header_of(scored, "Location"), .token = reader);
    struct response *read = expect(*state, 200, "GET", "c/subjects/P03", .token = reader);
    expect(*state, 403, "DELETE", "c/subjects/P03", .token = reader);

    struct response *trail = expect(*state, 200, "GET", "/v1/audit?cohort=c&subject_id=P03");
    assert_int_equal(size_at(trail, "entries"), 5);
    assert_json(trail, "entries/0/status", "403");
    assert_json(trail, "entries/1/token/name", "'read'");
    assert_json(trail, "entries/1/route", "'/v1/cohorts/{cohort}/subjects/{id}'");
    assert_string_equal(text_at(trail, "entries/1/request_id"), header_of(read, "X-Request-Id"));
    assert_string_equal(text_at(trail, "entries/2/object"), text_at(scored, "id"));
    assert_string_equal(text_at(trail, "entries/3/object"), text_at(scored, "id"));
    assert_json(trail, "entries/4/route", "'/v1/cohorts/{cohort}/subjects'");
    const char *by_token = format(*state, "/v1/audit?token=%d", number_at(issued, "id"));
    assert_int_equal(size_at(expect(*state, 200, "GET", by_token), "entries"), 3);
    assert_json(expect(*state, 200, "GET", "/v1/audit?until=2020-01-01"), "entries", "[]");
    assert_json(expect(*state, 200, "GET", "/v1/audit?cohort=d"), "entries", "[]");
}

static void the_trail_keeps_an_erasure_without_the_id(void **state)
{
    expect(*state, 201, "POST", "c/subjects", .json = "{'subject_id':'SECRET'}");
    expect(*state, 200, "GET", "c/subjects/SECRET");
    expect(*state, 404, "GET", "c/predictions/SECRET");
    expect(*state, 404, "GET", "SECRET");
    assert_json(expect(*state, 200, "GET", "/v1/audit?cohort=c"), "entries/1/subject_id",
                "'SECRET'");
    expect(*state, 204, "DELETE", "c/subjects/SECRET");
    daemon_stop(*state, SIGKILL);
    daemon_start(*state, NULL);
    struct response *trail = expect(*state, 200, "GET", "/v1/audit");
    assert_json(trail, "entries/0/method", "'DELETE'");
    assert_json(trail, "entries/0/subject_erased", "true");
    assert_null(strstr(trail->body, "SECRET"));

    expect(*state, 201, "POST", "c/subjects", .json = "{'subject_id':'SECRET'}");
    assert_int_equal(size_at(expect(*state, 200, "GET", "/v1/audit?subject_id=SECRET"), "entries"),
                     1);
    expect(*state, 204, "DELETE", "c");
    trail = expect(*state, 200, "GET", "/v1/audit?cohort=c");
    assert_int_equal(size_at(trail, "entries"), 6);
    assert_null(strstr(trail->body, "SECRET"));
}

static void the_database_refuses_to_alter_the_trail(void **state)
{
    struct daemon *daemon = *state;
    expect(daemon, 200, "GET", "/v1/cohorts");
    daemon_stop(daemon, SIGTERM);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(daemon->database, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, "DELETE FROM audit", NULL, NULL, NULL), SQLITE_CONSTRAINT);
    assert_int_equal(sqlite3_exec(db, "UPDATE audit SET token = 2", NULL, NULL, NULL),
                     SQLITE_CONSTRAINT);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(every_route_with_every_role_and_none),
        cmocka_unit_test(the_route_table_keeps_the_rules),
        daemon_test(roles_at_work),
        daemon_test(a_limited_token_sees_only_its_cohorts),
        daemon_test(tokens_expire_and_are_revoked),
        daemon_test(revocation_ends_a_request_that_waits),
        daemon_test(revocation_refuses_a_body_that_comes_later),
        daemon_test(a_bad_wish_makes_no_token),
        sqlite_test(no_secret_is_stored),
        daemon_test(the_trail_says_who_read_or_changed_what),
        daemon_test(the_trail_keeps_an_erasure_without_the_id),
        sqlite_test(the_database_refuses_to_alter_the_trail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
