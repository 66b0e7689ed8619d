#include "domain/allocation.h"

#include <stdlib.h>

#include "domain/family.h"
#include "domain/libraries.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "records/ranges.h"

void *domain_allocate(struct domain HIDDEN *domain, size_t size, size_t alignment) {
    require_stack();
    HIDDEN_WRITING;
    uintptr_t block = heap_allocate(domain, size, alignment);
    if (!block)
        errno = ENOMEM;
    return (void *)block;
}

/* With no room for std::bad_alloc, the C++ library would turn to a pool that belongs to the whole process. */
void *domain_malloc(struct domain HIDDEN *domain, size_t size, uintptr_t return_address) {
    void *block = domain_allocate(domain, size, MALLOC_ALIGNMENT);
    if (LIKELY(block) || !allocates_exception(return_address))
        return block;
    HIDDEN_WRITING;
    return (void *)heap_allocate_reserve(domain, size);
}

bool release_block(struct domain HIDDEN *owner, uintptr_t block) {
    size_t size = heap_block_size(owner, block);
    /* The records go first, since another thread may get the block as soon as it is free. */
    if (size && !certainly_no_records(block, size)) {
        WITH_KEYS(own, keys_of(owner));
        records_forget(block, size);
    }
    bool is_empty = false;
    if (!size || !heap_release(owner, block, &is_empty))
        return false;
    if (is_empty && owner->is_merged)
        end_merged(owner);
    return true;
}

static _Noreturn void refuse_block(const void *block, uintptr_t caller) {
    const char *problem = "free of what is not one of a domain's live blocks";
    if (is_in_domain())
        roll_back_call(BAILEY_FAULT_HEAP, problem, (uintptr_t)block, caller);
    report_breach(&(struct breach){.kind = "domain",
                                   .problem = problem,
                                   .instruction = caller - 1,
                                   .address = (uintptr_t)block,
                                   .access = "write"});
}

/* NO_DOMAIN unless the block lies in a heap that the caller may write. */
static struct domain HIDDEN *writable_owner(const struct domain HIDDEN *caller, const void *block) {
    struct domain HIDDEN *owner = domain_at((uintptr_t)block);
    return owner == caller || rights_over(caller, owner) == MAY_WRITE ? owner : NO_DOMAIN;
}

static bool free_for(struct domain HIDDEN *caller, struct domain HIDDEN *owner, void *block) {
    ON_BEHALF_OF(caller);
    return owner != NO_DOMAIN && release_block(owner, (uintptr_t)block);
}

void domain_free(void *block, uintptr_t return_address) {
    struct domain HIDDEN *caller = calling_domain();
    if (block && !free_for(caller, writable_owner(caller, block), block))
        refuse_block(block, return_address);
}

size_t domain_block_size(void *block) {
    struct domain HIDDEN *owner = domain_at((uintptr_t)block);
    require_stack();
    HIDDEN_WRITING;
    return owner == NO_DOMAIN ? 0 : heap_block_size(owner, (uintptr_t)block);
}

void *domain_reallocate(void *block, size_t size, uintptr_t return_address) {
    struct domain HIDDEN *caller = calling_domain();
    if (!block)
        return domain_allocate_quickly(size, 0) ?: domain_allocate(caller, size, MALLOC_ALIGNMENT);
    struct domain HIDDEN *owner = writable_owner(caller, block);
    size_t old_size = owner == NO_DOMAIN ? 0 : domain_block_size(block);
    if (!old_size)
        refuse_block(block, return_address);
    if (size && size <= old_size && size > old_size / 2)
        return block;
    if (caller == NO_DOMAIN)
        refresh_keys(caller);
    /* A merged domain's heap gives out no new blocks, so this one moves to the heap of the parent. */
    struct domain HIDDEN *heap = owner->is_merged ? owner->parent : owner;
    void *moved = NULL;
    if (size) {
        moved = heap == NO_DOMAIN ? malloc(size) : domain_allocate(heap, size, MALLOC_ALIGNMENT);
        if (!moved)
            return size <= old_size ? block : NULL;
        size_t kept = smaller(size, old_size);
        copy_with_records((uintptr_t)moved, (uintptr_t)block, kept, records_present((uintptr_t)block, kept));
    }
    domain_free(block, return_address);
    return moved;
}

/* Finds a domain whose heap the caller may use: its own child, or a data domain that it may write. */
static int find_heap(const bailey_domain *handle, const struct domain HIDDEN *caller, struct domain HIDDEN **domain) {
    int error = find_child(handle, caller, domain);
    if (error == EBADF || (error && !((*domain)->flags & BAILEY_DOMAIN_DATA)))
        return error;
    return rights_over(caller, *domain) == MAY_WRITE ? 0 : EPERM;
}

EXPORT void *bailey_domain_alloc(bailey_domain *domain, size_t size) {
    struct domain HIDDEN *caller = calling_domain();
    struct domain HIDDEN *child = NO_DOMAIN;
    int error = find_heap(domain, caller, &child);
    if (error) {
        errno = error;
        return NULL;
    }
    if (caller == NO_DOMAIN)
        refresh_keys(caller);
    return domain_allocate(child, size, MALLOC_ALIGNMENT);
}

EXPORT int bailey_domain_free(bailey_domain *domain, void *block) {
    struct domain HIDDEN *caller = calling_domain();
    struct domain HIDDEN *child = NO_DOMAIN;
    int error = find_heap(domain, caller, &child);
    if (error || !block)
        return -error;
    return domain_at((uintptr_t)block) == child && free_for(caller, child, block) ? BAILEY_OK : -EINVAL;
}

EXPORT size_t bailey_domain_extent(const bailey_domain *domain, const void *address) {
    struct domain HIDDEN *caller = calling_domain();
    struct domain HIDDEN *child = NO_DOMAIN;
    if (find_heap(domain, caller, &child) || domain_at((uintptr_t)address) != child)
        return 0;
    if (caller == NO_DOMAIN)
        refresh_keys(caller);
    HIDDEN_WRITING;
    return heap_extent(child, (uintptr_t)address) ?: instance_extent((uintptr_t)address);
}
