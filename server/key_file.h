/* The key of patients' pseudonyms, which is kept beside a database and not in it. On failure, errno
 * says why. */
#ifndef SERVER_KEY_FILE_H
#define SERVER_KEY_FILE_H

#include "server/store/digest.h"

#define KEY_SUFFIX ".key"
#define MISSING_KEY                                                                                \
    "the database's " KEY_SUFFIX " file cannot be read, or is another's; restore it, or known "    \
    "patients would not be recognised"

MUST_USE bool key_file_read(struct digest *key, const char *database);

/* The same, but false for another database's key too. errno then says nothing. */
MUST_USE bool key_file_read_for(struct digest *key, const char *database, struct db *db);

/* The file appears whole and synced, with mode 0600. It never replaces another. */
MUST_USE bool key_file_write(const struct digest *key, const char *database);

#endif
