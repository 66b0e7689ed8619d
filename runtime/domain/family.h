/* Domains as parents and children: handles, claims, and the ways that a domain ends. */
#pragma once

#include <errno.h>
#include <sys/single_threaded.h>

#include "domain/current.h"

/* The runtime acts for a caller with more than the caller's rights, so for that long the thread counts as outside. */
static inline struct domain HIDDEN *step_outside(struct domain HIDDEN *caller) {
    if (caller != NO_DOMAIN)
        go_outside(caller);
    return caller;
}

static inline void step_back(struct domain HIDDEN *const *caller) {
    if (*caller != NO_DOMAIN)
        go_inside(*caller);
}

#define ON_BEHALF_OF(caller)                                                                                           \
    HIDDEN_WRITING;                                                                                                    \
    __attribute__((cleanup(step_back), unused)) struct domain HIDDEN *const on_behalf_of = step_outside(caller)

/* The domain that is calling <bailey/domain.h>, or NO_DOMAIN. Rolls it back if it has too little stack left. */
static inline struct domain HIDDEN *calling_domain(void) {
    hidden_enter();
    struct domain HIDDEN *caller = current_domain();
    if (caller != NO_DOMAIN)
        require_stack();
    return caller;
}

/* NO_DOMAIN unless the handle is a live one. */
static inline struct domain HIDDEN *domain_of(const bailey_domain *handle) {
    struct domain HIDDEN *domain = &domain_tables()->domains[(uintptr_t)handle % DOMAIN_LIMIT];
    return handle && has_domains() && domain->id == (uintptr_t)handle ? domain : NO_DOMAIN;
}

/* The functions that return int give 0 or an errno. */

static inline int find_child(const bailey_domain *handle, const struct domain HIDDEN *caller,
                             struct domain HIDDEN **child) {
    *child = domain_of(handle);
    return *child == NO_DOMAIN ? EBADF : (*child)->parent != caller ? EPERM : 0;
}

static inline void release_claim(struct domain HIDDEN *domain) {
    __atomic_store_n(&domain->runner, 0, __ATOMIC_RELEASE);
}

static inline bool claim(struct domain HIDDEN *domain) {
    uintptr_t nobody = 0;
    if (!__libc_single_threaded)
        return __atomic_compare_exchange_n(&domain->runner, &nobody, thread_identity(), false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED);
    if (domain->runner)
        return false;
    domain->runner = thread_identity();
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

/* Finds the child, and keeps every other thread from running or ending it. */
static inline int claim_child(const bailey_domain *handle, const struct domain HIDDEN *caller,
                              struct domain HIDDEN **child) {
    int error = find_child(handle, caller, child);
    if (error)
        return *child != NO_DOMAIN && (*child)->runner == thread_identity() ? EBUSY : error;
    if (!claim(*child))
        return EBUSY;
    if ((*child)->id == (uintptr_t)handle)
        return 0;
    release_claim(*child);
    return EBADF;
}

/* These three need ON_BEHALF_OF, and dismantle needs the tables locked. */
void dismantle(struct domain HIDDEN *domain);
void empty_domain(struct domain HIDDEN *domain, uintptr_t stack_pointer);
/* For a merged domain whose last block has been freed. */
void end_merged(struct domain HIDDEN *domain);

/* After a fork: empties each domain that another thread was running. */
void domains_in_child(void);
