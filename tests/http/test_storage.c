/* The database as files: what an erasure leaves in them, damage, a full disk, and backups. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sodium.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/random.h"
#include "tests/http/fixtures.h"

#define SECRET_ID "Secret-Person"
#define SECRET_VALUE 3.14159271828
#define SECRET_VISIT                                                                               \
    "{'subject_id':'" SECRET_ID "','site':'Secret-Site','date':'1987-06-05','age':71.23456789,"    \
    "'diagnosis':'AD','scores':{'mmse':17.654321},'features':{'mri':{'a':3.14159271828,'b':1}}}"

enum {
    PAGE_BYTES = 4096
};

static const char *log_path(struct daemon *daemon)
{
    return format(daemon, "%s-wal", daemon->database);
}

static off_t size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? about.st_size : -1;
}

/* The daemon may be shortening the file, or have removed it. */
static bool file_holds(const char *path, const void *bytes, size_t size)
{
    size_t room = (size_t)(size_of(path) + 1);
    char *contents = malloc(room + 1);
    assert_non_null(contents);
    FILE *file = fopen(path, "rbe");
    size_t length = file == NULL ? 0 : fread(contents, 1, room, file);
    bool found = memmem(contents, length, bytes, size) != NULL;
    assert_true(file == NULL || fclose(file) == 0);
    free(contents);
    return found;
}

/* The log comes first, since pages move from it to the database. */
static bool files_hold(struct daemon *daemon, const void *bytes, size_t size)
{
    return file_holds(log_path(daemon), bytes, size) || file_holds(daemon->database, bytes, size);
}

static bool files_hold_text(struct daemon *daemon, const char *text)
{
    return files_hold(daemon, text, strlen(text));
}

enum {
    TRACE_KINDS = 7
};

/* Vectors hold doubles as they are, SQLite's columns hold them big-endian, and JSON as text. */
static int count_traces(struct daemon *daemon)
{
    double value = SECRET_VALUE;
    double columns[] = {71.23456789, 17.654321};
    int count = files_hold_text(daemon, SECRET_ID) + files_hold_text(daemon, "Secret-Site") +
                files_hold_text(daemon, "1987-06-05") + files_hold_text(daemon, "71.2345678") +
                files_hold(daemon, &value, sizeof value);
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &columns[i], sizeof bits);
        bits = __builtin_bswap64(bits);
        count += files_hold(daemon, &bits, sizeof bits);
    }
    return count;
}

static void await_output(struct daemon *daemon, const char *text)
{
    for (unsigned rounds = 0; strstr(daemon_output(daemon), text) == NULL;) {
        keep_waiting(&rounds);
    }
}

/* Puts the person in every place that can hold one. */
static void enrol_secret_person(struct daemon *daemon)
{
    fit_small_cohort(daemon);
    expect(daemon, 201, "POST", "c/predictions", .json = SECRET_VISIT, .key = SECRET_ID "-1");
    expect(daemon, 201, "POST", "c/subjects", .json = SECRET_VISIT, .key = SECRET_ID "-2");
    int version = number_at(expect(daemon, 201, "POST", "c/models?wait=true"), "version");
    expect(daemon, 200, "PATCH", "c", .json = format(daemon, "{'pinned_version':%d}", version));
    expect(daemon, 201, "POST", "c/subjects/" SECRET_ID "/visits/bl/predictions?explain=true");
    expect(daemon, 201, "POST", "c/evaluations?wait=true", .json = "{'repeats':1,'folds':2}");
    /* Someone else, whose nearest neighbour they are. */
    expect(daemon, 201, "POST", "c/predictions?explain=true", .key = "neighbour",
           .json = "{'subject_id':'Other','features':{'mri':{'a':3.14,'b':1.01}}}");
    expect(daemon, 200, "GET", "c/subjects/" SECRET_ID);
    expect(daemon, 200, "GET", "c/predictions?subject_id=" SECRET_ID);
    assert_int_equal(count_traces(daemon), TRACE_KINDS);
}

static void an_erased_person_leaves_no_byte(void **state)
{
    enrol_secret_person(*state);
    daemon_stop(*state, SIGTERM);
    daemon_start(*state, NULL);
    expect(*state, 204, "DELETE", "c/subjects/" SECRET_ID);
    await_output(*state, "scrubbed");
    assert_int_equal(count_traces(*state), 0);
    assert_true(files_hold_text(*state, "Other"));
    expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_int_equal(count_traces(*state), 0);
    assert_non_null(strstr(expect(*state, 200, "GET", "/v1/audit")->body, "subjects/{id}"));
}

/* No erasure could find them, since they were never stored. */
static void a_kept_reply_hides_whom_it_skipped(void **state)
{
    fit_small_cohort(*state);
    const char *path = "c/subjects?on_error=skip&filename=" SECRET_ID ".csv";
    const char *table = "subject_id,diagnosis\nX,AD\n" SECRET_ID ",Secret-Illness\n";
    const char *reply = expect(*state, 201, "POST", path, .csv = table, .key = "k")->body;
    assert_non_null(strstr(reply, "Secret-Illness"));
    assert_false(files_hold_text(*state, "Secret"));
    assert_string_equal(expect(*state, 201, "POST", path, .csv = table, .key = "k")->body, reply);
}

/* Pages that split leave copies of their cells behind, which deleting does not overwrite. */
static void a_deleted_cohort_leaves_no_byte_among_anothers_rows(void **state)
{
    struct random random = {1};
    for (int part = 0; part < 40; part++) {
        const char *table = "subject_id,site\n";
        for (int row = 0; row < 50; row++) {
            table = format(*state, "%s%06zu-%s-%d-%d,\n", table, random_below(&random, 1000000),
                           part % 2 ? "Secret" : "Public", part, row);
        }
        expect(*state, 201, "POST", part % 2 ? "gone/subjects" : "kept/subjects", .csv = table);
    }
    expect(*state, 204, "DELETE", "gone");
    await_output(*state, "scrubbed");
    assert_false(files_hold_text(*state, "Secret"));
    assert_json(expect(*state, 200, "GET", "kept"), "counts/subjects", "1000");
}

static void a_reader_or_a_crash_only_delays_the_scrub(void **state)
{
    struct daemon *daemon = *state;
    enrol_secret_person(daemon);
    daemon_stop(daemon, SIGTERM);
    daemon_start(daemon, NULL);
    sqlite3 *reader = NULL;
    assert_int_equal(sqlite3_open_v2(daemon->database, &reader, SQLITE_OPEN_READONLY, NULL), 0);
    assert_int_equal(sqlite3_exec(reader, "BEGIN; SELECT * FROM subject", NULL, NULL, NULL), 0);
    expect(daemon, 204, "DELETE", "c/subjects/" SECRET_ID);
    await_output(daemon, "still in the database's files");
    expect(daemon, 201, "POST", "c/predictions", .json = ANONYMOUS);
    daemon_stop(daemon, SIGKILL);
    assert_int_equal(sqlite3_close(reader), SQLITE_OK);
    assert_true(count_traces(daemon) > 0);
    daemon_start(daemon, NULL);
    await_output(daemon, "scrubbed");
    assert_int_equal(count_traces(daemon), 0);
}

static void overwrite(const char *path, off_t offset, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(file, bytes, size, offset), size);
    assert_int_equal(close(file), 0);
}

static const char *fingerprint(struct daemon *daemon, const char *path)
{
    if (size_of(path) < 0) {
        return "absent";
    }
    unsigned char hash[crypto_generichash_BYTES];
    char text[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)read_file(daemon, path),
                       (size_t)size_of(path), NULL, 0);
    return format(daemon, "%s", sodium_bin2hex(text, sizeof text, hash, sizeof hash));
}

static void assert_refused_untouched(struct daemon *daemon, const char *reason)
{
    const char *database = fingerprint(daemon, daemon->database);
    const char *log = fingerprint(daemon, log_path(daemon));
    const char *errors =
        neurodx(daemon, 1, "serve", "--db", daemon->database, "--listen", "127.0.0.1:0");
    if (strstr(errors, reason) == NULL) {
        fail_msg("not \"%s\": %s", reason, errors);
    }
    assert_string_equal(fingerprint(daemon, daemon->database), database);
    assert_string_equal(fingerprint(daemon, log_path(daemon)), log);
}

static void a_damaged_database_is_refused_untouched(void **state)
{
    struct daemon *daemon = *state;
    fit_small_cohort(daemon);
    daemon_stop(daemon, SIGTERM);
    int64_t page = daemon_sql(daemon, "SELECT rootpage FROM sqlite_schema WHERE name = 'vector'");
    daemon_start(daemon, NULL);
    expect(daemon, 201, "POST", "/v1/cohorts", .json = "{'name':'d'}");
    daemon_stop(daemon, SIGKILL);
    static const char zeros[PAGE_BYTES];
    overwrite(daemon->database, (page - 1) * PAGE_BYTES, zeros, sizeof zeros);
    assert_true(size_of(log_path(daemon)) > 0);
    assert_refused_untouched(daemon, "damaged");
    assert_int_equal(unlink(log_path(daemon)), 0);
    assert_refused_untouched(daemon, "damaged");
    const char *copy = format(daemon, "%s/copy.db", daemon->directory);
    assert_non_null(
        strstr(neurodx(daemon, 1, "backup", "--db", daemon->database, copy), "damaged"));
    assert_int_equal(size_of(copy), -1);
}

static void a_cut_or_newer_database_is_refused_untouched(void **state)
{
    struct daemon *daemon = *state;
    fit_small_cohort(daemon);
    daemon_stop(daemon, SIGTERM);
    int64_t version = daemon_sql(daemon, "PRAGMA user_version");
    daemon_sql(daemon, format(daemon, "PRAGMA user_version = %d", (int)version + 1));
    assert_refused_untouched(daemon, "newer");
    daemon_sql(daemon, format(daemon, "PRAGMA user_version = %d", (int)version));
    assert_int_equal(truncate(daemon->database, size_of(daemon->database) - PAGE_BYTES), 0);
    assert_refused_untouched(daemon, "damaged");
    const char *token = format(daemon, "%s.token", daemon->database);
    const char *secret = read_file(daemon, token);
    for (off_t size = 1; size >= 0; size--) {
        assert_int_equal(truncate(daemon->database, size), 0);
        assert_refused_untouched(daemon, "empty");
    }
    assert_string_equal(read_file(daemon, token), secret);
    assert_int_equal(unlink(daemon->database), 0);
    write_file(daemon, strrchr(log_path(daemon), '/') + 1, "another database's log");
    assert_refused_untouched(daemon, "does not belong");
    assert_int_equal(unlink(log_path(daemon)), 0);
    daemon_start(daemon, NULL);
    expect(daemon, 404, "GET", "c");
}

static void a_pinned_model_with_one_wrong_byte_is_refitted(void **state)
{
    fit_small_cohort(*state);
    expect(*state, 200, "PATCH", "c", .json = "{'pinned_version':1}");
    struct response *before = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    daemon_stop(*state, SIGTERM);
    daemon_sql(*state, "UPDATE model_chunk SET bytes = CAST(substr(bytes, 1, 2000) ||"
                       " iif(substr(bytes, 2001, 1) = x'41', 'B', 'A') || substr(bytes, 2002)"
                       " AS BLOB)");
    daemon_start(*state, NULL);
    struct response *after = expect(*state, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_json(after, "model/version", "2");
    assert_same_numbers(after->json, before->json);
}

static void limit_files(struct daemon *daemon, rlim_t bytes)
{
    struct rlimit limit = {bytes, RLIM_INFINITY};
    assert_int_equal(prlimit(daemon->process, RLIMIT_FSIZE, &limit, NULL), 0);
}

/* A limit on the size of files stands in for the disk. */
static void a_full_disk_refuses_writes_and_recovers(void **state)
{
    struct daemon *daemon = *state;
    const char *table = neurodx(daemon, 0, "simulate", "--subjects", "150");
    expect(daemon, 201, "POST", "wide/subjects", .csv = table);
    int version = number_at(expect(daemon, 201, "POST", "wide/models?wait=true"), "version");
    daemon_stop(daemon, SIGTERM);
    daemon_start(daemon, NULL);

    limit_files(daemon, 200 << 10);
    refuse(daemon, 500, "storage_full", "POST", "other/subjects", .csv = table, .key = "again");
    expect(daemon, 404, "GET", "other");
    refuse(daemon, 500, "storage_full", "POST", "wide/models?wait=true");
    limit_files(daemon, 1 << 10);
    refuse(daemon, 500, "storage_full", "POST", "wide/subjects", .json = "{'subject_id':'X'}");
    assert_json(expect(daemon, 200, "GET", "wide"), "model/version", format(daemon, "%d", version));

    limit_files(daemon, RLIM_INFINITY);
    await_value(daemon, "wide", "model/version", format(daemon, "%d", version + 1));
    expect(daemon, 404, "GET", "wide/subjects/X");
    assert_json(expect(daemon, 201, "POST", "other/subjects", .csv = table, .key = "again"),
                "created", "150");
}

static void a_backup_made_while_serving_restores(void **state)
{
    struct daemon *daemon = *state;
    enrol_secret_person(daemon);
    expect(daemon, 204, "DELETE", "c/subjects/" SECRET_ID);
    struct response *before = expect(daemon, 201, "POST", "c/predictions", .json = ANONYMOUS);
    struct response *racing = begin(daemon, "POST", "d/subjects", .csv = small_table(daemon));
    const char *copy = format(daemon, "%s/copy.db", daemon->directory);
    neurodx(daemon, 0, "backup", "--db", daemon->database, copy);
    finish_with(racing, 201);
    struct stat about;
    assert_int_equal(stat(copy, &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
    assert_false(file_holds(copy, SECRET_ID, strlen(SECRET_ID)));
    assert_non_null(strstr(neurodx(daemon, 1, "backup", "--db", daemon->database, copy), "exists"));
    glob_t found;
    assert_int_equal(glob(format(daemon, "%s?*", copy), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    assert_string_equal(found.gl_pathv[0], format(daemon, "%s.key", copy));
    globfree(&found);

    expect(daemon, 201, "POST", "later/subjects", .json = "{'subject_id':'X'}");
    daemon_stop(daemon, SIGKILL);
    assert_int_equal(rename(copy, daemon->database), 0);
    if (size_of(log_path(daemon)) > 0) {
        assert_refused_untouched(daemon, "does not belong");
    }
    assert_int_equal(unlink(log_path(daemon)), 0);
    daemon_start(daemon, NULL);
    expect(daemon, 404, "GET", "later");
    struct response *raced = finish(begin(daemon, "GET", "d"));
    assert_true(raced->status == 404 || number_at(raced, "counts/visits") == SMALL_COHORT);
    assert_string_equal(expect(daemon, 200, "GET", header_of(before, "Location"))->body,
                        before->body);
    struct response *after = expect(daemon, 201, "POST", "c/predictions", .json = ANONYMOUS);
    assert_int_equal(number_at(after, "model/version"), number_at(before, "model/version"));
    assert_same_numbers(after->json, before->json);
}

static void a_backup_needs_a_database_and_a_place(void **state)
{
    struct daemon *daemon = *state;
    const char *copy = format(daemon, "%s/copy.db", daemon->directory);
    const char *absent = format(daemon, "%s/absent/x.db", daemon->directory);
    neurodx(daemon, 2, "backup", "--db", daemon->database);
    assert_non_null(strstr(neurodx(daemon, 1, "backup", "--db", absent, copy), absent));
    assert_non_null(strstr(neurodx(daemon, 1, "backup", "--db", daemon->database, absent), absent));
    neurodx(daemon, 1, "backup", "--db", write_file(daemon, "empty.db", ""), copy);
    daemon_stop(daemon, SIGTERM);
    neurodx(daemon, 0, "backup", "--db", daemon->database, copy);
    assert_int_equal(unlink(copy), 0);
    neurodx(daemon, 0, "backup", "--db", daemon->database, copy);
    assert_int_equal(unlink(copy), 0);
    write_file(daemon, "copy.db.key", "the 32 bytes of some other key..");
    assert_non_null(
        strstr(neurodx(daemon, 1, "backup", "--db", daemon->database, copy), "another"));
    assert_int_equal(size_of(copy), -1);
}

static void a_backup_finds_the_database_as_the_daemon_does(void **state)
{
    struct daemon *daemon = *state;
    const char *copy = format(daemon, "%s/copy.db", daemon->directory);
    const char *absent = format(daemon, "%s/absent.db", daemon->directory);
    assert_int_equal(setenv("NEURODX_DB", daemon->database, 1), 0);
    assert_non_null(strstr(neurodx(daemon, 1, "backup", "--db", absent, copy), absent));
    neurodx(daemon, 0, "backup", copy);
    assert_int_equal(unsetenv("NEURODX_DB"), 0);
    assert_int_equal(access(copy, R_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sqlite_test(an_erased_person_leaves_no_byte),
        sqlite_test(a_kept_reply_hides_whom_it_skipped),
        sqlite_test(a_deleted_cohort_leaves_no_byte_among_anothers_rows),
        sqlite_test(a_reader_or_a_crash_only_delays_the_scrub),
        sqlite_test(a_damaged_database_is_refused_untouched),
        sqlite_test(a_cut_or_newer_database_is_refused_untouched),
        sqlite_test(a_pinned_model_with_one_wrong_byte_is_refitted),
        sqlite_test(a_full_disk_refuses_writes_and_recovers),
        sqlite_test(a_backup_made_while_serving_restores),
        sqlite_test(a_backup_needs_a_database_and_a_place),
        sqlite_test(a_backup_finds_the_database_as_the_daemon_does),
    };
    return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
