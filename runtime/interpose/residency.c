/* Calls that decide how much of the process stays in memory. */
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/kernel.h"
#include "base/limits.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "process/earlier_threads.h"
#include "records/marks.h"

#ifdef BAILEY_STATIC
/* Naming it would pull in libc's allocator beside a program's own. */
WEAK_REAL(malloc_trim);
#endif

INTERPOSER(int, malloc_trim, size_t padding) {
    hidden_enter();
    int result = NEXT(malloc_trim)(padding);
    if (!is_in_domain()) {
        chunks_sweep(CHUNK_LIMIT);
        records_trim();
    }
    return result;
}

/* Bailey's tables are sparse. Filling them would take hundreds of MiB, and counting them would pass the usual limit. */
static bool is_sparse(uintptr_t start) {
    return overlaps_hidden_memory(start, 1) || start - MIRROR_ZONE_START < MIRROR_ZONE_END - MIRROR_ZONE_START ||
           is_in_domain_zone(start) || (start == BAILEY_WINDOW && has_stand_in_window());
}

static void add_size(uintptr_t start, size_t size, void *total) {
    if (!is_sparse(start))
        *(size_t *)total += size;
}

/* Like mlockall, this passes over what cannot be filled. */
static void lock(uintptr_t start, size_t size, void *flags) {
    if (!is_sparse(start))
        KERNEL_CALL(SYS_mlock2, start, size, *(const int *)flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

/* Where the limit allows it, the tables are locked too, as their pages are used. */
INTERPOSER(int, mlockall, int flags) {
    hidden_enter();
    size_t total = 0;
    if (is_in_domain())
        return (int)fail_with(EPERM);
    bool is_current = flags & MCL_CURRENT;
    bool is_listed = is_current && for_each_mapping(add_size, &total) > 0;
    int saved_errno = errno;
    int result = NEXT(mlockall)(is_listed ? flags | MCL_ONFAULT : flags);
    if (result != 0 && (errno != ENOMEM || !is_listed || total > resource_limit(RLIMIT_MEMLOCK)))
        return result;
    errno = saved_errno;
    {
        HIDDEN_WRITING;
        hidden_state()->locking = !(flags & MCL_FUTURE)       ? LOCKS_NOTHING
                                  : is_current && result == 0 ? LOCKS_EVERYTHING
                                                              : LOCKS_A_LITTLE;
    }
    if (!is_listed)
        return 0;
    for_each_mapping(lock, &flags);
    return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}

INTERPOSER(int, munlockall, void) {
    hidden_enter();
    if (is_in_domain())
        return (int)fail_with(EPERM);
    int result = NEXT(munlockall)();
    HIDDEN_WRITING;
    if (result == 0)
        hidden_state()->locking = LOCKS_NOTHING;
    return result;
}
