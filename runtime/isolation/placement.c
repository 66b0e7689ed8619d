#include "isolation/placement.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/kernel.h"
#include "base/mapping.h"

int reserve_place(size_t size, bool flagged, struct region HIDDEN **region) {
    uint64_t random = 0;
    int error = random_word(&random);
    if (error)
        return error;
    size_t footprint = size + (2 * GAP_BYTES);
    uintptr_t offset = align_down(random / HALF_ZONE % (ARENA_BYTES - footprint), PAGE_BYTES);
    for (size_t step = 0; step < HALF_ZONE; step++) {
        uintptr_t arena =
            REGION_ZONE_START + (((flagged ? 0 : HALF_ZONE) + ((random + step) % HALF_ZONE)) * ARENA_BYTES);
        *region = region_of_arena(arena);
        error = (*region)->size ? EEXIST : map_at(arena + offset, footprint, PROT_NONE);
        if (error == EEXIST)
            continue;
        if (error)
            return error;
        (*region)->start = arena + offset + GAP_BYTES;
        (*region)->view = (*region)->copy_for_child = (*region)->openers = (*region)->is_view = 0;
        (*region)->twin = (*region)->is_locked = 0;
        /* Until the caller sets the real mechanism, this one keeps guarded code out. */
        (*region)->mechanism = flagged ? MECHANISM_GUARD : MECHANISM_PAGES;
        __atomic_store_n(&(*region)->size, size, __ATOMIC_RELEASE);
        return 0;
    }
    return ENOSPC;
}

void release_place(struct region HIDDEN *region) {
    KERNEL_CALL(SYS_munmap, region->start - GAP_BYTES, region->size + (2 * GAP_BYTES));
    __atomic_store_n(&region->size, 0, __ATOMIC_RELEASE);
}

static int advise(uintptr_t start, size_t size, int advice) {
    return error_of(KERNEL_CALL(SYS_madvise, start, size, advice));
}

int map_unshared_pages(const struct region HIDDEN *region) {
    int error = error_of(KERNEL_CALL(SYS_mmap, region->start, region->size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    return error ?: advise(region->start, region->size, MADV_DONTDUMP);
}

/* Valgrind has no mlock2. */
int lock_pages(const struct region HIDDEN *region, bool fills) {
    long result = fills ? -ENOSYS : KERNEL_CALL(SYS_mlock2, region->start, region->size, MLOCK_ONFAULT);
    return (result == -ENOSYS ? KERNEL_CALL(SYS_mlock, region->start, region->size) : result) == 0 ? 0 : EAGAIN;
}

long new_shared_pages(size_t size) {
    long pages = KERNEL_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int error = pages < 0 ? 0 : advise(pages, size, MADV_DONTDUMP);
    if (!error)
        return pages;
    KERNEL_CALL(SYS_munmap, pages, size);
    return -error;
}

/* No child may share these pages: fork.c gives it a copy. Both mappings inherit the advice. */
int map_viewed_pages(const struct region HIDDEN *region, uintptr_t pages) {
    const int fixed = MREMAP_MAYMOVE | MREMAP_FIXED;
    size_t size = region->size;
    int error = advise(pages, size, MADV_DONTFORK)
                    ?: error_of(KERNEL_CALL(SYS_mprotect, pages, size, PROT_READ))
                    ?: error_of(KERNEL_CALL(SYS_mremap, pages, size, size, fixed, region->view));
    if (error) {
        KERNEL_CALL(SYS_munmap, pages, size);
        return error;
    }
    error = error_of(KERNEL_CALL(SYS_mremap, region->view, 0, size, fixed, region->start));
    /* Valgrind cannot map pages twice. */
    return (error == EINVAL ? ENOTSUP : error)
               ?: error_of(KERNEL_CALL(SYS_mprotect, region->start, size, PROT_READ | PROT_WRITE));
}
