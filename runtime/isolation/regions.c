/* Making and destroying regions, and declaring the records protected. */
#include <errno.h>
#include <string.h>

#include "base/fatal.h"
#include "base/kernel.h"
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

static int build(enum mechanism_kind kind, size_t size, bool with_view, region_id *id) {
    const struct mechanism *mechanism = mechanisms[kind];
    struct region HIDDEN *region = NO_REGION;
    int error = reserve_place(size, kind == MECHANISM_GUARD, &region);
    if (error)
        return error;
    region->mechanism = kind;
    error = mechanism->claim ? mechanism->claim(region, !with_view) : 0;
    if (error) {
        release_place(region);
        return error;
    }
    error = (with_view ? map_with_view(region) : map_unshared_pages(region))
                ?: (mechanism->protect ? mechanism->protect(region) : 0)
                ?: prepare_for_regions();
    if (error) {
        dismantle(region);
        return error;
    }
    *id = next_id(region);
    __atomic_store_n(&region->id, *id, __ATOMIC_RELEASE);
    return 0;
}

int region_create(enum mechanism_kind kind, size_t size, bool with_view, region_id *id) {
    if (!size || size > REGION_SIZE_LIMIT)
        return EINVAL;
    if (mechanism_obstacle(kind))
        return ENOTSUP;
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    int error = build(kind, align_up(size, PAGE_BYTES), with_view, id);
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

static void wipe(struct region HIDDEN *region) {
    const struct mechanism *mechanism = mechanism_of(region);
    if (mechanism->open)
        mechanism->open(region);
    zero_pages(region->start, region->size);
    if (mechanism->close)
        mechanism->close(region);
}

int region_destroy(region_id id) {
    HIDDEN_WRITING;
    uint64_t mask = lock_tables();
    int error = !region_is_live(id) ? EINVAL : is_open_in_another_thread(id) ? EBUSY : 0;
    if (!error) {
        struct region HIDDEN *region = region_slot(id);
        rights_revoke(id);
        __atomic_store_n(&region->id, 0, __ATOMIC_SEQ_CST);
        wipe(region);
        dismantle(region);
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
