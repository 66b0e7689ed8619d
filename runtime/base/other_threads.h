#pragma once

#include <linux/membarrier.h>
#include <sys/single_threaded.h>

#include "base/kernel.h"

/* Makes every thread's earlier stores visible, and has its later loads see ours. False if the kernel refuses. */
static inline bool meet_other_threads(void) {
    return __libc_single_threaded || (KERNEL_CALL(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) == 0 &&
                                      KERNEL_CALL(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) == 0);
}
