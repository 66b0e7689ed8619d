/* The public and private regions, and what the rest of private mode's runtime needs of them. */
#pragma once

#include "abi/private.h"
#include "base/base.h"

#define IS_PUBLIC false
#define IS_PRIVATE true

/* Reserves the regions, and sets up libc's variables. Only the first call does anything. */
void private_start(void);

static inline uintptr_t region_base(bool is_private) {
    return is_private ? BAILEY_PRIVATE_BASE : 0;
}

/* Which region to look in. It does not say that the address is inside. */
static inline bool is_private_address(uintptr_t address) {
    return address >= BAILEY_PRIVATE_BASE;
}

/* Null counts as public. A range that starts in a region and has no known end needs no more than a size of 1: a region
 * is followed by a gap as large as itself. */
static inline bool private_holds(bool is_private, const void *start, size_t size) {
    uintptr_t offset = (uintptr_t)start ^ region_base(is_private);
    return (offset | size | (offset + size)) < BAILEY_REGION_BYTES;
}

/* A zeroed heap block, or NULL. The alignment is a power of two. */
void *private_allocate(bool is_private, size_t size, size_t alignment);
void private_release(void *block);

/* Zeroed pages, or NULL. Untrusted code cannot unmap them or change their protection. */
void *private_map(bool is_private, size_t size);
void private_unmap(void *start, size_t size);

/* Reports "bailey: private: PROBLEM in FUNCTION", and ends the process. `caller` is a return address. */
_Noreturn void private_violation(const char *problem, uintptr_t caller);

/* Whether untrusted code may call the address, with none of these bits in the callee's word. */
bool private_is_callable(const void *function, uint32_t forbidden);
