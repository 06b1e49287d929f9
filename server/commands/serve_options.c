#include "server/commands/serve_options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "server/browser.h"
#include "server/commands/options.h"
#include "server/cores.h"

enum {
    MAX_NUMBER = 1000000,
    FIRST_OPTION = 256, /* getopt's values below it are letters */
    HELP_COLUMN = 29
};

/* Sets a member of `settings`. Gives NULL, or the rule that `text` breaks. */
typedef const char *option_reader(struct settings *settings, void *member, const char *text);

static const char *read_text(struct settings *settings, void *member, const char *text)
{
    (void)settings;
    *(const char **)member = text;
    return *text == '\0' ? "must not be empty" : NULL;
}

static const char *read_switch(struct settings *settings, void *member, const char *text)
{
    (void)settings;
    bool on = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    *(bool *)member = on;
    return on || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0 ? NULL
                                                                          : "must be true or false";
}

static const char *read_number(struct settings *settings, void *member, const char *text)
{
    (void)settings;
    uint64_t number = 0;
    if (!option_whole_number(&number, text, 1, MAX_NUMBER)) {
        return "must be a whole number from 1 to 1000000";
    }
    *(size_t *)member = number;
    return NULL;
}

static const char *read_mebibytes(struct settings *settings, void *member, const char *text)
{
    const char *broken = read_number(settings, member, text);
    *(size_t *)member <<= 20;
    return broken;
}

static const char *read_origins(struct settings *settings, void *member, const char *text)
{
    (void)member;
    do {
        text += strspn(text, ", ");
        size_t length = strcspn(text, ", ");
        if (settings->origin_count == MAX_ORIGINS || length >= ORIGIN_SIZE) {
            return "takes at most 32 origins, of 255 bytes each";
        }
        char *origin = settings->origins[settings->origin_count++];
        (void)snprintf(origin, ORIGIN_SIZE, "%.*s", (int)length, text);
        if (!browser_is_origin(origin)) {
            return "takes a scheme and host in lower case, such as https://clinic.example, with no "
                   "path";
        }
        text += length;
    } while (*text != '\0');
    return NULL;
}

#define MEMBER(name) offsetof(struct settings, name)

static const struct serve_option {
    const char *name;
    const char *value; /* what the help calls it; NULL for a switch */
    const char *preset;
    option_reader *read;
    size_t offset;
    const char *help;
} options[] = {
    {"db", "FILE|URL", "neurodx.db", read_text, MEMBER(database),
     "a SQLite file, created if new, or postgresql://..."},
    {"secrets", "STEM", "neurodx", read_text, MEMBER(secrets),
     "with a URL: keep STEM.token and STEM.key"},
    {"listen", "ADDRESS:PORT", "127.0.0.1:8080", read_text, MEMBER(address),
     "port 0 picks a free one"},
    {"tls-cert", "FILE", NULL, read_text, MEMBER(certificate_file),
     "serve HTTPS with this PEM certificate chain"},
    {"tls-key", "FILE", NULL, read_text, MEMBER(key_file), "its private key, in PEM"},
    {"allow-plain-http", NULL, NULL, read_switch, MEMBER(allow_plain_http),
     "permit an address beyond loopback without TLS"},
    {"allow-origin", "ORIGIN", NULL, read_origins, MEMBER(origins),
     "let pages of this origin call the API; may be repeated"},
    {"max-upload", "MIB", "512", read_mebibytes, MEMBER(max_upload_bytes),
     "the largest table to accept"},
    {"max-connections", "N", "2048", read_number, MEMBER(max_connections),
     "past it, the slowest client is cut off"},
    {"client-timeout", "SECONDS", "60", read_number, MEMBER(client_timeout),
     "the longest wait for a client"},
    {"queue-depth", "N", "512", read_number, MEMBER(queue_depth),
     "requests that may wait in each queue"},
    {"log-requests", NULL, NULL, read_switch, MEMBER(log_requests), "log a line for each request"},
};

enum {
    OPTION_COUNT = sizeof options / sizeof *options
};

static bool apply(struct settings *settings, const struct serve_option *option, const char *prefix,
                  const char *name, const char *text)
{
    const char *broken = option->read(settings, (char *)settings + option->offset, text);
    if (broken != NULL) {
        (void)fprintf(stderr, "neurodx serve: %s%s %s\n", prefix, name, broken);
    }
    return broken == NULL;
}

/* An empty variable counts as unset. */
static bool apply_variable(struct settings *settings, const struct serve_option *option)
{
    char name[64];
    (void)snprintf(name, sizeof name, "NEURODX_%s", option->name);
    for (char *letter = name; *letter != '\0'; letter++) {
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    }
    const char *text = getenv(name);
    text = text != NULL && *text != '\0' ? text : option->preset;
    return text == NULL || apply(settings, option, "", name, text);
}

bool serve_options_read(struct settings *out, bool *help, int argc, char **argv)
{
    struct option flags[OPTION_COUNT + 2] = {[OPTION_COUNT] = {"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < OPTION_COUNT; i++) {
        int argument = options[i].value == NULL ? optional_argument : required_argument;
        flags[i] = (struct option){options[i].name, argument, NULL, FIRST_OPTION + i};
    }
    *out = (struct settings){.cores = usable_cores()};
    bool given[OPTION_COUNT] = {0};
    int flag = 0;
    while ((flag = getopt_long(argc, argv, "h", flags, NULL)) >= FIRST_OPTION) {
        const struct serve_option *option = &options[flag - FIRST_OPTION];
        given[flag - FIRST_OPTION] = true;
        if (!apply(out, option, "--", option->name, optarg == NULL ? "true" : optarg)) {
            return false;
        }
    }
    *help = flag == 'h';
    if (flag != -1) {
        return *help;
    }
    if (optind < argc) {
        (void)fprintf(stderr, "neurodx serve: unexpected argument '%s'\n",
                      db_is_url(argv[optind]) ? "URL" : argv[optind]);
        return false;
    }
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!given[i] && !apply_variable(out, &options[i])) {
            return false;
        }
    }
    if ((out->certificate_file == NULL) != (out->key_file == NULL)) {
        (void)fputs("neurodx serve: give both --tls-cert and --tls-key, or neither\n", stderr);
        return false;
    }
    return true;
}

void serve_options_print_help(void)
{
    (void)puts("Usage: neurodx serve [OPTION...]\n"
               "Serve the REST API until SIGTERM or SIGINT.\n");
    for (const struct serve_option *option = options; option < options + OPTION_COUNT; option++) {
        int used = printf("  --%s %s", option->name, option->value ? option->value : "");
        (void)printf("%*s%s", HELP_COLUMN - used, "", option->help);
        if (option->preset != NULL) {
            (void)printf(" (default %s)", option->preset);
        }
        (void)putchar('\n');
    }
    (void)printf("%-*sshow this\n\n", HELP_COLUMN, "  --help");
    (void)puts("Each option is also a variable, over which the option wins: --max-upload is\n"
               "NEURODX_MAX_UPLOAD. A switch's variable is true or false.\n"
               "\n"
               "The first start writes an admin token to FILE.token, or with a URL to STEM.token.\n"
               "NEURODX_ADMIN_TOKEN, if set, is an admin token too.");
}
