#include "private/heap.h"

#include <string.h>
#include <sys/mman.h>

#include "core/kernel.h"
#include "private/space.h"
#include "private/threads.h"

#define REFILL_BLOCKS 16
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

static bool is_private_address(const void *block) {
    return (uintptr_t)block >= BAILEY_PRIVATE_BASE;
}

void *heap_allocate_aligned(bool is_private, size_t size, size_t alignment) {
    SPACE_LOCKED;
    return (void *)take_from_arena(is_private, HEAP_ARENA, size, alignment);
}

static __attribute__((noinline)) void *refill(bool is_private, struct spares *spares, size_t size) {
    SPACE_LOCKED;
    uint32_t count = 0;
    uintptr_t block = take_from_arena(is_private, HEAP_ARENA, size, MALLOC_ALIGNMENT);
    for (uintptr_t more; block && count < REFILL_BLOCKS; count++) {
        more = take_from_arena(is_private, HEAP_ARENA, size, MALLOC_ALIGNMENT);
        if (!more)
            break;
        spares->blocks[count] = (uint32_t)block;
        block = more;
    }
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
        return refill(is_private, spares, block_sizes[size_class]);
    spares->count = --count;
    return (void *)(region_base(is_private) + spares->blocks[count]);
}

void *heap_allocate_zeroed(bool is_private, size_t size) {
    void *block = heap_allocate(is_private, size);
    if (block && (size < HUGE_BLOCK || KERNEL_CALL(SYS_madvise, block, size, MADV_DONTNEED) != 0))
        memset(block, 0, size);
    return block;
}

/* Needs no lock for a live block, whose page does not change. */
size_t heap_block_size(const void *block) {
    bool is_private = is_private_address(block);
    if (!private_holds(is_private, block, 1))
        return 0;
    return size_at(view_of(is_private, HEAP_ARENA), (uint32_t)(uintptr_t)block - PAGE_BYTES);
}

static bool release_locked(bool is_private, uint32_t offset) {
    struct view view = view_of(is_private, HEAP_ARENA);
    size_t size = size_at(view, offset - PAGE_BYTES);
    if (size >= HUGE_BLOCK)
        KERNEL_CALL(SYS_madvise, region_base(is_private) + offset, size, MADV_DONTNEED);
    if (size)
        release_block_at(view, offset - PAGE_BYTES, size);
    return size;
}

static __attribute__((noinline)) bool release_now(bool is_private, uint32_t offset) {
    SPACE_LOCKED;
    return release_locked(is_private, offset);
}

/* False if one of them had been freed twice. */
static __attribute__((noinline)) bool return_spares(bool is_private, struct spares *spares, uint32_t kept) {
    SPACE_LOCKED;
    bool were_live = true;
    for (uint32_t count = spares->count; count > kept; spares->count = count)
        were_live &= release_locked(is_private, spares->blocks[--count]);
    return were_live;
}

bool heap_release(void *block) {
    size_t size = heap_block_size(block);
    bool is_private = is_private_address(block);
    uint32_t offset = (uint32_t)(uintptr_t)block;
    struct thread *thread = this_thread;
    if (UNLIKELY(!size || size > LARGEST_SMALL_BLOCK || !thread))
        return size && release_now(is_private, offset);
    struct spares *spares = &thread->spares[is_private][class_by_size[size / SMALLEST_BLOCK]];
    uint32_t count = spares->count;
    if (UNLIKELY(count == SPARE_BLOCKS))
        return return_spares(is_private, spares, SPARE_BLOCKS / 2) && release_now(is_private, offset);
    if (UNLIKELY(count && spares->blocks[count - 1] == offset))
        return false;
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
