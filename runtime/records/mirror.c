#include "records/mirror.h"

#include <sys/mman.h>

#include "base/kernel.h"
#include "base/limits.h"
#include "records/ranges.h"

/* Mirrors lie apart, so that an overflow faults before it reaches the next. */
#define STRIDE (MIRROR_BYTES + ((uintptr_t)1 << 20))
#define PLACES ((MIRROR_ZONE_END - MIRROR_ZONE_START - STRIDE) / STRIDE)

/* As hard to guess as the libraries' addresses are. */
static uintptr_t map_mirror(size_t number) {
    uintptr_t random = ((uintptr_t)map_mirror * HASH_MULTIPLIER) >> 24;
    int error = EEXIST;
    for (size_t step = 0; step < PLACES && error == EEXIST; step++) {
        uintptr_t start =
            MIRROR_ZONE_START + ((random + number + step) % PLACES * STRIDE) + align_down(random % STRIDE, PAGE_BYTES);
        error = map_sparse(start, MIRROR_BYTES, PROT_READ | PROT_WRITE);
        if (!error)
            return start;
    }
    fatal_cannot_map(MIRROR_BYTES, error);
}

EXPORT_COLD uintptr_t __bailey_mirror(uintptr_t address) {
    hidden_enter();
    volatile uintptr_t HIDDEN *entry = directory_entry(BAILEY_MIRROR_DIRECTORY, address);
    uintptr_t distance = *entry;
    if (distance)
        return distance;
    HIDDEN_WRITING;
    uintptr_t record = writable_record(address);
    if (!*mirror_of(record)) {
        uintptr_t mirror = map_mirror(chunk_number(record));
        uintptr_t none = 0;
        if (!__atomic_compare_exchange_n(mirror_of(record), &none, mirror, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            KERNEL_CALL(SYS_munmap, mirror, MIRROR_BYTES);
    }
    return *entry = *mirror_of(record) + BAILEY_MIRROR_REACH - align_down(address, CHUNK_BYTES);
}

void mirror_place(uintptr_t start, size_t size, uintptr_t distance) {
    for (uintptr_t at = align_down(start, CHUNK_BYTES); at < start + size; at += CHUNK_BYTES)
        *directory_entry(BAILEY_MIRROR_DIRECTORY, at) = distance;
}

/* A frame that starts near the end of a chunk puts locals in that chunk's mirror, whichever chunk they lie in. */
void mirror_release(uintptr_t start, size_t size) {
    CHUNKS_PINNED(start, size);
    uintptr_t end = range_end(start, size);
    for (uintptr_t chunk = align_down(start, CHUNK_BYTES); chunk < end; chunk += CHUNK_BYTES) {
        uintptr_t distance = *directory_entry(BAILEY_MIRROR_DIRECTORY, chunk);
        if (!distance)
            continue;
        uintptr_t from = larger(start + BAILEY_MIRROR_REACH, chunk) - BAILEY_MIRROR_REACH;
        size_t length = smaller(end, chunk + CHUNK_BYTES + BAILEY_MIRROR_REACH) - from;
        records_release(from + distance, length);
        if (align_up(from, PAGE_BYTES) < align_down(from + length, PAGE_BYTES))
            discard_pages(align_up(from, PAGE_BYTES) + distance,
                          align_down(from + length, PAGE_BYTES) - align_up(from, PAGE_BYTES));
    }
}
