/* The allocator of domains and of private mode. It keeps nothing in the memory that it hands out, takes no lock, and
 * maps nothing. Small blocks share a page, a slab, with others of their size. A larger one is a run of whole pages.
 * Define ARENA_SPACE first, as the address space of the bookkeeping. */
#pragma once

#include "base/arena_state.h"

#define SMALLEST_BLOCK 16
#define LARGEST_SMALL_BLOCK 2048
#define EVEN_CLASSES 6 /* the first sizes are multiples of the smallest, with no gap */
#define BITMAP_WORDS (PAGE_BYTES / SMALLEST_BLOCK / 64)

enum use : uint8_t { FREE, SLAB, RUN_START, RUN_REST };

/* The bookkeeping of one page. Entries above the heap's `top` are stale. */
struct page {
    uint64_t taken[BITMAP_WORDS];
    uint32_t length; /* of a run, in its first page; a free run has it in its last page too */
    uint32_t next, previous;
    uint16_t taken_count;
    uint8_t size_class;
    enum use use;
};

#define FOR_EACH_BLOCK_SIZE(X)                                                                                         \
    X(16) X(32) X(48) X(64) X(80) X(96) X(128) X(160) X(192) X(256) X(336) X(512) X(672) X(1024) X(1360) X(2048)
#define AS_SIZE(size) size,
#define AS_RECIPROCAL(size) (UINT32_MAX / (size)) + 1,
static const uint16_t block_sizes[SIZE_CLASSES] = {FOR_EACH_BLOCK_SIZE(AS_SIZE)};

/* A division would be a third of the cost of freeing a block. */
static inline uint32_t block_number(uint8_t size_class, uint32_t offset_in_page) {
    static const uint32_t reciprocals[SIZE_CLASSES] = {FOR_EACH_BLOCK_SIZE(AS_RECIPROCAL)};
    return ((uint64_t)offset_in_page * reciprocals[size_class]) >> 32;
}

struct view {
    struct heap ARENA_SPACE *heap;
    struct page ARENA_SPACE *pages;
};

static inline void push(struct view view, uint32_t ARENA_SPACE *list, uint32_t number) {
    view.pages[number].next = *list;
    view.pages[number].previous = 0;
    view.pages[*list].previous = number;
    *list = number;
}

static inline void unlink_from(struct view view, uint32_t ARENA_SPACE *list, uint32_t number) {
    const struct page ARENA_SPACE *page = &view.pages[number];
    *(page->previous ? &view.pages[page->previous].next : list) = page->next;
    view.pages[page->next].previous = page->previous;
}

static inline unsigned class_of_run(uint32_t length) {
    return 31 - __builtin_clz(length);
}

static inline uint32_t ARENA_SPACE *runs_like(struct view view, uint32_t length) {
    return &view.heap->free_runs[class_of_run(length)];
}

static inline void set_use(struct view view, uint32_t first, uint32_t length, enum use use) {
    for (uint32_t number = first; number < first + length; number++)
        view.pages[number].use = use;
}

/* The pages are already marked free. */
static inline void add_free_run(struct view view, uint32_t first, uint32_t length) {
    uint32_t after = first + length;
    if (after <= view.heap->top && view.pages[after].use == FREE) {
        unlink_from(view, runs_like(view, view.pages[after].length), after);
        length += view.pages[after].length;
    }
    if (first > 1 && view.pages[first - 1].use == FREE) {
        uint32_t before = view.pages[first - 1].length;
        first -= before;
        length += before;
        unlink_from(view, runs_like(view, before), first);
    }
    if (first + length > view.heap->top) {
        view.heap->top = first - 1;
        return;
    }
    view.pages[first].length = view.pages[first + length - 1].length = length;
    push(view, runs_like(view, length), first);
    view.heap->used_lists |= 1U << class_of_run(length);
}

static inline void release_pages(struct view view, uint32_t first, uint32_t length) {
    set_use(view, first, length, FREE);
    add_free_run(view, first, length);
}

static inline uint32_t take_pages(struct view view, uint32_t length) {
    struct heap ARENA_SPACE *heap = view.heap;
    for (uint32_t lists = heap->used_lists & (~0U << class_of_run(length)); lists; lists &= lists - 1) {
        uint32_t ARENA_SPACE *list = &heap->free_runs[__builtin_ctz(lists)];
        for (uint32_t first = *list; first; first = view.pages[first].next) {
            uint32_t found = view.pages[first].length;
            if (found < length)
                continue;
            unlink_from(view, list, first);
            set_use(view, first, length, RUN_REST);
            if (found > length)
                add_free_run(view, first + length, found - length);
            return first;
        }
    }
    if (heap->top + length > heap->limit - (heap->may_use_reserve ? 0 : RESERVE_PAGES))
        return 0;
    uint32_t first = heap->top + 1;
    heap->top += length;
    heap->high_water = heap->top > heap->high_water ? heap->top : heap->high_water;
    set_use(view, first, length, RUN_REST);
    return first;
}

/* allocate_small and allocate_run return an offset from page 0, or 0 if there is no room. */

static inline uintptr_t allocate_small(struct view view, uint8_t size_class) {
    uint32_t ARENA_SPACE *list = &view.heap->slabs[size_class];
    if (!*list) {
        uint32_t number = take_pages(view, 1);
        if (!number)
            return 0;
        struct page ARENA_SPACE *fresh = &view.pages[number];
        for (size_t word = 0; word < BITMAP_WORDS; word++)
            fresh->taken[word] = 0;
        fresh->taken_count = 0;
        fresh->size_class = size_class;
        fresh->use = SLAB;
        push(view, list, number);
    }
    uint32_t number = *list;
    struct page ARENA_SPACE *slab = &view.pages[number];
    size_t word = 0;
    while (!~slab->taken[word])
        word++;
    unsigned bit = __builtin_ctzl(~slab->taken[word]);
    slab->taken[word] |= (uint64_t)1 << bit;
    if ((++slab->taken_count + (size_t)1) * block_sizes[size_class] > PAGE_BYTES)
        unlink_from(view, list, number);
    return (number * PAGE_BYTES) + (((word * 64) + bit) * block_sizes[size_class]);
}

static inline uintptr_t allocate_run(struct view view, uintptr_t page_zero, size_t size, size_t alignment) {
    uint32_t length = align_up(size, PAGE_BYTES) / PAGE_BYTES;
    uint32_t slack = (alignment - 1) / PAGE_BYTES;
    uint32_t taken = take_pages(view, length + slack);
    if (!taken)
        return 0;
    uint32_t first = (align_up(page_zero + (taken * PAGE_BYTES), alignment) - page_zero) / PAGE_BYTES;
    view.pages[first].use = RUN_START;
    view.pages[first].length = length;
    if (first > taken)
        release_pages(view, taken, first - taken);
    if (first < taken + slack)
        release_pages(view, first + length, taken + slack - first);
    return first * PAGE_BYTES;
}

static inline uintptr_t allocate_block(struct view view, uintptr_t page_zero, size_t size, size_t alignment) {
    uintptr_t offset = 0;
    if (size > LARGEST_SMALL_BLOCK || alignment > LARGEST_SMALL_BLOCK) {
        offset = allocate_run(view, page_zero, size ? size : 1, alignment);
    } else {
        uint8_t size_class = size ? smaller((size - 1) / SMALLEST_BLOCK, EVEN_CLASSES) : 0;
        while (block_sizes[size_class] < size || (block_sizes[size_class] & (alignment - 1)))
            size_class++;
        offset = allocate_small(view, size_class);
    }
    view.heap->block_count += offset != 0;
    return offset ? page_zero + offset : 0;
}

/* size_at and release_block_at take an offset from page 1, the first that is handed out. */

static inline size_t size_at(struct view view, uintptr_t offset) {
    if (offset / PAGE_BYTES >= view.heap->top)
        return 0;
    const struct page ARENA_SPACE *page = &view.pages[(offset / PAGE_BYTES) + 1];
    uint32_t within = offset % PAGE_BYTES;
    if (page->use != SLAB)
        return page->use == RUN_START && !within ? page->length * PAGE_BYTES : 0;
    uint32_t size = block_sizes[page->size_class];
    uint32_t block = block_number(page->size_class, within);
    return within == block * size && ((page->taken[block / 64] >> (block % 64)) & 1) ? size : 0;
}

static inline void release_small(struct view view, uint32_t number, uint32_t block) {
    struct page ARENA_SPACE *slab = &view.pages[number];
    uint32_t ARENA_SPACE *list = &view.heap->slabs[slab->size_class];
    slab->taken[block / 64] &= ~((uint64_t)1 << (block % 64));
    if ((slab->taken_count-- + (size_t)1) * block_sizes[slab->size_class] > PAGE_BYTES)
        push(view, list, number);
    if (!slab->taken_count) {
        unlink_from(view, list, number);
        release_pages(view, number, 1);
    }
}

static inline void release_block_at(struct view view, uintptr_t offset, size_t size) {
    uint32_t number = (offset / PAGE_BYTES) + 1;
    if (size <= LARGEST_SMALL_BLOCK)
        release_small(view, number, block_number(view.pages[number].size_class, offset % PAGE_BYTES));
    else
        release_pages(view, number, size / PAGE_BYTES);
    view.heap->block_count--;
}
