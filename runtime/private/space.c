#include "private/space.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/mapping.h"

#define SHARE_PAGES 256
#define MARGIN_PAGES (BAILEY_REGION_MARGIN / PAGE_BYTES)

struct arena arenas[2][ARENA_KINDS];

pthread_mutex_t space_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t last_shared_page = MARGIN_PAGES - 1;
static bool share_is_private[REGION_PAGES / SHARE_PAGES];

bool lock_space(void) {
    return !__libc_single_threaded && pthread_mutex_lock(&space_lock) == 0;
}

void unlock_space(const bool *is_locked) {
    if (*is_locked)
        pthread_mutex_unlock(&space_lock);
}

static _Noreturn void fail_to_reserve(int error) {
    if (error == EEXIST)
        fatal("-fbailey-private needs the lowest 16 GiB of addresses, which are taken: the program must be "
              "position-independent, and load private code before it starts threads");
    fatal("out of address space: -fbailey-private reserves 17 GiB; raise the limit (ulimit -v, RLIMIT_AS)");
}

/* The kernel forbids the lowest pages, as many as its settings say. */
static void reserve_margin(void) {
    for (uintptr_t start = PAGE_BYTES; start < BAILEY_REGION_MARGIN; start *= 2) {
        int error = map_at(start, BAILEY_REGION_MARGIN - start, PROT_NONE);
        if (!error)
            return;
        if (error != EPERM && error != EACCES)
            fail_to_reserve(error);
    }
}

void reserve_regions(void) {
    int error = map_at(BAILEY_REGION_MARGIN, BAILEY_REGIONS_END - BAILEY_REGION_MARGIN, PROT_NONE);
    if (error)
        fail_to_reserve(error);
    reserve_margin();
    KERNEL_CALL(SYS_madvise, BAILEY_PRIVATE_BASE, BAILEY_REGION_BYTES, MADV_DONTDUMP);
    for (int is_private = 0; is_private < 2; is_private++) {
        for (struct arena *arena = arenas[is_private]; arena < arenas[is_private] + ARENA_KINDS; arena++) {
            long pages = KERNEL_CALL(SYS_mmap, 0, REGION_PAGES * sizeof(struct page), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
            if (pages < 0)
                fail_to_reserve(ENOMEM);
            *arena = (struct arena){{.may_use_reserve = true}, (struct page *)pages};
        }
    }
}

bool reset_pages(uintptr_t start, size_t size, int protection) {
    if (KERNEL_CALL(SYS_mmap, start, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) <
        0)
        return false;
    if (is_private_address(start))
        KERNEL_CALL(SYS_madvise, start, size, MADV_DONTDUMP);
    return true;
}

/* Moves an arena's limit past the pages that other arenas have been given. To this arena they look like the inside of a
 * run that is never freed. */
static void skip_other_arenas(struct view view) {
    uint32_t first_unused = view.heap->top + 1;
    uint32_t unused = view.heap->limit - view.heap->top;
    view.pages[view.heap->limit + 1].use = view.pages[last_shared_page].use = RUN_REST;
    view.heap->top = view.heap->limit = last_shared_page;
    if (unused)
        release_pages(view, first_unused, unused);
}

static bool grow(bool is_private, enum arena_kind kind, size_t size) {
    size_t length = align_up(align_up(size, PAGE_BYTES) / PAGE_BYTES, SHARE_PAGES);
    size_t first = last_shared_page + 1;
    if (first + length > REGION_PAGES - MARGIN_PAGES)
        return false;
    if (kind == HEAP_ARENA && KERNEL_CALL(SYS_mprotect, region_base(is_private) + (first * PAGE_BYTES),
                                          length * PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return false;
    struct view view = view_of(is_private, kind);
    if (view.heap->limit != last_shared_page)
        skip_other_arenas(view);
    memset(share_is_private + (first / SHARE_PAGES), is_private, length / SHARE_PAGES);
    view.heap->limit = last_shared_page += length;
    return true;
}

uintptr_t take_from_arena(bool is_private, enum arena_kind kind, size_t size, size_t alignment) {
    if (size >= BAILEY_REGION_BYTES / 2 || alignment >= BAILEY_REGION_BYTES / 2)
        return 0;
    uintptr_t block = 0;
    do
        block = allocate_block(view_of(is_private, kind), region_base(is_private), size, alignment);
    while (!block && grow(is_private, kind, size + (alignment > PAGE_BYTES ? alignment : 0) + !size));
    return block;
}

bool region_owns_offset(bool is_private, uintptr_t address) {
    uint32_t page = (uint32_t)address / PAGE_BYTES;
    return page >= MARGIN_PAGES && page <= last_shared_page && share_is_private[page / SHARE_PAGES] == is_private;
}

void *private_map(bool is_private, size_t size) {
    private_start();
    SPACE_LOCKED;
    uintptr_t start = take_from_arena(is_private, MAPPING_ARENA, size, PAGE_BYTES);
    if (!start)
        return NULL;
    size = align_up(size + !size, PAGE_BYTES);
    if (reset_pages(start, size, PROT_READ | PROT_WRITE))
        return (void *)start;
    release_pages(view_of(is_private, MAPPING_ARENA), (uint32_t)start / PAGE_BYTES, size / PAGE_BYTES);
    return NULL;
}

void private_unmap(void *start, size_t size) {
    size = align_up(size + !size, PAGE_BYTES);
    SPACE_LOCKED;
    if (reset_pages((uintptr_t)start, size, PROT_NONE))
        release_pages(view_of(!private_holds(IS_PUBLIC, start, 1), MAPPING_ARENA),
                      (uint32_t)(uintptr_t)start / PAGE_BYTES, size / PAGE_BYTES);
}
