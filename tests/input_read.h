/* Reads one file from memory, for the tests, the fuzzer and the benchmarks. */
#ifndef TESTS_INPUT_READ_H
#define TESTS_INPUT_READ_H

#include "api/formats/import.h"

static inline enum status input_read(struct input *out, enum input_format format, const char *bytes,
                                     size_t size, const struct input_rules *rules,
                                     struct error *error)
{
    return import_one(out, &(struct import_file){.format = format, .bytes = bytes, .size = size},
                      rules, error);
}

#endif
