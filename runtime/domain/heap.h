/* A domain's allocator. Its bookkeeping is in hidden memory, so nothing that the domain writes can mislead it. */
#pragma once

#include "base/arena_state.h"
#include "process/domains.h"

struct domain;

/* All of these need HIDDEN_WRITING. */

/* The alignment is a power of two. Returns 0 if there is no room. */
uintptr_t heap_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment);
/* The same, where the reserve may be used. */
uintptr_t heap_allocate_reserve(struct domain HIDDEN *domain, size_t size);
/* 0 unless a live block starts at the address. */
size_t heap_block_size(struct domain HIDDEN *domain, uintptr_t block);
/* False unless a live block starts at the address. `is_empty` says whether the heap has no block left. */
bool heap_release(struct domain HIDDEN *domain, uintptr_t block, bool *is_empty);
/* Makes no system call. Returns how many bytes had been used. */
size_t heap_empty(struct domain HIDDEN *domain);
void heap_unmap(struct domain HIDDEN *domain);
