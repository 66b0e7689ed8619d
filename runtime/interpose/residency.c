/* Calls that decide how much of the process stays in memory. */
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/kernel.h"
#include "base/limits.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "isolation/isolation.h"
#include "process/earlier_threads.h"
#include "records/locking.h"
#include "records/mirror.h"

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
static bool is_table(uintptr_t start) {
    return overlaps_hidden_memory(start, 1) || is_in_mirror_zone(start) ||
           (start == BAILEY_WINDOW && has_stand_in_window());
}

/* A walk over all that holds the program's data. It counts that, or else locks it. */
struct walk {
    int flags;
    bool only_counts;
    size_t total;
    bool has_failed;
};

static bool visit_copy(uintptr_t start, size_t size, void *context) {
    struct walk *walk = context;
    walk->total += size;
    walk->has_failed |= !walk->only_counts && !lock_sparse(start, size);
    return false;
}

/* Any writable memory may be a stack. Like mlockall, this passes over what cannot be filled. */
static void visit_mapping(const struct mapping *mapping, void *context) {
    struct walk *walk = context;
    if (is_table(mapping->start))
        return;
    walk->total += mapping->size;
    bool is_filled = !(walk->flags & MCL_ONFAULT) && !is_in_domain_zone(mapping->start);
    if (!walk->only_counts)
        KERNEL_CALL(SYS_mlock2, mapping->start, mapping->size, is_filled ? 0 : MLOCK_ONFAULT);
    if (mapping->protection & PROT_WRITE)
        any_mirrored_part(mapping->start, mapping->size, visit_copy, walk);
}

/* False if the mappings are wanted and cannot be listed. */
static bool walk_over_data(struct walk *walk) {
    for_each_page_of_copies(visit_copy, walk);
    return !(walk->flags & MCL_CURRENT) || for_each_mapping(visit_mapping, walk) > 0;
}

static void note_locking(enum locking locking) {
    HIDDEN_WRITING;
    set_locking(locking);
}

/* Where the limit allows it, whole tables are locked too, as their pages are used. */
INTERPOSER(int, mlockall, int flags) {
    hidden_enter();
    if (is_in_domain())
        return (int)fail_with(EPERM);
    struct walk count = {.flags = flags, .only_counts = true};
    bool is_listed = walk_over_data(&count);
    bool is_current = flags & MCL_CURRENT;
    int saved_errno = errno;
    int result = NEXT(mlockall)(is_current && is_listed ? flags | MCL_ONFAULT : flags);
    if (result != 0 && (errno != ENOMEM || !is_listed || count.total > resource_limit(RLIMIT_MEMLOCK)))
        return result;
    bool has_room = is_current && result == 0;
    note_locking(!(flags & MCL_FUTURE) ? LOCKS_SOME : has_room ? LOCKS_EVERYTHING : LOCKS_A_LITTLE);
    struct walk locks = {.flags = flags};
    if ((!walk_over_data(&locks) || locks.has_failed) && !has_room) {
        note_locking(LOCKS_SOME);
        return (int)fail_with(ENOMEM);
    }
    errno = saved_errno;
    return is_current && is_listed && (flags & MCL_FUTURE) ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}

INTERPOSER(int, munlockall, void) {
    hidden_enter();
    if (is_in_domain())
        return (int)fail_with(EPERM);
    int result = NEXT(munlockall)();
    if (result != 0)
        return result;
    note_locking(LOCKS_NOTHING);
    regions_lock_again();
    return 0;
}
