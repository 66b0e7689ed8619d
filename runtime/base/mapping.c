#include "base/mapping.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/kernel.h"

int map_at(uintptr_t start, size_t size, int protection) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    long result = KERNEL_CALL(SYS_mmap, start, size, protection, flags | MAP_FIXED_NOREPLACE, -1, 0);
    if (result >= 0 && (uintptr_t)result != start) {
        /* Valgrind takes MAP_FIXED_NOREPLACE for a hint. */
        KERNEL_CALL(SYS_munmap, result, size);
        if (KERNEL_CALL(SYS_msync, start, PAGE_BYTES, MS_ASYNC) != -ENOMEM)
            return EEXIST;
        result = KERNEL_CALL(SYS_mmap, start, size, protection, flags | MAP_FIXED, -1, 0);
    }
    return error_of(result);
}
