#include "api/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

enum {
    MAX_NUMBER_BYTES = 64,
    MAX_EXACT_DIGITS = 15
};

struct span text_span(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* The length of the space that begins or ends `text`, or 0. */
static size_t edge_space(struct span text, bool at_end)
{
    if (text.length == 0) {
        return 0;
    }
    char edge = text.start[at_end ? text.length - 1 : 0];
    if (edge == ' ' || edge == '\t') {
        return 1;
    }
    if (text.length >= 2 && memcmp(text.start + (at_end ? text.length - 2 : 0), "\u00a0", 2) == 0) {
        return 2;
    }
    return 0;
}

struct span text_trim(struct span text)
{
    for (size_t space = edge_space(text, false); space > 0; space = edge_space(text, false)) {
        text.start += space;
        text.length -= space;
    }
    for (size_t space = edge_space(text, true); space > 0; space = edge_space(text, true)) {
        text.length -= space;
    }
    return text;
}

struct span text_skip_mark(struct span text)
{
    static const char mark[] = "\ufeff";
    size_t length = sizeof mark - 1;
    if (text.length >= length && memcmp(text.start, mark, length) == 0) {
        return (struct span){text.start + length, text.length - length};
    }
    return text;
}

bool text_is_missing(struct span text)
{
    static const char *const marks[] = {"",     "NA",   "N/A", "#N/A", "<NA>", "NaN",
                                        "-nan", "null", ".",   "-",    "?",    "unknown"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (strlen(marks[i]) == text.length &&
            strncasecmp(text.start, marks[i], text.length) == 0) {
            return true;
        }
    }
    return false;
}

struct span text_take_line(struct span *text)
{
    size_t length = 0;
    while (length < text->length && text->start[length] != '\n' && text->start[length] != '\r') {
        length++;
    }
    length += length + 1 < text->length && memcmp(text->start + length, "\r\n", 2) == 0;
    length += length < text->length;
    struct span line = {text->start, length};
    *text = (struct span){text->start + length, text->length - length};
    return line;
}

/* Most cells are a few digits and a point. Those digits and the power of ten are exact as doubles,
 * so one division rounds as strtod() does (Clinger 1990), in a fraction of its time. */
static bool read_short_number(double *out, struct span text)
{
    if (text.length > MAX_EXACT_DIGITS) {
        return false;
    }
    int64_t digits = 0;
    int64_t scale = 0; /* until the point */
    for (size_t i = 0; i < text.length; i++) {
        char letter = text.start[i];
        if (letter >= '0' && letter <= '9') {
            digits = 10 * digits + (letter - '0');
            scale *= 10;
        } else if (letter == '.' && i > 0 && scale == 0) {
            scale = 1;
        } else {
            return false;
        }
    }
    *out = (double)digits / (double)(scale == 0 ? 1 : scale);
    return true;
}

bool text_number(double *out, struct span text)
{
    static const char minus[] = "\u2212";
    char copy[MAX_NUMBER_BYTES + 1];
    bool is_negated = text.length > strlen(minus) &&
                      memcmp(text.start, minus, strlen(minus)) == 0 &&
                      isdigit((unsigned char)text.start[strlen(minus)]);
    if (is_negated) {
        text = (struct span){text.start + strlen(minus), text.length - strlen(minus)};
    }
    if (text.length == 0 || text.length > MAX_NUMBER_BYTES) {
        return false;
    }
    if (!is_negated && read_short_number(out, text)) {
        return true;
    }
    for (size_t i = 0; i < text.length; i++) {
        char letter = text.start[i];
        /* strtod() alone would take "inf" and hexadecimal too. */
        if ((letter < '0' || letter > '9') && strchr("+-.,eE", letter) == NULL) {
            return false;
        }
        copy[i] = (char)(letter == ',' ? '.' : letter);
    }
    copy[text.length] = '\0';
    char *end = NULL;
    *out = strtod(copy, &end) * (is_negated ? -1 : 1);
    return end == copy + text.length;
}

void text_lower(char *text)
{
    for (; *text != '\0'; text++) {
        *text = (char)tolower((unsigned char)*text);
    }
}

bool text_has_word(const char *list, const char *word)
{
    while (*list != '\0') {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0) {
            return true;
        }
        list += length + (list[length] == ' ');
    }
    return false;
}

size_t text_key(char *out, size_t size, const char *text)
{
    size_t length = 0;
    for (; *text != '\0' && length + 1 < size; text++) {
        unsigned char letter = (unsigned char)*text;
        if (letter != ' ' && !ispunct(letter)) {
            out[length++] = (char)tolower(letter);
        }
    }
    out[length] = '\0';
    return length;
}

void text_excerpt(char *out, size_t size, const char *text)
{
    size_t used = 0;
    for (;;) {
        ucs4_t letter = 0;
        int length = u8_strmbtouc(&letter, (const uint8_t *)text + used);
        if (length <= 0 || used + (size_t)length >= size) {
            break;
        }
        if (uc_is_cntrl(letter)) {
            memset(out + used, ' ', (size_t)length);
        } else {
            memcpy(out + used, text + used, (size_t)length);
        }
        used += (size_t)length;
    }
    out[used] = '\0';
}
