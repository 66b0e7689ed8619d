/* mmap and its relatives. Untrusted code's mappings lie in the two regions, and it can change no others. */
#include <sys/mman.h>

#include "base/kernel.h"
#include "private/libc/serve.h"
#include "private/space.h"

#define ALLOWED_FLAGS                                                                                                  \
    (MAP_TYPE | MAP_ANONYMOUS | MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_NORESERVE | MAP_POPULATE | MAP_NONBLOCK |        \
     MAP_LOCKED | MAP_STACK | MAP_32BIT | MAP_DENYWRITE | MAP_SYNC)

/* Guarded by the space's lock. */
static bool mapped_pages[2][REGION_PAGES];

static void *mapping_failure(long error) {
    errno = (int)error;
    return MAP_FAILED;
}

static size_t whole_pages(size_t size) {
    return align_up(smaller(size, BAILEY_REGION_BYTES), PAGE_BYTES);
}

static size_t page_of(uintptr_t start) {
    return (uint32_t)start / PAGE_BYTES;
}

static bool is_page_range(uintptr_t start, size_t size) {
    return start % PAGE_BYTES == 0 && private_holds(is_private_address(start), (void *)start, size);
}

static bool is_mapped(uintptr_t start) {
    return mapped_pages[is_private_address(start)][page_of(start)];
}

static bool is_all_mapped(uintptr_t start, size_t size) {
    if (!is_page_range(start, size))
        return false;
    for (uintptr_t page = start; page < start + size; page += PAGE_BYTES)
        if (!is_mapped(page))
            return false;
    return true;
}

static void set_mapped(uintptr_t start, size_t size, bool value) {
    __builtin_memset(mapped_pages[is_private_address(start)] + page_of(start), value, size / PAGE_BYTES);
}

/* The pages go back to being reserved. */
static bool give_up(uintptr_t start, size_t size) {
    if (!reset_pages(start, size, PROT_NONE))
        return false;
    set_mapped(start, size, false);
    release_pages(view_of(is_private_address(start), MAPPING_ARENA), page_of(start), size / PAGE_BYTES);
    return true;
}

static void *map(bool is_private, uintptr_t start, size_t size, int protection, int flags, int descriptor,
                 off_t offset) {
    bool writes_to_file = !(flags & MAP_ANONYMOUS) && (flags & MAP_TYPE) != MAP_PRIVATE;
    if ((protection & PROT_EXEC) || (is_private && writes_to_file))
        return mapping_failure(EPERM);
    if (!size || (flags & ~ALLOWED_FLAGS))
        return mapping_failure(EINVAL);
    if (flags & MAP_FIXED_NOREPLACE)
        return mapping_failure(EEXIST);
    size = whole_pages(size);
    SPACE_LOCKED;
    if (!(flags & MAP_FIXED))
        start = take_from_arena(is_private, MAPPING_ARENA, size, PAGE_BYTES);
    else if (is_private_address(start) != is_private || !is_all_mapped(start, size))
        return mapping_failure(EPERM);
    if (!start)
        return mapping_failure(ENOMEM);
    long result = KERNEL_CALL(SYS_mmap, start, size, protection, flags | MAP_FIXED, descriptor, offset);
    if (result < 0 && !(flags & MAP_FIXED))
        give_up(start, size);
    if (result < 0)
        return mapping_failure(-result);
    if (is_private)
        KERNEL_CALL(SYS_madvise, start, size, MADV_DONTDUMP);
    set_mapped(start, size, true);
    return (void *)start;
}

void *serve_mmap(uintptr_t start, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return map(IS_PUBLIC, start, size, protection, flags, descriptor, offset);
}

EXPORT void *__bailey_released_mmap(uintptr_t start, size_t size, int protection, int flags, int descriptor,
                                    off_t offset) {
    return map(IS_PRIVATE, start, size, protection, flags, descriptor, offset);
}

/* As with the kernel's, pages that are not mapped are no error. */
EXPORT int __bailey_released_munmap(uintptr_t start, size_t size) {
    size = whole_pages(size);
    if (!size || !is_page_range(start, size))
        return failure(EINVAL);
    SPACE_LOCKED;
    for (uintptr_t end = start + size, next = start; start < end; start = next += PAGE_BYTES) {
        while (next < end && is_mapped(next))
            next += PAGE_BYTES;
        if (next > start && !give_up(start, next - start))
            return failure(ENOMEM);
    }
    return 0;
}

int serve_munmap(uintptr_t start, size_t size) {
    return is_private_address(start) ? failure(EINVAL) : __bailey_released_munmap(start, size);
}

void *serve_mremap(uintptr_t start, size_t old_size, size_t size, int flags, more_arguments more) {
    old_size = whole_pages(old_size);
    size = whole_pages(size);
    bool is_fixed = flags == (MREMAP_MAYMOVE | MREMAP_FIXED);
    uintptr_t wanted = is_fixed ? next_argument(&more) : 0;
    if (!size || !old_size || (!is_fixed && (flags & ~MREMAP_MAYMOVE)))
        return mapping_failure(EINVAL);
    SPACE_LOCKED;
    if (!is_all_mapped(start, old_size))
        return mapping_failure(EFAULT);
    if (is_private_address(start) || (is_fixed && (is_private_address(wanted) || !is_all_mapped(wanted, size))))
        return mapping_failure(EPERM);
    if (!is_fixed && size <= old_size)
        return size == old_size || give_up(start + size, old_size - size) ? (void *)start : mapping_failure(ENOMEM);
    uintptr_t moved = is_fixed ? wanted : flags ? take_from_arena(IS_PUBLIC, MAPPING_ARENA, size, PAGE_BYTES) : 0;
    if (!moved)
        return mapping_failure(ENOMEM);
    long result = KERNEL_CALL(SYS_mremap, start, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, moved);
    if (result < 0) {
        if (!is_fixed)
            give_up(moved, size);
        return mapping_failure(-result);
    }
    give_up(start, old_size);
    set_mapped(moved, size, true);
    return (void *)moved;
}

int serve_mprotect(uintptr_t start, size_t size, int protection) {
    if (start % PAGE_BYTES)
        return failure(EINVAL);
    size = whole_pages(size);
    SPACE_LOCKED;
    if ((protection & ~(PROT_READ | PROT_WRITE)) || !is_all_mapped(start, size))
        return failure(EACCES);
    long result = KERNEL_CALL(SYS_mprotect, start, size, protection);
    return result < 0 ? failure((int)-result) : 0;
}

/* In a child, trusted memory could come to lie in the hole that MADV_DONTFORK leaves. */
int serve_madvise(void *start, size_t size, int advice) {
    return advice == MADV_DONTFORK ? failure(EINVAL) : madvise(start, size, advice);
}

int serve_posix_madvise(void *start, size_t size, int advice) {
    return advice == MADV_DONTFORK ? EINVAL : posix_madvise(start, size, advice);
}
