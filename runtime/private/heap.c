#include "private/heap.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/kernel.h"
#include "private/space.h"
#include "private/threads.h"

#define REFILL_BLOCKS 48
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

void *heap_allocate_aligned(bool is_private, size_t size, size_t alignment) {
    SPACE_LOCKED;
    return (void *)take_from_arena(is_private, HEAP_ARENA, size, alignment);
}

/* From the first slab that has room. The lowest block ends up on top, so that they are used in order. */
static void take_spares(struct view view, struct spares *spares, uint8_t size_class) {
    uint32_t number = view.heap->slabs[size_class];
    if (!number)
        return;
    struct page *slab = &view.pages[number];
    uint32_t size = block_sizes[size_class];
    uint32_t room = block_number(size_class, PAGE_BYTES) - slab->taken_count;
    uint32_t count = smaller(room, REFILL_BLOCKS);
    for (uint32_t word = 0, left = count; left; word++) {
        uint64_t vacant = ~slab->taken[word];
        for (; vacant && left; vacant &= vacant - 1)
            spares->blocks[--left] = (number * PAGE_BYTES) + ((((size_t)word * 64) + __builtin_ctzl(vacant)) * size);
        slab->taken[word] = ~vacant;
    }
    slab->taken_count += count;
    if (count == room)
        unlink_from(view, &view.heap->slabs[size_class], number);
    spares->count = count;
}

static __attribute__((noinline)) void *refill(bool is_private, struct spares *spares, uint8_t size_class) {
    SPACE_LOCKED;
    struct view view = view_of(is_private, HEAP_ARENA);
    uintptr_t offset = allocate_small(view, size_class);
    uintptr_t block = offset ? region_base(is_private) + offset
                             : take_from_arena(is_private, HEAP_ARENA, block_sizes[size_class], MALLOC_ALIGNMENT);
    take_spares(view, spares, size_class);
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
    uint32_t block = block_number(size_class, within);
    bool is_live = page->use == SLAB && block * block_sizes[size_class] == within &&
                   ((page->taken[block / 64] >> (block % 64)) & 1);
    return is_live ? block : NO_BLOCK;
}

size_t heap_block_size(const void *block) {
    bool is_private = is_private_address((uintptr_t)block);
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
        release_block_at(view_of(is_private_address((uintptr_t)block), HEAP_ARENA),
                         (uint32_t)(uintptr_t)block - PAGE_BYTES, size);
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

static __attribute__((noinline)) bool release_surplus(bool is_private, struct spares *spares, uint32_t offset,
                                                      uint32_t number) {
    /* With no lock to take, nothing is gained by giving back many at once. */
    if (__libc_single_threaded) {
        release_small(view_of(is_private, HEAP_ARENA), offset / PAGE_BYTES, number);
        return true;
    }
    return return_spares(is_private, spares, SPARE_BLOCKS / 4) &&
           release_now((void *)(region_base(is_private) + offset));
}

static inline __attribute__((always_inline)) bool release_in(bool is_private, void *block) {
    uint32_t offset = (uint32_t)(uintptr_t)block;
    struct thread *thread = this_thread;
    uint32_t number = small_block_at(is_private, offset);
    if (UNLIKELY(!thread || number == NO_BLOCK))
        return release_now(block);
    struct spares *spares = &thread->spares[is_private][page_of(is_private, offset)->size_class];
    uint32_t count = spares->count;
    if (UNLIKELY(count && spares->blocks[count - 1] == offset))
        return false;
    if (count == SPARE_BLOCKS)
        return release_surplus(is_private, spares, offset, number);
    spares->blocks[count] = offset;
    spares->count = count + 1;
    return true;
}

bool heap_release(void *block) {
    if (LIKELY(private_holds(IS_PUBLIC, block, 0)))
        return release_in(IS_PUBLIC, block);
    return private_holds(IS_PRIVATE, block, 0) && release_in(IS_PRIVATE, block);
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
