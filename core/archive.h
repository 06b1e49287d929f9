/* The one codec of stored models: a run of named, checksummed arrays. Each struct has a single
 * function that lists its parts, and the archive either writes them or reads them back. Writing
 * changes nothing, so other threads may use the struct meanwhile.
 *
 * An array is its name with a NUL, its length in bytes (64 bits), its bytes, and a 16-byte BLAKE2b
 * digest of all three and of the digest before. So an array is good only in its own place in its
 * own model. The digests find damage, not forgery: values that match them are trusted. Numbers are
 * little-endian; sizes are 64 bits and reals are IEEE 754. */
#ifndef CORE_ARCHIVE_H
#define CORE_ARCHIVE_H

#include "core/matrix.h"
#include "core/names.h"
#include "core/status.h"

struct archive {
    struct arena *arena; /* set when reading: it owns what is read */
    const unsigned char *input;
    unsigned char *output; /* grows when writing; the caller frees it */
    size_t size;           /* of the input, or of the output's buffer */
    size_t position;
    enum status status; /* the first failure; after it every call does nothing */
};

/* Bytes at a fixed address. */
void archive_bytes(struct archive *archive, const char *name, void *bytes, size_t size);

/* A count that will index an array of fixed size. Above `most` it is damage. */
void archive_count(struct archive *archive, const char *name, size_t *count, size_t most);

/* When reading, points the pointer at `address` to `count` zeroed items. False after a failure. */
bool archive_room(struct archive *archive, void *address, size_t count, size_t size);

/* Room and bytes together, for the pointer at `address`. */
void archive_array(struct archive *archive, const char *name, void *address, size_t count,
                   size_t size);

void archive_names(struct archive *archive, const char *name, struct names *names);

void archive_matrix(struct archive *archive, const char *name, struct matrix *matrix);

#define ARCHIVE_VALUE(archive, name, value)                                                        \
    archive_bytes((archive), (name), &(value), sizeof(value))
#define ARCHIVE_ROOM(archive, pointer, count)                                                      \
    archive_room((archive), &(pointer), (count), sizeof *(pointer))
#define ARCHIVE_ARRAY(archive, name, pointer, count)                                               \
    archive_array((archive), (name), &(pointer), (count), sizeof *(pointer))

#endif
