/* Emptying a domain zeroes all that it could have written, stray writes included. So that this is quick, only the part
 * of its heap and stack that it has come to need is accessible: the *reach*. */
#include "domain/memory.h"

#include <string.h>

#include "base/mapping.h"
#include "domain/heap.h"
#include "records/mirror.h"
#include "records/ranges.h"

/* Above this, the memory goes back to the kernel. */
#define LARGEST_SCRUB_BY_HAND ((size_t)1 << 20)
#define FIRST_STACK_REACH ((size_t)16 << 10)

bool map_domain_pages(const struct domain HIDDEN *domain, uintptr_t start, size_t size) {
    if (map_at(start, size, PROT_NONE) != 0)
        return false;
    /* With huge pages a first touch could cost 2 MiB, and so could each rollback. */
    KERNEL_CALL(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    if (domain->is_sealed)
        KERNEL_CALL(SYS_madvise, start, size, MADV_DONTDUMP);
    return true;
}

void unmap_domain_pages(uintptr_t start, size_t size) {
    records_release(start, size);
    KERNEL_CALL(SYS_munmap, start, size);
}

static bool set_stack_key(const struct domain HIDDEN *domain, size_t reach) {
    uintptr_t start = stack_top(domain) - reach;
    return give_key(start, reach, domain->key) && give_key(start + MIRROR_DISTANCE, reach, domain->key);
}

bool map_stack(struct domain HIDDEN *domain) {
    uintptr_t bottom = stack_bottom(domain);
    const struct address_range parts[] = {{bottom, domain->stack_size},
                                          {bottom + MIRROR_DISTANCE, domain->stack_size},
                                          {variables_start(domain), VARIABLES_BYTES}};
    const size_t count = sizeof parts / sizeof *parts;
    size_t mapped = 0;
    while (mapped < count && map_domain_pages(domain, parts[mapped].start, parts[mapped].size))
        mapped++;
    if (mapped < count || !set_stack_key(domain, FIRST_STACK_REACH) ||
        !give_key(variables_start(domain), VARIABLES_BYTES, domain->key)) {
        while (mapped-- > 0)
            unmap_domain_pages(parts[mapped].start, parts[mapped].size);
        return false;
    }
    domain->stack_reach = FIRST_STACK_REACH;
    mirror_place(bottom - BAILEY_MIRROR_REACH, domain->stack_size + BAILEY_MIRROR_REACH, MIRROR_DISTANCE);
    return true;
}

void unmap_stack(struct domain HIDDEN *domain) {
    if (domain->stack_reach) {
        unmap_domain_pages(stack_bottom(domain), domain->stack_size);
        unmap_domain_pages(stack_bottom(domain) + MIRROR_DISTANCE, domain->stack_size);
        unmap_domain_pages(variables_start(domain), VARIABLES_BYTES);
    }
    domain->stack_size = domain->stack_reach = 0;
}

bool extend_stack(struct domain HIDDEN *domain, uintptr_t address) {
    size_t depth = stack_top(domain) + (address > stack_top(domain) ? MIRROR_DISTANCE : 0) - address;
    size_t reach = smaller(align_up(depth + (depth / 4), PAGE_BYTES), domain->stack_size);
    if (depth <= domain->stack_reach || depth > domain->stack_size || !set_stack_key(domain, reach))
        return false;
    domain->stack_reach = reach;
    return true;
}

bool set_domain_key(struct domain HIDDEN *domain, int key) {
    if (domain->key == key)
        return true;
    bool has_moved = heap_set_key(domain, key) && instances_set_key(domain) &&
                     (!domain->stack_reach || (set_stack_key(domain, domain->stack_reach) &&
                                               give_key(variables_start(domain), VARIABLES_BYTES, key)));
    /* Inline code in the domain writes the records of the domain's own memory, so the two share a key. */
    records_set_key(domain->arena, ARENA_BYTES, key);
    return has_moved;
}

void scrub(uintptr_t start, size_t size) {
    if (size <= LARGEST_SCRUB_BY_HAND || !discard_pages(start, size))
        explicit_bzero((void *)start, size);
}

static void empty_stack(struct domain HIDDEN *domain, uintptr_t stack_pointer) {
    /* Frames below the stack pointer have returned, and cleared their own records. */
    size_t frames = stack_pointer ? smaller(stack_top(domain) - (stack_pointer - RED_ZONE), domain->stack_reach) : 0;
    for (uintptr_t top = stack_top(domain); top <= stack_top(domain) + MIRROR_DISTANCE; top += MIRROR_DISTANCE) {
        if (frames)
            records_forget(top - frames, frames);
        scrub(top - domain->stack_reach, domain->stack_reach);
        /* A stack that has run out is seldom needed whole again. */
        if (domain->stack_reach == domain->stack_size)
            KERNEL_CALL(SYS_mprotect, top - domain->stack_size, domain->stack_size - FIRST_STACK_REACH, PROT_NONE);
    }
    if (domain->stack_reach == domain->stack_size)
        domain->stack_reach = FIRST_STACK_REACH;
    scrub(variables_start(domain), VARIABLES_BYTES);
}

void empty_memory(struct domain HIDDEN *domain, uintptr_t stack_pointer) {
    WITH_KEYS(own, keys_of(domain) | (domain->copies_used ? summary()->sealed_keys : 0));
    heap_empty(domain);
    if (domain->stack_reach)
        empty_stack(domain, stack_pointer);
    if (domain->instance_count)
        instances_reset(domain);
    if (domain->copies_used)
        scrub(domain->copies, domain->copies_used);
    domain->copies_used = 0;
}

int domain_key_at(uintptr_t address) {
    const struct domain HIDDEN *domain = domain_at(address);
    return domain == NO_DOMAIN ? 0 : __atomic_load_n(&domain->key, __ATOMIC_SEQ_CST);
}
