/* How many cores the program uses. */
#ifndef SERVER_CORES_H
#define SERVER_CORES_H

#include <stddef.h>

enum {
    MAX_CORES = 12 /* the daemon's threads and database connections grow with it */
};

/* Those that this process may run on, up to MAX_CORES. */
size_t usable_cores(void);

#endif
