/* Telling the thread, and so compiled code, libc's callers and the kernel, which domain it is in. */
#pragma once

#include <linux/prctl.h>

#include "domain/errno_place.h"

/* It leaves errno's value where it is. */
static inline void name_current_domain(struct domain HIDDEN *domain) {
    bool is_guarded = domain != NO_DOMAIN && domain->mechanism == MECHANISM_GUARD;
    __bailey_domain_arena = is_guarded ? domain->arena >> BAILEY_ARENA_SHIFT : 0;
    domain_thread.errno_place = domain == NO_DOMAIN || is_guarded ? NULL : errno_place_of(domain);
    domain_thread.system_calls = domain == NO_DOMAIN ? SYSCALL_DISPATCH_FILTER_ALLOW : SYSCALL_DISPATCH_FILTER_BLOCK;
    domain_thread.number = domain == NO_DOMAIN ? 0 : index_of(domain) + 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* These two need HIDDEN_WRITING. */

static inline void go_inside(struct domain HIDDEN *domain) {
    if (domain->mechanism == MECHANISM_PKEY)
        move_errno_in(domain);
    name_current_domain(domain);
}

static inline void go_outside(struct domain HIDDEN *domain) {
    name_current_domain(NO_DOMAIN);
    if (domain->mechanism == MECHANISM_PKEY)
        move_errno_out(domain);
}
