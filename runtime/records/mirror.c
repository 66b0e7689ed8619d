#include "records/mirror.h"

#include <sys/mman.h>

#include "base/kernel.h"
#include "base/limits.h"
#include "records/locking.h"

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

static uintptr_t distance_to(uintptr_t mirror, uintptr_t address) {
    return mirror + BAILEY_MIRROR_REACH - align_down(address, CHUNK_BYTES);
}

/* While pages are locked one by one, the directory stays empty, so that every frame comes here. */
EXPORT_COLD uintptr_t __bailey_mirror(uintptr_t address) {
    hidden_enter_from_hardened();
    volatile uintptr_t HIDDEN *entry = directory_entry(BAILEY_MIRROR_DIRECTORY, address);
    uintptr_t distance = *entry;
    if (distance)
        return distance;
    HIDDEN_WRITING;
    uintptr_t record = writable_record(address);
    if (!*mirror_of(record)) {
        uintptr_t mirror = map_mirror(chunk_number(record));
        uintptr_t none = 0;
        hidden_state()->has_mirrors = true;
        if (!__atomic_compare_exchange_n(mirror_of(record), &none, mirror, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
            KERNEL_CALL(SYS_munmap, mirror, MIRROR_BYTES);
    }
    distance = distance_to(*mirror_of(record), address);
    if (!locks_by_page())
        __atomic_store_n(entry, distance, __ATOMIC_SEQ_CST);
    /* Another thread may have just called mlockall. */
    if (locks_by_page()) {
        *entry = 0;
        lock_mirror_of_frame((uintptr_t)__builtin_frame_address(0), distance, *mirror_of(record));
    }
    return distance;
}

void withdraw_mirrors(void) {
    for (size_t number = 0; number < hidden_state()->chunk_count; number++) {
        uintptr_t start = start_of_chunk(number);
        if (HIDDEN_AT(uintptr_t, HIDDEN_MIRRORS)[number] && start < USER_ADDRESS_LIMIT)
            *directory_entry(BAILEY_MIRROR_DIRECTORY, start) = 0;
    }
}

void mirror_place(uintptr_t start, size_t size, uintptr_t distance) {
    for (uintptr_t at = align_down(start, CHUNK_BYTES); at < start + size; at += CHUNK_BYTES)
        *directory_entry(BAILEY_MIRROR_DIRECTORY, at) = distance;
}

uintptr_t mirror_distance(uintptr_t address) {
    uintptr_t record = record_offset(address);
    uintptr_t mirror = record ? *mirror_of(record) : 0;
    return mirror ? distance_to(mirror, address) : 0;
}

/* A frame that starts near the end of a chunk puts locals in that chunk's mirror, whichever chunk they lie in. */
bool any_mirrored_part(uintptr_t start, size_t size, range_visitor *visit, void *context) {
    uintptr_t end = range_end(start, size);
    for (uintptr_t chunk = align_down(start, CHUNK_BYTES); chunk < end; chunk += CHUNK_BYTES) {
        if (!mirror_distance(chunk))
            continue;
        CHUNKS_PINNED(chunk, 1);
        uintptr_t distance = mirror_distance(chunk);
        uintptr_t from = larger(start + BAILEY_MIRROR_REACH, chunk) - BAILEY_MIRROR_REACH;
        if (distance && visit(from + distance, smaller(end, chunk + CHUNK_BYTES + BAILEY_MIRROR_REACH) - from, context))
            return true;
    }
    return false;
}

static bool holds_anything(uintptr_t mirrored, size_t size, void *unused) {
    (void)unused;
    while (size && !load_word(mirrored + size - WORD_BYTES))
        size -= WORD_BYTES;
    return size;
}

bool mirror_is_used(uintptr_t start, size_t size) {
    return any_mirrored_part(start, size, holds_anything, NULL);
}

/* No local of the program's has a place in this frame. */
KEEPS_REGISTERS void leave_trace_in_mirror(void) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (hidden_state()->has_mirrors && !may_hold_stack(frame) && !is_in_domain())
        *(volatile unaligned_word *)(frame + __bailey_mirror(frame)) = 1;
}

static bool release_part(uintptr_t mirrored, size_t size, void *unused) {
    (void)unused;
    records_release(mirrored, size);
    uintptr_t start = align_up(mirrored, PAGE_BYTES);
    uintptr_t end = align_down(mirrored + size, PAGE_BYTES);
    if (start < end)
        discard_pages(start, end - start);
    return false;
}

void release_with_mirror(uintptr_t start, size_t size) {
    records_release(start, size);
    any_mirrored_part(start, size, release_part, NULL);
    if (locks_by_page()) {
        HIDDEN_WRITING;
        recheck_locks();
    }
}
