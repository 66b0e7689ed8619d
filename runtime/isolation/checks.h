/* Whether a thread may make an access to protected memory, and the report if it may not. */
#pragma once

#include "isolation/threads.h"

/* How many bytes to check. One is enough for a write of unknown length, which meets a gap at its region's end. */
static inline size_t known_part(size_t size) {
    return size == BAILEY_GUARD_UNBOUNDED ? 1 : size;
}

static inline bool is_open_to(const struct region HIDDEN *region, uintptr_t start, size_t size, unsigned access) {
    if (!region_holds(region, start, size))
        return false;
    /* The processor judges the other mechanisms' regions, and views. */
    return region->mechanism != MECHANISM_GUARD || (access == BAILEY_GUARD_READ && region->view) ||
           (has_right(current_thread(), region->id) && !is_in_domain());
}

/* Reports an access to a range that is closed to the thread. The report names the site, or else the instruction. */
_Noreturn void report_closed_access(uintptr_t start, size_t size, unsigned access, const char *site,
                                    uintptr_t instruction);
