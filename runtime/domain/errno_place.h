/* A domain's own errno under pkey: see errno_place.c. Each function needs HIDDEN_WRITING. */
#pragma once

#include "domain/state.h"

static inline int *errno_place_of(const struct domain HIDDEN *domain) {
    return (int *)variables_start(domain);
}

/* After libc has written its own errno. */
void follow_libc_errno(struct domain HIDDEN *domain);
/* Before anything else writes the domain's, while is_set_by_libc. */
void reclaim_errno(struct domain HIDDEN *domain);

static inline void move_errno_in(struct domain HIDDEN *domain) {
    WITH_KEYS(own, key_bits(domain->key));
    *errno_place_of(domain) = *domain_thread.libc_errno;
    *domain_thread.libc_errno = 0;
}

static inline void move_errno_out(struct domain HIDDEN *domain) {
    if (UNLIKELY(domain->errno_state.is_set_by_libc))
        reclaim_errno(domain);
    WITH_KEYS(own, key_bits(domain->key));
    *domain_thread.libc_errno = *errno_place_of(domain);
}
