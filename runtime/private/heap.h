/* The public and private heaps. Each thread keeps a few small blocks of each size, which it takes without a lock. */
#pragma once

#include "base/arena_state.h"
#include "private/regions.h"

#define SPARE_BLOCKS 63

/* A thread's free blocks of one size, as offsets in their region. */
struct spares {
    uint32_t count;
    uint32_t blocks[SPARE_BLOCKS];
};

/* These leave errno alone. A block's bytes are whatever its region last had there. */
void *heap_allocate(bool is_private, size_t size);
void *heap_allocate_aligned(bool is_private, size_t size, size_t alignment);
void *heap_allocate_zeroed(bool is_private, size_t size);
/* 0 unless a block starts at the address. */
size_t heap_block_size(const void *block);
/* False unless a block starts at the address. */
bool heap_release(void *block);
/* When a thread ends. */
void heap_return_spares(void);
