/* Server-sent events. */
#include <curl/curl.h>
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/http/fixtures.h"

struct stream {
    struct daemon *daemon;
    CURLM *multi;
    CURL *curl;
    struct curl_slist *headers;
    const char *text;
    int running;
};

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct stream *stream = context;
    stream->text = format(stream->daemon, "%s%.*s", stream->text, (int)(size * count), bytes);
    return size * count;
}

/* Reads until the stream holds `wanted`, or for NULL until it ends. */
static const char *read_until(struct stream *stream, const char *wanted)
{
    unsigned rounds = 0;
    while (stream->running && (wanted == NULL || strstr(stream->text, wanted) == NULL)) {
        assert_int_equal(curl_multi_perform(stream->multi, &stream->running), CURLM_OK);
        keep_waiting(&rounds);
    }
    assert_true(wanted == NULL || strstr(stream->text, wanted) != NULL);
    return stream->text;
}

static struct stream *open_stream(struct daemon *daemon, const char *last_id)
{
    struct stream *stream = ARENA_NEW(&daemon->arena, struct stream, 1);
    *stream = (struct stream){daemon, curl_multi_init(), curl_easy_init(), NULL, "", 1};
    stream->headers = curl_slist_append(NULL, "Authorization: Bearer " ADMIN_TOKEN);
    if (last_id != NULL) {
        curl_slist_append(stream->headers, format(daemon, "Last-Event-ID: %s", last_id));
    }
    curl_easy_setopt(stream->curl, CURLOPT_URL,
                     format(daemon, "%s/v1/cohorts/c/events", daemon->url));
    curl_easy_setopt(stream->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(stream->curl, CURLOPT_HTTPHEADER, stream->headers);
    curl_easy_setopt(stream->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(stream->curl, CURLOPT_WRITEDATA, stream);
    curl_multi_add_handle(stream->multi, stream->curl);
    read_until(stream, "\n\n");
    return stream;
}

static void close_stream(struct stream *stream)
{
    curl_multi_remove_handle(stream->multi, stream->curl);
    curl_easy_cleanup(stream->curl);
    curl_multi_cleanup(stream->multi);
    curl_slist_free_all(stream->headers);
}

static const char *score(struct daemon *daemon, const char *subject)
{
    const char *json = format(daemon, "{'subject_id':'%s','site':'Oslo'," LIKE_AD "}", subject);
    return text_at(expect(daemon, 201, "POST", "c/predictions", .json = json), "id");
}

static void events_arrive_and_resume_after_a_restart(void **state)
{
    fit_small_cohort(*state);
    struct stream *stream = open_stream(*state, NULL);
    long start = strtol(stream->text + strlen("retry: 1000\nid: "), NULL, 10);
    assert_true(start > 0);
    const char *first = score(*state, "Jane");
    read_until(stream, format(*state,
                              "id: %ld\nevent: prediction\ndata: {\"id\":\"%s\",\"status\":\"ok\","
                              "\"diagnosis\":\"AD\",\"site\":\"Oslo\",\"has_warnings\":false}\n\n",
                              start + 1, first));
    int job = number_at(expect(*state, 202, "POST", "c/models"), "id");
    read_until(stream,
               format(*state,
                      "event: job\ndata: {\"id\":%d,\"kind\":\"fit\",\"state\":\"succeeded\"}",
                      job));
    daemon_stop(*state, SIGTERM);
    assert_null(strstr(read_until(stream, NULL), "Jane"));
    close_stream(stream);

    daemon_start(*state, NULL);
    const char *erased = score(*state, "Erased");
    expect(*state, 204, "DELETE", "c/subjects/Erased");
    expect(*state, 201, "POST", "other/subjects", .csv = small_table(*state));
    const char *elsewhere =
        text_at(expect(*state, 201, "POST", "other/predictions", .json = ANONYMOUS), "id");
    const char *missed = score(*state, "John");
    stream = open_stream(*state, format(*state, "%ld", start + 1));
    const char *text = read_until(stream, missed);
    assert_non_null(strstr(text, "event: job\n"));
    assert_null(strstr(text, first));
    assert_null(strstr(text, erased));
    assert_null(strstr(text, elsewhere));
    assert_non_null(strstr(text, "event: erasure\ndata: {}\n\n"));
    stream->text = "";
    expect(*state, 204, "DELETE", format(*state, "c/predictions/%s", missed));
    read_until(stream, "event: erasure\n");
    expect(*state, 204, "DELETE", "c");
    read_until(stream, NULL);
    close_stream(stream);
}

static size_t count_threads(struct daemon *daemon)
{
    DIR *tasks = opendir(format(daemon, "/proc/%d/task", daemon->process));
    assert_non_null(tasks);
    size_t count = 0;
    while (readdir(tasks) != NULL) {
        count++;
    }
    closedir(tasks);
    return count;
}

static void many_streams_hold_no_thread_and_miss_nothing(void **state)
{
    enum {
        STREAMS = 24,
        ROWS = 600
    };
    fit_small_cohort(*state);
    size_t threads = count_threads(*state);
    struct stream *streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) {
        streams[i] = open_stream(*state, NULL);
    }
    assert_int_equal(count_threads(*state), threads);
    const char *table = "mri:a,mri:b\n";
    for (size_t i = 0; i < ROWS; i++) {
        table = format(*state, "%s2,%zu\n", table, i % 4);
    }
    const char *last = text_at(expect(*state, 201, "POST", "c/predictions", .csv = table),
                               format(*state, "predictions/%d/id", ROWS - 1));
    for (size_t i = 0; i < STREAMS; i++) {
        size_t count = 0;
        for (const char *at = read_until(streams[i], last);
             (at = strstr(at + 1, "\nevent: prediction"));) {
            count++;
        }
        assert_int_equal(count, ROWS);
        close_stream(streams[i]);
    }
}

static void an_unknown_place_is_refused(void **state)
{
    fit_small_cohort(*state);
    refuse(*state, 400, "unknown_event", "GET", "c/events", .header = "Last-Event-ID: 99");
    refuse(*state, 400, "unknown_event", "GET", "c/events", .header = "Last-Event-ID: x");
    assert_string_equal(header_of(expect(*state, 200, "HEAD", "c/events"), "Content-Type"),
                        "text/event-stream");
}

static void streams_leave_room_for_requests(void **state)
{
    expect(*state, 201, "POST", "/v1/cohorts", .json = "{'name':'c'}");
    daemon_stop(*state, SIGTERM);
    daemon_start(*state, "--max-connections=4");
    struct stream *first = open_stream(*state, NULL);
    struct stream *second = open_stream(*state, NULL);
    refuse(*state, 503, "too_many_streams", "GET", "c/events");
    expect(*state, 200, "GET", "c");
    close_stream(first);
    close_stream(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {daemon_test(events_arrive_and_resume_after_a_restart),
                                       daemon_test(many_streams_hold_no_thread_and_miss_nothing),
                                       daemon_test(streams_leave_room_for_requests),
                                       daemon_test(an_unknown_place_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
