#include "domain/heap.h"

#include <sys/single_threaded.h>

#include "domain/memory.h"
#include "records/ranges.h"

#define ARENA_SPACE HIDDEN
#include "base/arena.h"

struct books {
    struct heap heap;
    struct page pages[];
};

#define BOOKS_BYTES ((size_t)32 << 20)
_Static_assert(sizeof(struct books) +
                       ((BAILEY_DOMAIN_MAX_HEAP / PAGE_BYTES + RESERVE_PAGES + 1) * sizeof(struct page)) <=
                   BOOKS_BYTES,
               "they would overlap");
ASSERT_FITS(HIDDEN_HEAPS, BOOKS_BYTES *DOMAIN_LIMIT, BAILEY_RECORDS);

/* A reach that is this much more than twice what was used shrinks when the heap is emptied. */
#define SPARE_REACH ((size_t)32 << 10)

static uintptr_t books_offset(const struct domain HIDDEN *domain) {
    return HIDDEN_HEAPS + (index_of(domain) * BOOKS_BYTES);
}

static size_t books_size(const struct domain HIDDEN *domain) {
    return sizeof(struct books) + ((domain->heap_pages + (size_t)1) * sizeof(struct page));
}

static void set_books_key(const struct domain HIDDEN *domain) {
    if (!hidden_fixed()->records_key && domain_tables()->has_keys)
        hidden_set_key(books_offset(domain), books_size(domain), domain->key);
}

static inline struct view lock_heap(const struct domain HIDDEN *domain) {
    struct books HIDDEN *books = HIDDEN_AT(struct books, books_offset(domain));
    if (!__libc_single_threaded && UNLIKELY(__atomic_exchange_n(&books->heap.lock, 1, __ATOMIC_ACQUIRE)))
        lock_word(&books->heap.lock);
    return (struct view){&books->heap, books->pages};
}

static inline void unlock_heap(const struct view *view) {
    unlock_word(&view->heap->lock);
}

#define LOCKED_VIEW(name, domain) __attribute__((cleanup(unlock_heap))) const struct view name = lock_heap(domain)
#define OPENED_VIEW(name, domain)                                                                                      \
    WITH_KEYS(name##_keys, keys_of(domain));                                                                           \
    LOCKED_VIEW(name, domain)

void heap_set_limit(struct domain HIDDEN *domain, size_t limit) {
    domain->heap_pages = (align_up(limit, PAGE_BYTES) / PAGE_BYTES) + RESERVE_PAGES;
    hidden_map(books_offset(domain), books_size(domain));
    HIDDEN_AT(struct books, books_offset(domain))->heap.limit = domain->heap_pages;
}

static bool is_within_reach(struct view view, const struct domain HIDDEN *domain) {
    return view.heap->top * PAGE_BYTES <= domain->heap_reach;
}

static bool extend_reach(struct view view, struct domain HIDDEN *domain) {
    size_t limit = domain->heap_pages * PAGE_BYTES;
    size_t reach =
        smaller(align_up(larger(view.heap->top * PAGE_BYTES, domain->heap_reach / 4 * 5), PAGE_BYTES), limit);
    domain->has_heap = domain->has_heap || map_domain_pages(domain, heap_start(domain), limit);
    if (!domain->has_heap || !give_key(heap_start(domain), reach, domain->key))
        return false;
    domain->heap_reach = reach;
    return true;
}

static void release(struct view view, uintptr_t offset) {
    release_block_at(view, offset, size_at(view, offset));
}

uintptr_t heap_allocate_quickly(struct domain HIDDEN *domain, size_t size) {
    if (UNLIKELY(size > BAILEY_DOMAIN_MAX_HEAP))
        return 0;
    LOCKED_VIEW(view, domain);
    uintptr_t block = allocate_block(view, heap_start(domain) - PAGE_BYTES, size, MALLOC_ALIGNMENT);
    if (LIKELY(is_within_reach(view, domain)))
        return block;
    release(view, block - heap_start(domain));
    return 0;
}

bool heap_release_quickly(struct domain HIDDEN *domain, uintptr_t block) {
    LOCKED_VIEW(view, domain);
    uintptr_t offset = block - heap_start(domain);
    size_t size = size_at(view, offset);
    if (UNLIKELY(!size || !certainly_no_records(block, size)))
        return false;
    release_block_at(view, offset, size);
    return true;
}

static uintptr_t allocate(struct view view, struct domain HIDDEN *domain, size_t size, size_t alignment) {
    if (size > BAILEY_DOMAIN_MAX_HEAP || alignment > BAILEY_DOMAIN_MAX_HEAP)
        return 0;
    uintptr_t block = allocate_block(view, heap_start(domain) - PAGE_BYTES, size, alignment);
    if (is_within_reach(view, domain) || extend_reach(view, domain))
        return block;
    release(view, block - heap_start(domain));
    return 0;
}

uintptr_t heap_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment) {
    OPENED_VIEW(view, domain);
    return allocate(view, domain, size, alignment);
}

uintptr_t heap_allocate_reserve(struct domain HIDDEN *domain, size_t size) {
    OPENED_VIEW(view, domain);
    view.heap->may_use_reserve = true;
    uintptr_t block = allocate(view, domain, size, SMALLEST_BLOCK);
    view.heap->may_use_reserve = false;
    return block;
}

size_t heap_block_size(struct domain HIDDEN *domain, uintptr_t block) {
    OPENED_VIEW(view, domain);
    return size_at(view, block - heap_start(domain));
}

size_t heap_extent(struct domain HIDDEN *domain, uintptr_t address) {
    OPENED_VIEW(view, domain);
    uintptr_t offset = address - heap_start(domain);
    if (offset / PAGE_BYTES >= view.heap->top)
        return 0;
    uintptr_t start = align_down(offset, PAGE_BYTES);
    const struct page HIDDEN *page = &view.pages[(offset / PAGE_BYTES) + 1];
    for (; page->use == RUN_REST && start; page--)
        start -= PAGE_BYTES;
    if (page->use == SLAB)
        start = offset - (offset % PAGE_BYTES % block_sizes[page->size_class]);
    size_t size = size_at(view, start);
    return offset - start < size ? size - (offset - start) : 0;
}

bool heap_release(struct domain HIDDEN *domain, uintptr_t block, bool *is_empty) {
    OPENED_VIEW(view, domain);
    uintptr_t offset = block - heap_start(domain);
    if (!size_at(view, offset))
        return false;
    release(view, offset);
    *is_empty = view.heap->block_count == 0;
    return true;
}

bool heap_is_empty(struct domain HIDDEN *domain) {
    OPENED_VIEW(view, domain);
    return !view.heap->block_count;
}

void heap_empty(struct domain HIDDEN *domain) {
    if (!domain->heap_reach)
        return;
    OPENED_VIEW(view, domain);
    size_t used = view.heap->high_water * PAGE_BYTES;
    for (size_t index = 0; index < SIZE_CLASSES; index++)
        view.heap->slabs[index] = 0;
    for (size_t index = 0; index < RUN_CLASSES; index++)
        view.heap->free_runs[index] = 0;
    view.heap->used_lists = view.heap->top = view.heap->high_water = view.heap->block_count = 0;

    uintptr_t start = heap_start(domain);
    records_forget(start, domain->heap_reach);
    if (domain->heap_reach > (2 * used) + SPARE_REACH && discard_pages(start + used, domain->heap_reach - used) &&
        KERNEL_CALL(SYS_mprotect, start + used, domain->heap_reach - used, PROT_NONE) == 0)
        domain->heap_reach = used;
    scrub(start, domain->heap_reach);
}

bool heap_set_key(struct domain HIDDEN *domain, int key) {
    WITH_KEYS(both, keys_of(domain) | key_bits(key));
    LOCKED_VIEW(view, domain);
    __atomic_store_n(&domain->key, key, __ATOMIC_SEQ_CST);
    set_books_key(domain);
    return !domain->heap_reach || give_key(heap_start(domain), domain->heap_reach, key);
}

void heap_unmap(struct domain HIDDEN *domain) {
    if (domain->has_heap)
        unmap_domain_pages(heap_start(domain), domain->heap_pages * PAGE_BYTES);
    domain->has_heap = false;
    domain->heap_reach = 0;
}

void heap_drop_books(struct domain HIDDEN *domain) {
    hidden_unmap(books_offset(domain), books_size(domain));
}

void heap_unlock_in_child(struct domain HIDDEN *domain) {
    WITH_KEYS(own, keys_of(domain));
    unlock_word(&HIDDEN_AT(struct books, books_offset(domain))->heap.lock);
}
