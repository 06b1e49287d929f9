#include "server/cores.h"

#include <sched.h>

size_t usable_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return cores < MAX_CORES ? (size_t)cores : MAX_CORES;
}
