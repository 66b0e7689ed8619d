#include "domain/memory.h"

#include <string.h>

#include "base/mapping.h"
#include "records/mirror.h"
#include "records/ranges.h"

/* Above this, the kernel zeroes more cheaply than we do. */
#define LARGEST_SCRUB_BY_HAND ((size_t)128 << 10)

bool map_domain_pages(const struct domain HIDDEN *domain, uintptr_t start, size_t size) {
    if (map_at(start, size, domain->key ? PROT_NONE : PROT_READ | PROT_WRITE) != 0)
        return false;
    /* With huge pages a first touch could cost 2 MiB, and so could each rollback. */
    KERNEL_CALL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    if (domain->is_sealed)
        KERNEL_CALL(SYS_madvise, start, size, MADV_DONTDUMP);
    if (!domain->key || give_key(start, size, domain->key))
        return true;
    unmap_domain_pages(start, size);
    return false;
}

void unmap_domain_pages(uintptr_t start, size_t size) {
    records_release(start, size);
    KERNEL_CALL(SYS_munmap, start, size);
}

/* Inline code in the domain writes the records of the domain's own memory, so the two share a key. */
static void give_records_key(const struct domain HIDDEN *domain) {
    records_set_key(domain->arena, ARENA_BYTES, domain->key);
}

bool map_stack(struct domain HIDDEN *domain) {
    uintptr_t bottom = stack_bottom(domain);
    if (!map_domain_pages(domain, bottom, domain->stack_size))
        return false;
    if (!map_domain_pages(domain, bottom + MIRROR_DISTANCE, domain->stack_size)) {
        unmap_domain_pages(bottom, domain->stack_size);
        return false;
    }
    mirror_place(bottom - BAILEY_MIRROR_REACH, domain->stack_size + BAILEY_MIRROR_REACH, MIRROR_DISTANCE);
    return true;
}

void unmap_stack(struct domain HIDDEN *domain) {
    if (domain->stack_size) {
        unmap_domain_pages(stack_bottom(domain), domain->stack_size);
        unmap_domain_pages(stack_bottom(domain) + MIRROR_DISTANCE, domain->stack_size);
    }
    domain->stack_size = 0;
}

bool set_domain_key(struct domain HIDDEN *domain, int key) {
    if (domain->key == key)
        return true;
    /* Only the heap needs the key: it is set before the stack is mapped, or as the domain ends. */
    if (domain->heap.is_mapped && !give_key(heap_start(domain), domain->heap.limit * PAGE_BYTES, key))
        return false;
    domain->key = key;
    give_records_key(domain);
    return true;
}

static void scrub(uintptr_t start, size_t size) {
    if (size <= LARGEST_SCRUB_BY_HAND || KERNEL_CALL(SYS_madvise, start, size, MADV_DONTNEED) != 0)
        explicit_bzero((void *)start, size);
}

void empty_memory(struct domain HIDDEN *domain, uintptr_t stack_pointer) {
    WITH_KEYS(own, keys_of(domain));
    size_t used = heap_empty(domain);
    if (used)
        records_forget(heap_start(domain), used);
    /* Frames below the stack pointer have returned, and cleared their own records. */
    size_t frames = stack_pointer ? smaller(stack_top(domain) - (stack_pointer - RED_ZONE), domain->stack_size) : 0;
    if (frames) {
        records_forget(stack_top(domain) - frames, frames);
        records_forget(stack_top(domain) + MIRROR_DISTANCE - frames, frames);
    }
    if (domain->flags & BAILEY_DOMAIN_SCRUB) {
        scrub(heap_start(domain), used);
        scrub(stack_bottom(domain), domain->stack_size);
        scrub(stack_bottom(domain) + MIRROR_DISTANCE, domain->stack_size);
    }
}

int domain_key_at(uintptr_t address) {
    const struct domain HIDDEN *domain = domain_at(address);
    return domain == NO_DOMAIN ? 0 : domain->key;
}
