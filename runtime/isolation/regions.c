/* Making and destroying regions, and declaring the records protected. */
#include <errno.h>
#include <string.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "isolation/margins.h"
#include "isolation/mechanism.h"
#include "isolation/placement.h"
#include "isolation/rights.h"
#include "process/signals.h"
#include "process/thread_exit.h"

#define SERIAL_LIMIT (((uint64_t)1 << REGION_ID_BITS) / REGION_LIMIT)
#define PAGES_PER_QUERY 256

static int prepare_for_regions(void) {
    if (tables()->has_had_regions)
        return 0;
    uint64_t serial = 0;
    int error = random_word(&serial) ?: watch_thread_exits();
    if (error)
        return error;
    tables()->serial = serial % SERIAL_LIMIT;
    tables()->has_had_regions = true;
    watch_all_signals();
    return 0;
}

static region_id next_id(const struct region HIDDEN *region) {
    tables()->serial = (tables()->serial % (SERIAL_LIMIT - 1)) + 1;
    return (tables()->serial * REGION_LIMIT) + (region - tables()->regions);
}

static int map_with_view(struct region HIDDEN *region) {
    struct region HIDDEN *view = NO_REGION;
    int error = reserve_place(region->size, false, &view);
    if (error)
        return error;
    view->is_view = true;
    region->view = view->start;
    long pages = new_shared_pages(region->size);
    return pages < 0 ? (int)-pages : map_viewed_pages(region, pages);
}

/* The key goes last, so that it is never free while pages have it. */
static void dismantle(struct region HIDDEN *region) {
    if (region->view)
        release_place(region_of_arena(region->view));
    release_place(region);
    if (mechanism_of(region)->release)
        mechanism_of(region)->release(region);
}

static int build(enum mechanism_kind kind, size_t size, unsigned flags, region_id *id) {
    bool with_view = flags & REGION_WITH_VIEW;
    const struct mechanism *mechanism = mechanisms[kind];
    struct region HIDDEN *region = NO_REGION;
    int error = reserve_place(align_up(size, PAGE_BYTES), kind == MECHANISM_GUARD, &region);
    if (error)
        return error;
    region->mechanism = kind;
    error = mechanism->claim ? mechanism->claim(region, !with_view) : 0;
    if (error) {
        release_place(region);
        return error;
    }
    region->is_locked = flags & REGION_LOCKED;
    error = (with_view ? map_with_view(region) : map_unshared_pages(region))
                ?: (region->is_locked ? lock_pages(region, false) : 0)
                ?: prepare_for_regions();
    if (!error) {
        /* A mechanism that needs no step to close the pages has them closed from the start. */
        bool is_closed = !mechanism->protect && mechanism->open;
        if (is_closed)
            mechanism->open(region);
        set_margins(region, size);
        if (is_closed)
            mechanism->close(region);
        error = mechanism->protect ? mechanism->protect(region) : 0;
    }
    if (error) {
        dismantle(region);
        return error;
    }
    *id = next_id(region);
    __atomic_store_n(&region->id, *id, __ATOMIC_RELEASE);
    return 0;
}

int region_create(enum mechanism_kind kind, size_t size, unsigned flags, region_id *id) {
    if (!size || size > REGION_SIZE_LIMIT)
        return EINVAL;
    if (mechanism_obstacle(kind))
        return ENOTSUP;
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    int error = build(kind, size, flags, id);
    unlock_tables(mask);
    return error;
}

int region_twin(struct region HIDDEN *region, region_id *twin) {
    *twin = __atomic_load_n(&region->twin, __ATOMIC_ACQUIRE);
    if (*twin)
        return 0;
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    *twin = region->twin;
    int error = *twin ? 0 : build(region->mechanism, region->size, region->is_locked ? REGION_LOCKED : 0, twin);
    __atomic_store_n(&region->twin, *twin, __ATOMIC_RELEASE);
    unlock_tables(mask);
    return error;
}

/* Pages that are not in memory are skipped, or a large region would be filled only to be freed. */
static void zero_pages(uintptr_t start, size_t size) {
    for (size_t done = 0; done < size;) {
        uint8_t resident[PAGES_PER_QUERY];
        size_t pages = smaller(PAGES_PER_QUERY, (size - done) / PAGE_BYTES);
        bool known = pages > 1 && KERNEL_CALL(SYS_mincore, start + done, pages * PAGE_BYTES, resident) == 0;
        for (size_t page = 0; page < pages; page++, done += PAGE_BYTES)
            if (!known || (resident[page] & 1))
                explicit_bzero((void *)(start + done), PAGE_BYTES);
    }
}

/* Returns whether its margins were intact. */
static bool wipe_and_dismantle(struct region HIDDEN *region) {
    const struct mechanism *mechanism = mechanism_of(region);
    __atomic_store_n(&region->id, 0, __ATOMIC_SEQ_CST);
    if (mechanism->open && mechanism->open(region))
        fatal("cannot zero a vault: mprotect failed; raise the memory limits, or allow that system call");
    bool is_intact = lead_is_intact(region) && slack_is_intact(region);
    zero_pages(region->start, region->size);
    if (mechanism->close)
        mechanism->close(region);
    dismantle(region);
    return is_intact;
}

int region_destroy(region_id id) {
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    int error = !region_is_live(id) ? EINVAL : is_open_in_another_thread(id) ? EBUSY : 0;
    if (!error) {
        rights_revoke(id);
        if (region_slot(id)->twin)
            wipe_and_dismantle(region_slot(region_slot(id)->twin));
        error = wipe_and_dismantle(region_slot(id)) ? 0 : EFAULT;
    }
    unlock_tables(mask);
    return error;
}

void isolation_protect_records(enum mechanism_kind kind, uintptr_t start, size_t size, unsigned accesses) {
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    size_t count = tables()->record_range_count;
    if (count == RECORD_RANGE_LIMIT)
        fatal("cannot protect the records: they are in too many pieces");
    struct record_range HIDDEN *range = &tables()->record_ranges[count];
    range->start = start - GAP_BYTES;
    range->size = size + (2 * GAP_BYTES);
    range->accesses = accesses;
    __atomic_store_n(&tables()->record_range_count, count + 1, __ATOMIC_RELEASE);
    if (kind == MECHANISM_GUARD)
        flag_in_guard_table(range->start, range->size, accesses);
    else
        watch_faults();
    unlock_tables(mask);
}
