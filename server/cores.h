/* How many cores the program uses. */
#ifndef SERVER_CORES_H
#define SERVER_CORES_H

#include <stddef.h>

enum {
    MAX_CORES = 12 /* keeps OpenBLAS's callers below the 128 buffers of Debian's build */
};

/* Those that this process may run on, up to MAX_CORES. */
size_t usable_cores(void);

#endif
