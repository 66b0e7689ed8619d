#include "base/rseq.h"

#include <errno.h>
#include <sys/rseq.h>

#include "base/kernel.h"

#define ORIGINAL_RSEQ_BYTES 32

int unregister_rseq(void) {
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    if (!__rseq_size || (int)area->cpu_id < 0)
        return 0;
    size_t sizes[] = {ORIGINAL_RSEQ_BYTES, __rseq_size, align_up(__rseq_size, ORIGINAL_RSEQ_BYTES)};
    for (size_t index = 0; index < sizeof sizes / sizeof *sizes; index++)
        if (KERNEL_CALL(SYS_rseq, area, sizes[index], RSEQ_FLAG_UNREGISTER, RSEQ_SIG) == 0)
            return 0;
    return ENOTSUP;
}
