#include "records/mirror.h"

#include <sys/mman.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "process/hidden.h"

/* A whole frame uses the mirror of one chunk, so it may reach past either end of that chunk. */
#define USABLE_BYTES (CHUNK_BYTES + (2 * (uintptr_t)BAILEY_MIRROR_REACH))
#define GUARD_BYTES ((uintptr_t)1 << 20)
#define MAPPING_BYTES (USABLE_BYTES + 2 * GUARD_BYTES)

static uintptr_t HIDDEN *directory_entry(uintptr_t address) {
    return hidden_table(BAILEY_MIRROR_DIRECTORY) + (address >> BAILEY_CHUNK_SHIFT);
}

EXPORT_COLD uintptr_t __bailey_mirror(uintptr_t address) {
    hidden_enter();
    uintptr_t existing = *directory_entry(address);
    if (existing)
        return existing;

    long mapping =
        KERNEL_CALL(SYS_mmap, 0, MAPPING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping < 0 || KERNEL_CALL(SYS_mprotect, mapping + GUARD_BYTES, USABLE_BYTES, PROT_READ | PROT_WRITE) != 0)
        fatal_out_of_address_space();
    KERNEL_CALL(SYS_madvise, mapping, MAPPING_BYTES, MADV_NOHUGEPAGE);
    uintptr_t distance = mapping + GUARD_BYTES + BAILEY_MIRROR_REACH - align_down(address, CHUNK_BYTES);
    HIDDEN_WRITING;
    if (__atomic_compare_exchange_n(directory_entry(address), &existing, distance, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return distance;
    KERNEL_CALL(SYS_munmap, mapping, MAPPING_BYTES);
    return existing;
}

void mirror_place(uintptr_t start, size_t size, uintptr_t distance) {
    for (uintptr_t at = align_down(start, CHUNK_BYTES); at < start + size; at += CHUNK_BYTES)
        *directory_entry(at) = distance;
}

void mirror_release(uintptr_t start, size_t size) {
    for (uintptr_t end = smaller(start + size, USER_ADDRESS_LIMIT); start < end;) {
        uintptr_t stop = smaller(end, align_up(start + 1, CHUNK_BYTES));
        uintptr_t distance = *directory_entry(start);
        if (distance)
            KERNEL_CALL(SYS_madvise, start + distance, stop - start, MADV_DONTNEED);
        start = stop;
    }
}
