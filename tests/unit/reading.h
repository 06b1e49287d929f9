/* Shorthand for the tests of the api layer. */
#ifndef TESTS_UNIT_READING_H
#define TESTS_UNIT_READING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "tests/input_read.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

extern const struct input_rules to_enrol;
extern const struct input_rules to_score;

/* Reads a table or JSON, which must be accepted. In `text`, ' stands for ". */
struct input accepted(const char *text, const struct input_rules *rules);

/* The same for one that must be refused with this code. */
struct error refused(const char *text, const struct input_rules *rules, const char *code);

/* Takes over `actual`. In `expected`, ' stands for ". */
void assert_json(json_t *actual, const char *expected);

/* Reads `text`, and compares its visits as a JSON array, then what was not used. */
void assert_reads_as(const char *text, const struct input_rules *rules, const char *visits,
                     const char *unused);

/* The items of a list that ends with NULL. */
struct names names_of(struct arena *arena, const char *const *items);

#endif
