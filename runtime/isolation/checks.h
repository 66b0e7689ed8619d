/* Whether a thread may make an access to protected memory, and the report if it may not. */
#pragma once

#include "isolation/threads.h"

/* A write of unknown length meets a gap before it leaves its region. */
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

/* The range touches protected memory. The place is the site, or failing that the instruction. */
_Noreturn void report_closed_access(uintptr_t start, size_t size, unsigned access, const char *site,
                                    uintptr_t instruction);
