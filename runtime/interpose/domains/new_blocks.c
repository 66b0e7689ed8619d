/* The functions that hand out memory. Inside a domain it comes from the domain's heap. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "domain/allocation.h"
#include "domain/family.h"
#include "interpose/allocators.h"
#include "interpose/libc.h"

#ifdef BAILEY_STATIC
/* Naming them would pull in libc's allocator beside a program's own. */
#define DECLARE_WEAK(name) WEAK_REAL(name);
FOR_EACH_RARE_ALLOCATION(DECLARE_WEAK)
#endif

static void *allocate_for_loader(struct domain HIDDEN *domain, size_t size) {
    require_stack();
    ON_BEHALF_OF(domain);
    return next_allocator.allocate(size);
}

static __attribute__((noinline)) void *allocate_slowly(size_t size, uintptr_t caller) {
    hidden_enter();
    struct domain HIDDEN *domain = current_domain();
    /* What the loader allocates, such as a thread's storage, outlives the domain that it was doing that for. */
    if (domain != NO_DOMAIN && !belongs_to_loader(caller))
        return domain_malloc(domain, size, caller);
    if (!allocators_known())
        return NULL;
    if (!has_domains())
        return next_allocator.allocate(size);
    if (domain != NO_DOMAIN)
        return allocate_for_loader(domain, size);
    domain_thread.has_allocated = true;
    return next_allocator.allocate(size);
}

static __attribute__((noinline)) void *allocate_in_domain(size_t size, uintptr_t caller) {
    return domain_allocate_quickly(size, caller) ?: allocate_slowly(size, caller);
}

INTERPOSER(void *, malloc, size_t size) {
    void *(*next)(size_t) = next_allocator.allocate;
    if (LIKELY(next && !has_domains()))
        return next(size);
    if (next && domain_thread.number)
        return allocate_in_domain(size, CALLER);
    return next && domain_thread.has_allocated ? next(size) : allocate_slowly(size, CALLER);
}

RARE_INTERPOSER(has_domains(), void *, calloc, (count, size), size_t count, size_t size) {
    struct domain HIDDEN *domain = current_domain();
    if (domain == NO_DOMAIN)
        return NEXT(calloc)(count, size);
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    void *block = domain_allocate_quickly(total, 0) ?: domain_allocate(domain, total, MALLOC_ALIGNMENT);
    return block ? memset(block, 0, total) : NULL;
}

static void *allocate_aligned(size_t alignment, size_t size) {
    if (is_power_of_two(alignment))
        return domain_allocate(current_domain(), size, alignment);
    errno = EINVAL;
    return NULL;
}

INTERPOSER(void *, memalign, size_t alignment, size_t size) {
    return is_in_domain() ? allocate_aligned(alignment, size) : NEXT(memalign)(alignment, size);
}

RARE_INTERPOSER(has_domains(), void *, aligned_alloc, (alignment, size), size_t alignment, size_t size) {
    return is_in_domain() ? allocate_aligned(alignment, size) : NEXT(aligned_alloc)(alignment, size);
}

INTERPOSER(void *, valloc, size_t size) {
    return is_in_domain() ? allocate_aligned(PAGE_BYTES, size) : NEXT(valloc)(size);
}

INTERPOSER(void *, pvalloc, size_t size) {
    return is_in_domain() ? allocate_aligned(PAGE_BYTES, size) : NEXT(pvalloc)(size);
}

RARE_INTERPOSER(has_domains(), int, posix_memalign, (result, alignment, size), void **result, size_t alignment,
                size_t size) {
    if (!is_in_domain())
        return NEXT(posix_memalign)(result, alignment, size);
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *block = allocate_aligned(alignment, size);
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

RARE_INTERPOSER(has_domains(), size_t, malloc_usable_size, (block), void *block) {
    hidden_enter();
    return has_domains() && is_in_domain_zone((uintptr_t)block) ? domain_block_size(block)
                                                                : NEXT(malloc_usable_size)(block);
}
