#include "core/archive.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(size_t) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "models are stored as a 64-bit little-endian machine holds them");

enum {
    DIGEST_BYTES = 16
};

/* Of the `size` bytes at `position`, and of the digest that ends the array before them. */
static void digest(unsigned char *out, const unsigned char *bytes, size_t position, size_t size)
{
    size_t chained = position == 0 ? 0 : DIGEST_BYTES;
    (void)crypto_generichash(out, DIGEST_BYTES, bytes + position - chained, chained + size, NULL,
                             0);
}

static void write_array(struct archive *archive, const char *name, const void *bytes, size_t size)
{
    size_t name_size = strlen(name) + 1;
    size_t body = name_size + sizeof size + size;
    size_t end = archive->position + body + DIGEST_BYTES;
    if (end > archive->size) {
        unsigned char *larger = realloc(archive->output, end + end / 2);
        if (larger == NULL) {
            archive->status = STATUS_NO_MEMORY;
            return;
        }
        archive->output = larger;
        archive->size = end + end / 2;
    }
    unsigned char *start = archive->output + archive->position;
    memcpy(start, name, name_size);
    memcpy(start + name_size, &size, sizeof size);
    if (size > 0) {
        memcpy(start + name_size + sizeof size, bytes, size);
    }
    digest(start + body, archive->output, archive->position, body);
    archive->position = end;
}

static void read_array(struct archive *archive, const char *name, void *bytes, size_t size)
{
    size_t name_size = strlen(name) + 1;
    size_t body = name_size + sizeof size + size;
    const unsigned char *start = archive->input + archive->position;
    if (body + DIGEST_BYTES > archive->size - archive->position ||
        memcmp(start, name, name_size) != 0 || memcmp(start + name_size, &size, sizeof size) != 0) {
        archive->status = STATUS_DAMAGED;
        return;
    }
    unsigned char expected[DIGEST_BYTES];
    digest(expected, archive->input, archive->position, body);
    if (memcmp(start + body, expected, DIGEST_BYTES) != 0) {
        archive->status = STATUS_DAMAGED;
        return;
    }
    memcpy(bytes, start + name_size + sizeof size, size);
    archive->position += body + DIGEST_BYTES;
}

void archive_bytes(struct archive *archive, const char *name, void *bytes, size_t size)
{
    if (archive->status != STATUS_OK) {
        return;
    }
    if (archive->arena != NULL) {
        read_array(archive, name, bytes, size);
    } else {
        write_array(archive, name, bytes, size);
    }
}

void archive_count(struct archive *archive, const char *name, size_t *count, size_t most)
{
    archive_bytes(archive, name, count, sizeof *count);
    if (*count > most) {
        *count = 0;
        archive->status = STATUS_DAMAGED;
    }
}

/* A count that the rest of the input cannot hold is damage, and is given no memory. */
static bool may_hold(struct archive *archive, size_t count, size_t size)
{
    if (archive->status == STATUS_OK && archive->arena != NULL &&
        count > (archive->size - archive->position) / size) {
        archive->status = STATUS_DAMAGED;
    }
    return archive->status == STATUS_OK;
}

bool archive_room(struct archive *archive, void *address, size_t count, size_t size)
{
    if (archive->status == STATUS_OK && archive->arena != NULL) {
        void *items = arena_zeroed(archive->arena, count, size);
        memcpy(address, &items, sizeof items);
        if (items == NULL) {
            archive->status = STATUS_NO_MEMORY;
        }
    }
    return archive->status == STATUS_OK;
}

void archive_array(struct archive *archive, const char *name, void *address, size_t count,
                   size_t size)
{
    if (may_hold(archive, count, size) && archive_room(archive, address, count, size)) {
        void *items = NULL;
        memcpy(&items, address, sizeof items);
        archive_bytes(archive, name, items, count * size);
    }
}

/* The names travel as one array, each ending in a NUL. */
void archive_names(struct archive *archive, const char *name, struct names *names)
{
    size_t size = 0;
    for (size_t i = 0; i < names->count; i++) {
        size += strlen(names->items[i]) + 1;
    }
    ARCHIVE_VALUE(archive, "names.size", size);
    if (!may_hold(archive, size, 1)) {
        return;
    }
    char *text = malloc(size + 1);
    if (text == NULL) {
        archive->status = STATUS_NO_MEMORY;
        return;
    }
    char *end = text;
    for (size_t i = 0; i < names->count; i++) {
        end = stpcpy(end, names->items[i]) + 1;
    }
    archive_bytes(archive, name, text, size);
    text[size] = '\0';
    if (archive->arena != NULL) {
        for (size_t at = 0; at < size && archive->status == STATUS_OK;
             at += strlen(text + at) + 1) {
            if (names_add(names, archive->arena, text + at) == NO_INDEX) {
                archive->status = STATUS_NO_MEMORY;
            }
        }
    }
    free(text);
}

void archive_matrix(struct archive *archive, const char *name, struct matrix *matrix)
{
    ARCHIVE_VALUE(archive, "matrix.rows", matrix->rows);
    ARCHIVE_VALUE(archive, "matrix.columns", matrix->columns);
    ARCHIVE_ARRAY(archive, name, matrix->values, matrix->rows * matrix->columns);
}
