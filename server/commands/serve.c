#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "server/auth.h"
#include "server/commands/commands.h"
#include "server/commands/options.h"
#include "server/commands/serve_options.h"
#include "server/dispatch.h"
#include "server/http.h"
#include "server/jobs/runner.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/patients.h"
#include "server/replica.h"
#include "server/scrubber.h"

enum {
    TICKS_A_NOTICE = 10,
    TICKS_A_PRUNING = 600,
    LARGE_BLOCK_BYTES = 2 << 20,
    OTHER_FILES = 256 /* the database's, the threads', and connections that are being cut off */
};

/* Takes all the descriptors that the system allows, and lets in no more clients than they serve. */
static void fit_to_file_limit(struct settings *settings)
{
    struct rlimit files = {0};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &files);
    size_t room = files.rlim_max > 2 * (rlim_t)OTHER_FILES ? files.rlim_max - OTHER_FILES
                                                           : files.rlim_max / 2;
    if (room < settings->max_connections) {
        settings->max_connections = room;
        log_line("the limit on open files leaves room for only %zu connections", room);
    }
}

/* By default glibc raises both thresholds to the largest block that it has freed, and then every
 * thread's heap stays as large as the largest fit that it has seen. */
static void return_large_blocks(void)
{
    (void)mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    (void)mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK_BYTES);
}

static enum status prepare_tokens(struct service *service, struct error *error)
{
    char path[PATH_MAX + sizeof ".token"];
    (void)snprintf(path, sizeof path, "%s.token", service->secrets);
    /* A secret that came from a file often ends in a newline, which no header can carry. */
    const char *given = getenv("NEURODX_ADMIN_TOKEN");
    size_t length = given == NULL ? 0 : strcspn(given, "\r\n");
    char *admin_token = length == 0 ? NULL : strndup(given, length);
    if (length > 0 && admin_token == NULL) {
        return fail_memory(error);
    }
    bool written = false;
    enum status status = auth_prepare(&written, service->db, path, admin_token, error);
    free(admin_token);
    if (status == STATUS_OK && written) {
        (void)printf("The admin token is in %s\n", path);
    }
    return status;
}

static enum status apply_pruning(void *context, struct db *db, struct error *error)
{
    (void)context;
    idempotency_prune(db);
    return db_outcome(db, STATUS_OK, error);
}

static void prune_retries(struct service *service)
{
    struct error error;
    if (writer_call(&service->writer, apply_pruning, NULL, &error) != STATUS_OK) {
        log_error(NULL, &error);
    }
}

static enum status start(struct http **http, struct service *service,
                         const struct listener *listener, const struct tls *tls,
                         struct error *error)
{
    enum status status = prepare_tokens(service, error);
    if (status == STATUS_OK) {
        status = writer_start(&service->writer, service->db, service->settings.queue_depth, error);
    }
    if (status == STATUS_OK) {
        status = writer_call(&service->writer, patient_prepare_key, service, error);
    }
    if (status == STATUS_OK) {
        prune_retries(service);
        status = dispatch_start_workers(service, error);
    }
    if (status == STATUS_OK) {
        status = runner_start(service, error);
    }
    if (status == STATUS_OK) {
        status = db_is_shared(service->db) ? replica_start(service, error)
                                           : scrubber_start(service, error);
    }
    return status == STATUS_OK ? http_start(http, service, listener, tls, error) : status;
}

static void tick_until(const sigset_t *signals, struct service *service)
{
    for (unsigned ticks = 1; sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = 1}) < 0;
         ticks++) {
        connections_sweep(&service->connections);
        if (ticks % TICKS_A_PRUNING == 0) {
            prune_retries(service);
        }
        if (ticks % TICKS_A_NOTICE == 0) {
            events_notify(&service->events); /* for deadlines, and the scrubber's round */
            trail_flush(&service->trail);    /* in case the last flush failed */
            (void)malloc_trim(0);            /* the holes between blocks that are still in use */
        }
    }
}

static pthread_t main_thread;

/* For the threads that OpenBLAS started before main(), which do not block the signals. */
static void pass_to_main_thread(int signal_number)
{
    (void)pthread_kill(main_thread, signal_number);
}

static int serve(const struct settings *settings, const struct listener *listener,
                 const struct tls *tls)
{
    /* Blocked before any thread starts, so that only tick_until() receives them. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    main_thread = pthread_self();
    (void)signal(SIGTERM, pass_to_main_thread);
    (void)signal(SIGINT, pass_to_main_thread);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is a full disk */

    struct service service;
    struct http *http = NULL;
    struct error error;
    enum status status = service_open(&service, settings, &error);
    if (status == STATUS_OK) {
        status = start(&http, &service, listener, tls, &error);
    }
    if (status == STATUS_OK) {
        (void)printf("Listening on %s://%s\n", tls->key ? "https" : "http", listener->address);
        (void)fflush(stdout);
        tick_until(&signals, &service);
        log_line("stopping");
    } else {
        (void)report_failure(db_public_name(settings->database), &error);
    }
    service_stop(&service);
    http_stop(http);
    service_close(&service);
    return status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_serve(int argc, char **argv)
{
    struct settings settings;
    bool help = false;
    if (!serve_options_read(&settings, &help, argc, argv)) {
        return report_usage(argv[0], NULL);
    }
    if (help) {
        serve_options_print_help();
        return EXIT_SUCCESS;
    }
    if (sodium_init() < 0) {
        (void)fputs("neurodx serve: cannot initialise libsodium\n", stderr);
        return EXIT_FAILURE;
    }
    fit_to_file_limit(&settings);
    return_large_blocks();
    struct listener listener;
    struct error error;
    bool secure = settings.key_file != NULL;
    if (listener_open(&listener, settings.address, secure || settings.allow_plain_http, &error) !=
        STATUS_OK) {
        return error.status == STATUS_INVALID ? report_usage(argv[0], error.message)
                                              : report_failure(NULL, &error);
    }
    struct tls tls = {0};
    bool loaded = !secure ||
                  tls_load(&tls, settings.certificate_file, settings.key_file, &error) == STATUS_OK;
    int result = loaded ? serve(&settings, &listener, &tls) : report_failure(NULL, &error);
    tls_free(&tls);
    return result;
}
