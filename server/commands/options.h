/* What the commands share: reading options, and reporting on standard error. */
#ifndef SERVER_COMMANDS_OPTIONS_H
#define SERVER_COMMANDS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/status.h"

/* A whole number in decimal digits, from `low` to `high`. */
MUST_USE bool option_whole_number(uint64_t *out, const char *text, uint64_t low, uint64_t high);

/* Says what is wrong and where the help is, and returns EXIT_USAGE. `problem` is NULL if getopt
 * has said it already. */
int report_usage(const char *command, const char *problem);

/* Prints the error with its place, and returns EXIT_FAILURE. `file`, which may be NULL, is for an
 * error that names none. */
int report_failure(const char *file, const struct error *error);

#endif
