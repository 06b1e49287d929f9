#include "server/key_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/store/patients.h"

bool key_file_read(struct digest *key, const char *database)
{
    char path[PATH_MAX + sizeof KEY_SUFFIX];
    (void)snprintf(path, sizeof path, "%s" KEY_SUFFIX, database);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    errno = ENODATA;
    bool is_read = read(file, key->bytes, sizeof key->bytes) == sizeof key->bytes;
    return close(file) == 0 && is_read;
}

bool key_file_read_for(struct digest *key, const char *database, struct db *db)
{
    return key_file_read(key, database) && patients_is_key(db, key);
}

static bool sync_and_close(int file)
{
    bool synced = file >= 0 && fsync(file) == 0;
    return file >= 0 && close(file) == 0 && synced;
}

bool key_file_write(const struct digest *key, const char *database)
{
    char path[PATH_MAX + sizeof KEY_SUFFIX];
    char draft[sizeof path + sizeof ".XXXXXX"];
    (void)snprintf(path, sizeof path, "%s" KEY_SUFFIX, database);
    (void)snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool written = write(file, key->bytes, sizeof key->bytes) == sizeof key->bytes;
    bool made = sync_and_close(file) && written && link(draft, path) == 0;
    (void)unlink(draft);
    return made && sync_and_close(open(dirname(draft), O_RDONLY | O_CLOEXEC));
}
