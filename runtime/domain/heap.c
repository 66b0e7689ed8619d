#include "domain/heap.h"

#include <sys/single_threaded.h>

#include "domain/memory.h"

#define ARENA_SPACE HIDDEN
#include "base/arena.h"

#define PAGE_TABLE_BYTES ((size_t)32 << 20)
_Static_assert((BAILEY_DOMAIN_MAX_HEAP / PAGE_BYTES + RESERVE_PAGES + 1) * sizeof(struct page) <= PAGE_TABLE_BYTES,
               "they would overlap");
ASSERT_FITS(HIDDEN_HEAPS, PAGE_TABLE_BYTES *DOMAIN_LIMIT, BAILEY_RECORDS);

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
    return allocate_block(view, heap_start(domain) - PAGE_BYTES, size, alignment);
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

size_t heap_block_size(struct domain HIDDEN *domain, uintptr_t block) {
    LOCKED_VIEW(view, domain);
    return size_at(view, block - heap_start(domain));
}

bool heap_release(struct domain HIDDEN *domain, uintptr_t block, bool *is_empty) {
    LOCKED_VIEW(view, domain);
    uintptr_t offset = block - heap_start(domain);
    size_t size = size_at(view, offset);
    if (!size)
        return false;
    release_block_at(view, offset, size);
    *is_empty = view.heap->block_count == 0;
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
