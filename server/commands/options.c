#include "server/commands/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/commands/commands.h"

bool option_whole_number(uint64_t *out, const char *text, uint64_t low, uint64_t high)
{
    char *end = NULL;
    errno = 0;
    uintmax_t value = strtoumax(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || errno != 0 || value < low ||
        value > high) {
        return false;
    }
    *out = value;
    return true;
}

int report_usage(const char *command, const char *problem)
{
    if (problem != NULL) {
        (void)fprintf(stderr, "neurodx %s: %s\n", command, problem);
    }
    (void)fprintf(stderr, "Try 'neurodx %s --help'.\n", command);
    return EXIT_USAGE;
}

int report_failure(const char *file, const struct error *error)
{
    file = error->file[0] != '\0' ? error->file : file;
    (void)fputs("neurodx: ", stderr);
    if (file != NULL) {
        (void)fprintf(stderr, "%s: ", file);
    }
    if (error->row > 0 && error->column[0] != '\0') {
        (void)fprintf(stderr, "row %zu, column '%s': ", error->row, error->column);
    } else if (error->row > 0) {
        (void)fprintf(stderr, "row %zu: ", error->row);
    } else if (error->pointer[0] != '\0') {
        (void)fprintf(stderr, "at %s: ", error->pointer);
    }
    (void)fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}
