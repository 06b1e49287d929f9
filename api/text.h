/* Small things that every reader does to users' text. */
#ifndef API_TEXT_H
#define API_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Part of a longer text, so not terminated. */
struct span {
    const char *start;
    size_t length;
};

struct span text_span(const char *text);

/* Without the spaces at either end, no-break spaces and tabs included. */
struct span text_trim(struct span text);

/* Without the byte-order mark that Windows programs put first. */
struct span text_skip_mark(struct span text);

/* True of an empty text and of the usual ways to write one: NA, NaN, null and the like. */
bool text_is_missing(struct span text);

/* Takes the first line from `text`, with its ending: LF, CRLF or CR. */
struct span text_take_line(struct span *text);

/* Reads a decimal number, with a point or a comma and nothing around it. */
bool text_number(double *out, struct span text);

/* Whether `word` is one of `list`, which has spaces between its words. */
bool text_has_word(const char *list, const char *word);

/* Changes only A to Z. */
void text_lower(char *text);

/* The text in lower case without ASCII spaces or punctuation, cut to fit. Gives its length. */
size_t text_key(char *out, size_t size, const char *text);

/* Copies as much as fits and is valid UTF-8, with control characters as spaces: safe to show. */
void text_excerpt(char *out, size_t size, const char *text);

#endif
