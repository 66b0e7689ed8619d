/* The malloc family, for a thread that is in a domain and for blocks that belong to one. */
#pragma once

#include "domain/heap.h"
#include "domain/libraries.h"

/* Whether a free or realloc of the block must go to domain_free or domain_reallocate. */
static inline bool concerns_domain(const void *block) {
    return has_domains() && (is_in_domain_zone((uintptr_t)block) || is_in_some_domain());
}

/* What most calls of malloc and free in a domain come to. NULL or false if the general ones must do it. */

static inline __attribute__((always_inline)) struct domain HIDDEN *domain_that_allocates_quickly(void) {
    struct domain HIDDEN *domain = domain_with_this_stack();
    bool has_room = domain != NO_DOMAIN && (uintptr_t)__builtin_frame_address(0) - stack_bottom(domain) >= PAGE_BYTES;
    return has_room && !hidden_fixed()->records_key ? domain : NO_DOMAIN;
}

static inline __attribute__((always_inline)) void *domain_allocate_quickly(size_t size, uintptr_t return_address) {
    struct domain HIDDEN *domain = domain_that_allocates_quickly();
    return domain == NO_DOMAIN || belongs_to_loader(return_address) ? NULL
                                                                    : (void *)heap_allocate_quickly(domain, size);
}

static inline __attribute__((always_inline)) bool domain_free_quickly(void *block) {
    struct domain HIDDEN *domain = domain_that_allocates_quickly();
    return domain != NO_DOMAIN && (!block || heap_release_quickly(domain, (uintptr_t)block));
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
