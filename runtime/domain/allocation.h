/* The malloc family, for a thread that is in a domain and for blocks that belong to one. */
#pragma once

#include "domain/state.h"

/* Whether a free or realloc of the block must go to domain_free or domain_reallocate. */
static inline bool concerns_domain(const void *block) {
    return has_domains() && (is_in_domain_zone((uintptr_t)block) || is_in_some_domain());
}

/* NULL and errno on failure. */
void *domain_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment);
void *domain_malloc(struct domain HIDDEN *domain, size_t size, uintptr_t return_address);
/* The return address is for the report if the block is a bad one. */
void domain_free(void *block, uintptr_t return_address);
void *domain_reallocate(void *block, size_t size, uintptr_t return_address);
size_t domain_block_size(void *block);

/* Frees the block, or returns false if it is not a live one. Needs ON_BEHALF_OF. */
bool release_block(struct domain HIDDEN *owner, uintptr_t block);
