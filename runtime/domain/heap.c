/* Small blocks share a page, a slab, with others of their size. A larger one is a run of whole pages. */
#include "domain/heap.h"

#include <sys/single_threaded.h>

#include "domain/memory.h"

#define HIDDEN_HEAPS ((uintptr_t)128 << 30)
#define SMALLEST_BLOCK 16
#define LARGEST_SMALL_BLOCK 2048
#define EVEN_CLASSES 6 /* the first sizes are multiples of the smallest, with no gap */
#define BITMAP_WORDS (PAGE_BYTES / SMALLEST_BLOCK / 64)

enum use : uint8_t { FREE, SLAB, RUN_START, RUN_REST };

/* Those above `top` are stale. */
struct page {
    uint64_t taken[BITMAP_WORDS];
    uint32_t length; /* of a run, at its start; of a free one, at its end too */
    uint32_t next, previous;
    uint16_t taken_count;
    uint8_t size_class;
    enum use use;
};

#define PAGE_TABLE_BYTES ((size_t)32 << 20)
_Static_assert((BAILEY_DOMAIN_MAX_HEAP / PAGE_BYTES + RESERVE_PAGES + 1) * sizeof(struct page) <= PAGE_TABLE_BYTES,
               "they would overlap");

static const uint16_t block_sizes[SIZE_CLASSES] = {16,  32,  48,  64,  80,  96,   128,  160,
                                                   192, 256, 336, 512, 672, 1024, 1360, 2048};

struct view {
    struct heap HIDDEN *heap;
    struct page HIDDEN *pages;
};

static uintptr_t page_table(const struct domain HIDDEN *domain) {
    return HIDDEN_HEAPS + (index_of(domain) * PAGE_TABLE_BYTES);
}

static size_t page_table_bytes(const struct heap HIDDEN *heap) {
    return (heap->limit + (size_t)1) * sizeof(struct page);
}

static inline struct view lock_heap(struct domain HIDDEN *domain) {
    if (!__libc_single_threaded)
        lock_word(&domain->heap.lock);
    return (struct view){&domain->heap, HIDDEN_AT(struct page, page_table(domain))};
}

static inline void unlock_heap(const struct view *view) {
    unlock_word(&view->heap->lock);
}

#define LOCKED_VIEW(name, domain) __attribute__((cleanup(unlock_heap))) const struct view name = lock_heap(domain)

static void push(struct view view, uint32_t HIDDEN *list, uint32_t number) {
    view.pages[number].next = *list;
    view.pages[number].previous = 0;
    view.pages[*list].previous = number;
    *list = number;
}

static void unlink_from(struct view view, uint32_t HIDDEN *list, uint32_t number) {
    const struct page HIDDEN *page = &view.pages[number];
    *(page->previous ? &view.pages[page->previous].next : list) = page->next;
    view.pages[page->next].previous = page->previous;
}

static unsigned class_of_run(uint32_t length) {
    return 31 - __builtin_clz(length);
}

static uint32_t HIDDEN *runs_like(struct view view, uint32_t length) {
    return &view.heap->free_runs[class_of_run(length)];
}

static void set_use(struct view view, uint32_t first, uint32_t length, enum use use) {
    for (uint32_t number = first; number < first + length; number++)
        view.pages[number].use = use;
}

/* The pages are already marked free. */
static void add_free_run(struct view view, uint32_t first, uint32_t length) {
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

static void release_pages(struct view view, uint32_t first, uint32_t length) {
    set_use(view, first, length, FREE);
    add_free_run(view, first, length);
}

static uint32_t take_pages(struct view view, uint32_t length) {
    struct heap HIDDEN *heap = view.heap;
    for (uint32_t lists = heap->used_lists & (~0U << class_of_run(length)); lists; lists &= lists - 1) {
        uint32_t HIDDEN *list = &heap->free_runs[__builtin_ctz(lists)];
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

/* These two return an offset from page 0. */

static uintptr_t allocate_small(struct view view, uint8_t size_class) {
    uint32_t HIDDEN *list = &view.heap->slabs[size_class];
    if (!*list) {
        uint32_t number = take_pages(view, 1);
        if (!number)
            return 0;
        struct page HIDDEN *fresh = &view.pages[number];
        for (size_t word = 0; word < BITMAP_WORDS; word++)
            fresh->taken[word] = 0;
        fresh->taken_count = 0;
        fresh->size_class = size_class;
        fresh->use = SLAB;
        push(view, list, number);
    }
    uint32_t number = *list;
    struct page HIDDEN *slab = &view.pages[number];
    size_t word = 0;
    while (!~slab->taken[word])
        word++;
    unsigned bit = __builtin_ctzl(~slab->taken[word]);
    slab->taken[word] |= (uint64_t)1 << bit;
    if ((++slab->taken_count + (size_t)1) * block_sizes[size_class] > PAGE_BYTES)
        unlink_from(view, list, number);
    return (number * PAGE_BYTES) + (((word * 64) + bit) * block_sizes[size_class]);
}

static uintptr_t allocate_run(struct view view, uintptr_t page_zero, size_t size, size_t alignment) {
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

static bool map_heap(struct domain HIDDEN *domain) {
    domain->heap.is_mapped = map_domain_pages(domain, heap_start(domain), domain->heap.limit * PAGE_BYTES);
    if (domain->heap.is_mapped)
        hidden_map(page_table(domain), page_table_bytes(&domain->heap));
    return domain->heap.is_mapped;
}

static inline uintptr_t allocate(struct view view, struct domain HIDDEN *domain, size_t size, size_t alignment) {
    if (size > BAILEY_DOMAIN_MAX_HEAP || alignment > BAILEY_DOMAIN_MAX_HEAP ||
        (UNLIKELY(!view.heap->is_mapped) && !map_heap(domain)))
        return 0;
    uintptr_t page_zero = heap_start(domain) - PAGE_BYTES;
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

uintptr_t heap_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment) {
    LOCKED_VIEW(view, domain);
    return allocate(view, domain, size, alignment);
}

uintptr_t heap_allocate_reserve(struct domain HIDDEN *domain, size_t size) {
    LOCKED_VIEW(view, domain);
    view.heap->may_use_reserve = true;
    uintptr_t block = allocate(view, domain, size, SMALLEST_BLOCK);
    view.heap->may_use_reserve = false;
    return block;
}

static size_t size_at(struct view view, uintptr_t offset) {
    if (offset / PAGE_BYTES >= view.heap->top)
        return 0;
    const struct page HIDDEN *page = &view.pages[(offset / PAGE_BYTES) + 1];
    uint32_t within = offset % PAGE_BYTES;
    if (page->use != SLAB)
        return page->use == RUN_START && !within ? page->length * PAGE_BYTES : 0;
    uint32_t size = block_sizes[page->size_class];
    uint32_t block = within / size;
    return within % size == 0 && ((page->taken[block / 64] >> (block % 64)) & 1) ? size : 0;
}

size_t heap_block_size(struct domain HIDDEN *domain, uintptr_t block) {
    LOCKED_VIEW(view, domain);
    return size_at(view, block - heap_start(domain));
}

static void release_small(struct view view, uint32_t number, uint32_t block) {
    struct page HIDDEN *slab = &view.pages[number];
    uint32_t HIDDEN *list = &view.heap->slabs[slab->size_class];
    slab->taken[block / 64] &= ~((uint64_t)1 << (block % 64));
    if ((slab->taken_count-- + (size_t)1) * block_sizes[slab->size_class] > PAGE_BYTES)
        push(view, list, number);
    if (!slab->taken_count) {
        unlink_from(view, list, number);
        release_pages(view, number, 1);
    }
}

bool heap_release(struct domain HIDDEN *domain, uintptr_t block, bool *is_empty) {
    LOCKED_VIEW(view, domain);
    uintptr_t offset = block - heap_start(domain);
    size_t size = size_at(view, offset);
    if (!size)
        return false;
    uint32_t number = (offset / PAGE_BYTES) + 1;
    if (size <= LARGEST_SMALL_BLOCK)
        release_small(view, number, (uint32_t)(offset % PAGE_BYTES) / (uint32_t)size);
    else
        release_pages(view, number, size / PAGE_BYTES);
    *is_empty = --view.heap->block_count == 0;
    return true;
}

size_t heap_empty(struct domain HIDDEN *domain) {
    if (!domain->heap.high_water)
        return 0;
    LOCKED_VIEW(view, domain);
    size_t used = view.heap->high_water * PAGE_BYTES;
    for (size_t index = 0; index < SIZE_CLASSES; index++)
        view.heap->slabs[index] = 0;
    for (size_t index = 0; index < RUN_CLASSES; index++)
        view.heap->free_runs[index] = 0;
    view.heap->used_lists = view.heap->top = view.heap->high_water = view.heap->block_count = 0;
    return used;
}

void heap_unmap(struct domain HIDDEN *domain) {
    if (!domain->heap.is_mapped)
        return;
    unmap_domain_pages(heap_start(domain), domain->heap.limit * PAGE_BYTES);
    hidden_unmap(page_table(domain), page_table_bytes(&domain->heap));
    domain->heap.is_mapped = false;
}
