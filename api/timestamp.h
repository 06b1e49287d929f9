/* RFC 3339 times, to and from microseconds since 1970. */
#ifndef API_TIMESTAMP_H
#define API_TIMESTAMP_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TIMESTAMP_SIZE = 40
};

#define MICROSECONDS_A_DAY 86400e6

void timestamp_format(char text[TIMESTAMP_SIZE], int64_t time);

/* A string, or null for 0. */
json_t *timestamp_render(int64_t time);

/* Reads a date, which means its start in UTC, or a date and time with "Z" or an offset. */
bool timestamp_parse(int64_t *time, const char *text);

#endif
