/* A domain's allocator. Its bookkeeping is in hidden memory, where no overflow reaches it. Like the domain's records it
 * has the domain's key, so the domain allocates with no change of rights. */
#pragma once

#include "domain/state.h"

/* Sets the heap's size, before its first use. */
void heap_set_limit(struct domain HIDDEN *domain, size_t limit);

/* These two may be called with the domain's own rights, if no key protects the records. They return 0 or false when
 * they cannot do all, and then leave the rest to the others. */
uintptr_t heap_allocate_quickly(struct domain HIDDEN *domain, size_t size);
bool heap_release_quickly(struct domain HIDDEN *domain, uintptr_t block);

/* The rest need HIDDEN_WRITING. */

/* The alignment is a power of two. Returns 0 if there is no room. */
uintptr_t heap_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment);
/* The same, where the reserve may be used. */
uintptr_t heap_allocate_reserve(struct domain HIDDEN *domain, size_t size);
/* 0 unless a live block starts at the address. */
size_t heap_block_size(struct domain HIDDEN *domain, uintptr_t block);
/* The bytes from an address to the end of the live block that it is in, or 0. */
size_t heap_extent(struct domain HIDDEN *domain, uintptr_t address);
/* False unless a live block starts at the address. */
bool heap_release(struct domain HIDDEN *domain, uintptr_t block, bool *is_empty);
bool heap_is_empty(struct domain HIDDEN *domain);
/* Frees and zeroes every block, and forgets their records. */
void heap_empty(struct domain HIDDEN *domain);
/* Also sets the domain's `key`, under the lock that keeps the heap from growing. */
bool heap_set_key(struct domain HIDDEN *domain, int key);
void heap_unmap(struct domain HIDDEN *domain);
/* Last of all. */
void heap_drop_books(struct domain HIDDEN *domain);
void heap_unlock_in_child(struct domain HIDDEN *domain);
