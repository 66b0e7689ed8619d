#ifndef BAILEY_ISOLATION_OWN_MEMORY_H
#define BAILEY_ISOLATION_OWN_MEMORY_H

#include "core/kernel.h"
#include "isolation/deputies.h"

/* Whether a descriptor that has just been opened is /proc/PID/mem of any process. */
bool is_some_memory(int descriptor);
/* Whether a descriptor that has just been opened is this process's /proc/PID/mem, under whatever name. */
bool is_own_memory(int descriptor);

static inline bool close_if_own_memory(int descriptor) {
    if (descriptor < 0 || LIKELY(!anything_is_protected()) || !is_own_memory(descriptor))
        return false;
    KERNEL_CALL(SYS_close, descriptor);
    return true;
}

#endif
