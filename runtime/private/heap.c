#include "private/heap.h"

#include <string.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "private/space.h"
#include "private/threads.h"

#define REFILL_BLOCKS 32
/* A block this large goes back to the kernel when it is freed. */
#define HUGE_BLOCK ((size_t)32 << 20)

static const uint8_t class_by_size[(LARGEST_SMALL_BLOCK / SMALLEST_BLOCK) + 1] = {
    0,
    0,
    1,
    2,
    3,
    4,
    5,
    [7 ... 8] = 6,
    [9 ... 10] = 7,
    [11 ... 12] = 8,
    [13 ... 16] = 9,
    [17 ... 21] = 10,
    [22 ... 32] = 11,
    [33 ... 42] = 12,
    [43 ... 64] = 13,
    [65 ... 85] = 14,
    [86 ... 128] = 15,
};

/* 2 to the 32nd over each size, rounded up, because a division is the slowest part of a free. */
static uint32_t reciprocals[SIZE_CLASSES];

void prepare_heaps(void) {
    for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++)
        reciprocals[size_class] = (UINT32_MAX / block_sizes[size_class]) + 1;
}

static bool is_private_address(const void *block) {
    return (uintptr_t)block >= BAILEY_PRIVATE_BASE;
}

void *heap_allocate_aligned(bool is_private, size_t size, size_t alignment) {
    SPACE_LOCKED;
    return (void *)take_from_arena(is_private, HEAP_ARENA, size, alignment);
}

static __attribute__((noinline)) void *refill(bool is_private, struct spares *spares, uint8_t size_class) {
    SPACE_LOCKED;
    struct view view = view_of(is_private, HEAP_ARENA);
    uintptr_t block = take_from_arena(is_private, HEAP_ARENA, block_sizes[size_class], MALLOC_ALIGNMENT);
    /* The lowest block ends up on top, so that they are used in order. */
    uint32_t taken[REFILL_BLOCKS];
    uint32_t count = 0;
    while (count < REFILL_BLOCKS && view.heap->slabs[size_class])
        taken[count++] = allocate_small(view, size_class);
    for (uint32_t index = 0; index < count; index++)
        spares->blocks[index] = taken[count - 1 - index];
    spares->count = count;
    return (void *)block;
}

void *heap_allocate(bool is_private, size_t size) {
    struct thread *thread = this_thread;
    if (UNLIKELY(size > LARGEST_SMALL_BLOCK || !thread))
        return heap_allocate_aligned(is_private, size, MALLOC_ALIGNMENT);
    uint8_t size_class = class_by_size[(size + SMALLEST_BLOCK - 1) / SMALLEST_BLOCK];
    struct spares *spares = &thread->spares[is_private][size_class];
    uint32_t count = spares->count;
    if (UNLIKELY(!count))
        return refill(is_private, spares, size_class);
    spares->count = --count;
    return (void *)(region_base(is_private) + spares->blocks[count]);
}

void *heap_allocate_zeroed(bool is_private, size_t size) {
    void *block = heap_allocate(is_private, size);
    if (block && (size < HUGE_BLOCK || KERNEL_CALL(SYS_madvise, block, size, MADV_DONTNEED) != 0))
        memset(block, 0, size);
    return block;
}

#define NO_BLOCK UINT32_MAX

static const struct page *page_of(bool is_private, uint32_t offset) {
    return &arenas[is_private][HEAP_ARENA].pages[offset / PAGE_BYTES];
}

/* The number of the live small block that starts at the offset. It needs no lock, since such a block's page does not
 * change. An empty slab is freed, so a page's stale entry never says SLAB. NO_BLOCK if there is no such block. */
static uint32_t small_block_at(bool is_private, uint32_t offset) {
    const struct page *page = page_of(is_private, offset);
    uint8_t size_class = page->size_class;
    uint32_t within = offset % PAGE_BYTES;
    uint32_t block = (within * (uint64_t)reciprocals[size_class]) >> 32;
    bool is_live = page->use == SLAB && block * block_sizes[size_class] == within &&
                   ((page->taken[block / 64] >> (block % 64)) & 1);
    return is_live ? block : NO_BLOCK;
}

size_t heap_block_size(const void *block) {
    bool is_private = is_private_address(block);
    uint32_t offset = (uint32_t)(uintptr_t)block;
    if (!private_holds(is_private, block, 1))
        return 0;
    if (small_block_at(is_private, offset) != NO_BLOCK)
        return block_sizes[page_of(is_private, offset)->size_class];
    return size_at(view_of(is_private, HEAP_ARENA), offset - PAGE_BYTES);
}

static __attribute__((noinline)) bool release_now(void *block) {
    SPACE_LOCKED;
    size_t size = heap_block_size(block);
    if (size >= HUGE_BLOCK)
        KERNEL_CALL(SYS_madvise, block, size, MADV_DONTNEED);
    if (size)
        release_block_at(view_of(is_private_address(block), HEAP_ARENA), (uint32_t)(uintptr_t)block - PAGE_BYTES, size);
    return size;
}

/* Gives all but `kept` of the spare blocks back to the heap. False if one had been freed twice. */
static __attribute__((noinline)) bool return_spares(bool is_private, struct spares *spares, uint32_t kept) {
    SPACE_LOCKED;
    for (uint32_t count = spares->count; count > kept; spares->count = count) {
        uint32_t offset = spares->blocks[--count];
        uint32_t block = small_block_at(is_private, offset);
        if (block == NO_BLOCK)
            return false;
        release_small(view_of(is_private, HEAP_ARENA), offset / PAGE_BYTES, block);
    }
    return true;
}

bool heap_release(void *block) {
    bool is_private = is_private_address(block);
    uint32_t offset = (uint32_t)(uintptr_t)block;
    struct thread *thread = this_thread;
    if (UNLIKELY(!thread || !private_holds(is_private, block, 0) || small_block_at(is_private, offset) == NO_BLOCK))
        return release_now(block);
    struct spares *spares = &thread->spares[is_private][page_of(is_private, offset)->size_class];
    uint32_t count = spares->count;
    if (UNLIKELY(count && spares->blocks[count - 1] == offset))
        return false;
    if (UNLIKELY(count == SPARE_BLOCKS))
        return return_spares(is_private, spares, SPARE_BLOCKS / 4) && release_now(block);
    spares->blocks[count] = offset;
    spares->count = count + 1;
    return true;
}

void heap_return_spares(void) {
    for (int is_private = 0; is_private < 2; is_private++)
        for (size_t size_class = 0; size_class < SIZE_CLASSES; size_class++)
            return_spares(is_private, &this_thread->spares[is_private][size_class], 0);
}

void *private_allocate(bool is_private, size_t size, size_t alignment) {
    private_start();
    if (alignment <= MALLOC_ALIGNMENT)
        return heap_allocate_zeroed(is_private, size);
    void *block = heap_allocate_aligned(is_private, size, alignment);
    return block ? memset(block, 0, size) : NULL;
}

void private_release(void *block) {
    if (block && !heap_release(block))
        private_violation("free of what is not a live block of the public or private heap", CALLER);
}
