/* Past a limit comes a refusal, and the service goes on. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/json_gauge.h"
#include "core/table.h"
#include "tests/http/fixtures.h"
#include "tests/http/wire.h"

#define FORM "multipart/form-data; boundary=B"
#define ENROL "POST /v1/cohorts/c/subjects HTTP/1.1\r\n" AUTHORIZED "Content-Type: text/csv\r\n"

enum {
    SPARE_BYTES = 96 << 20
};

static void restart(struct daemon *daemon, const char *option)
{
    daemon_stop(daemon, SIGTERM);
    daemon_start(daemon, option);
}

/* Leaves the daemon SPARE_BYTES more than it has. A sanitizer's own needs do not fit in that. */
static void cap_memory(struct daemon *daemon)
{
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    FILE *status = fopen(format(daemon, "/proc/%d/status", daemon->process), "re");
    char line[256] = "";
    while (strncmp(line, "VmData:", 7) != 0) {
        assert_non_null(fgets(line, sizeof line, status));
    }
    assert_int_equal(fclose(status), 0);
    rlim_t bytes = (strtoull(line + 7, NULL, 10) << 10) + SPARE_BYTES;
    assert_int_equal(prlimit(daemon->process, RLIMIT_DATA, &(struct rlimit){bytes, bytes}, NULL),
                     0);
#else
    (void)daemon;
#endif
}

/* `start`, then `count` times `before`, a rising number and `after`, then `end`. */
static const char *numbered(struct daemon *daemon, const char *start, const char *before,
                            const char *after, size_t count, const char *end)
{
    size_t size = strlen(start) + count * (strlen(before) + 8 + strlen(after)) + strlen(end) + 1;
    char *text = arena_reserve(&daemon->arena, size, 1);
    char *next = stpcpy(text, start);
    for (size_t i = 0; i < count; i++) {
        next += sprintf(next, "%s%zu%s", before, i, after);
    }
    stpcpy(next, end);
    return text;
}

static const char *repeated(struct daemon *daemon, const char *piece, size_t count)
{
    char *text = arena_zeroed(&daemon->arena, strlen(piece) * count + 1, 1);
    for (char *next = text; count > 0; count--) {
        next = stpcpy(next, piece);
    }
    return text;
}

static const char *a_class_each(struct daemon *daemon, size_t people)
{
    const char *table = "subject_id,diagnosis\n";
    for (size_t i = 0; i < people; i++) {
        table = format(daemon, "%sS%zu,class%zu\n", table, i, i);
    }
    return table;
}

static void refusals_need_little_memory(void **state)
{
    struct daemon *daemon = *state;
    fit_small_cohort(daemon);
    cap_memory(daemon);
    const char *objects = format(daemon, "[%s{}]", repeated(daemon, "{},", 5000000));
    refuse(daemon, 413, "json_too_many_values", "POST", "c/predictions", .json = objects);
    refuse(daemon, 413, "json_too_many_values", "PATCH", "c", .json = objects,
           .type = "application/merge-patch+json");
    refuse(daemon, 413, "json_too_many_values", "POST", "c/subjects", .type = FORM,
           .csv =
               format(daemon,
                      "--B\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n%s\r\n--B--\r\n",
                      objects));
    expect(daemon, 415, "POST", "c/crosswalk", .json = objects, .type = FORM);
    refuse(daemon, 413, "json_too_deep", "POST", "c/subjects",
           .json = repeated(daemon, "[", MAX_JSON_DEPTH + 1));
    refuse(daemon, 413, "body_too_large", "POST", "c/subjects",
           .json = format(daemon, "%*s", MAX_JSON_BYTES + 1, ""));
    refuse(daemon, 413, "too_many_classes", "POST", "d/subjects",
           .csv = a_class_each(daemon, MAX_CLASSES + 1));
    refuse(daemon, 413, "too_many_features", "POST", "d/subjects",
           .csv = numbered(daemon, "subject_id", ",mri:f", "", MAX_FEATURES + 1, "\n"));
    refuse(daemon, 413, "too_many_modalities", "POST", "d/subjects",
           .csv = numbered(daemon, "subject_id", ",m", ":f", MAX_MODALITIES + 1, "\n"));
    expect(daemon, 413, "POST", "d/subjects", .csv = repeated(daemon, "a,", 10000000));
    refuse(daemon, 413, "batch_too_large", "POST", "c/predictions",
           .csv = numbered(daemon, "subject_id,mri:a\n", "S", ",1\n", 100001, ""));
    expect(daemon, 201, "POST", "c/predictions", .json = ANONYMOUS);
}

static void a_request_that_can_be_read_two_ways_is_refused(void **state)
{
    static const char *const lengths[] = {"Content-Length: 0\r\nContent-Length: 5",
                                          "Content-Length: 5\r\nTransfer-Encoding: chunked",
                                          "Content-Length : 5",
                                          "Transfer-Encoding: gzip, chunked",
                                          "Content-Length: 0, 5",
                                          "Content-Length: -5"};
    expect(*state, 201, "POST", "/v1/cohorts", .json = "{'name':'c'}");
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        const char *text =
            format(*state, "DELETE /v1/cohorts/c HTTP/1.1\r\n" AUTHORIZED "%s\r\n\r\n0\r\n\r\n",
                   lengths[i]);
        const char *reply = wire_finish(*state, wire_open(*state, text, strlen(text)));
        if (strncmp(reply, "HTTP/1.1 4", 10) != 0) {
            fail_msg("%s gave %s", lengths[i], reply);
        }
    }
    static const char nul[] = "DELETE /v1/cohorts/c\0/subjects/S HTTP/1.1\r\n" AUTHORIZED "\r\n";
    assert_non_null(strstr(wire_finish(*state, wire_open(*state, nul, sizeof nul - 1)), " 400 "));
    refuse(*state, 400, "invalid_url", "DELETE", "c%00/subjects/S");
    expect(*state, 200, "GET", "c");
}

static void slow_clients_make_room_for_a_prediction(void **state)
{
    enum {
        CLIENTS = 150,
        ROOM = 20
    };
    fit_small_cohort(*state);
    restart(*state, "--max-connections=20");
    struct pollfd clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) {
        const char *start = i % 2 ? "GET /hea" : ENROL "Content-Length: 100\r\n\r\nsubj";
        clients[i] =
            (struct pollfd){.fd = wire_open(*state, start, strlen(start)), .events = POLLIN};
    }
    /* Each core has its own backlog, so until all are in, some could come after the prediction. */
    for (unsigned rounds = 0; poll(clients, CLIENTS, 0) < CLIENTS - ROOM;) {
        keep_waiting(&rounds);
    }
    expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    const char *metrics = expect(*state, 200, "GET", "/metrics")->body;
    assert_in_range(metric_of(metrics, "neurodx_connections"), 1, ROOM);
    assert_true(metric_of(metrics, "neurodx_connections_cut_total") >= CLIENTS - ROOM - 2);
    for (size_t i = 0; i < CLIENTS; i++) {
        assert_int_equal(close(clients[i].fd), 0);
    }
}

/* A byte every 10 ms would outlast a timeout that counts only silence. */
static void a_trickle_is_cut_off(void **state)
{
    static const char *const starts[] = {"GET /", ENROL "Content-Length: 100000\r\n\r\n"};
    restart(*state, "--client-timeout=1");
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        int client = wire_open(*state, starts[i], strlen(starts[i]));
        for (unsigned rounds = 0; send(client, "x", 1, MSG_NOSIGNAL) == 1;) {
            keep_waiting(&rounds);
        }
        assert_string_equal(wire_finish(*state, client), "");
    }
}

static void large_uploads_share_their_room(void **state)
{
    static const char large[] = ENROL "Content-Length: 1048576\r\nExpect: 100-continue\r\n\r\n";
    fit_small_cohort(*state);
    restart(*state, "--max-upload=1");
    int holders[2];
    for (size_t i = 0; i < 2; i++) {
        char go_on[64];
        holders[i] = wire_open(*state, large, strlen(large));
        assert_true(recv(holders[i], go_on, sizeof go_on, 0) > 0);
    }
    assert_non_null(
        strstr(wire_finish(*state, wire_open(*state, large, strlen(large))), "too_many_uploads"));
    expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(send(holders[i], "x", 1, MSG_NOSIGNAL), 1);
        assert_int_equal(close(holders[i]), 0);
    }
    for (unsigned rounds = 0;
         metric_of(expect(*state, 200, "GET", "/metrics")->body, "neurodx_upload_bytes") > 0;) {
        keep_waiting(&rounds);
    }
}

static void a_long_fit_holds_up_no_prediction(void **state)
{
    fit_small_cohort(*state);
    const char *job = start_slow_fit(*state);
    expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(expect(*state, 200, "GET", job), "state", "'running'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(refusals_need_little_memory),
        daemon_test(a_request_that_can_be_read_two_ways_is_refused),
        daemon_test(slow_clients_make_room_for_a_prediction),
        daemon_test(a_trickle_is_cut_off),
        daemon_test(large_uploads_share_their_room),
        daemon_test(a_long_fit_holds_up_no_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
