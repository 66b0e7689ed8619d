/* The kernel does for a program what the program may not do itself. These say which requests to refuse. */
#pragma once

#include <sys/uio.h>

#include "base/own_memory.h"
#include "isolation/state.h"

static inline bool anything_is_protected(void) {
    hidden_enter();
    return isolation_is_active();
}

/* Whether the range touches a region, open or closed, or its gaps, or protected records, or a domain. To a thread that
 * is inside a domain, everything is protected. */
static inline bool is_protected(uintptr_t start, size_t size) {
    return UNLIKELY(anything_is_protected()) &&
           (region_touching(start, size) != NO_REGION ||
            touches_records(start, size, BAILEY_GUARD_WRITE | BAILEY_GUARD_READ) ||
            (has_domains() && size && ranges_overlap(start, size, DOMAIN_ZONE_START, DOMAIN_ZONE_BYTES)) ||
            is_in_domain());
}

bool is_protecting_key(int key);
bool any_is_protected(const struct iovec *ranges, size_t count);
/* Whether guarded code could not make the access to one of the ranges. */
bool any_is_closed(const struct iovec *ranges, size_t count, unsigned access);

bool mmap_is_refused(uintptr_t hint, size_t size, int flags);
bool mremap_is_refused(uintptr_t start, size_t old_size, size_t size, int flags, uintptr_t wanted);
bool shmat_is_refused(int identifier, uintptr_t hint, int flags);
/* For process_vm_readv and process_vm_writev. */
bool transfer_is_refused(const struct iovec *local, size_t local_count, unsigned local_access,
                         const struct iovec *remote, size_t remote_count);

static inline bool close_if_own_memory(int descriptor) {
    if (descriptor < 0 || LIKELY(!anything_is_protected()) || !is_own_memory(descriptor))
        return false;
    KERNEL_CALL(SYS_close, descriptor);
    return true;
}
