/* A region's bytes end where its pages do, so that an overflow meets the gap. Alignment may leave up to 15 bytes of
 * slack. That, and the 16 bytes before the start, hold a pattern that is checked instead. */
#pragma once

#include "isolation/state.h"

#define REGION_ALIGNMENT 16

/* No ASCII text has it, and nor does a fill with 0 or 0xff. */
static inline uint8_t margin_byte(const struct region HIDDEN *region, uintptr_t address) {
    return 0x80 + (((region->start / PAGE_BYTES) + address) % 64);
}

/* The pages must be open for all of these. */

static inline void set_margins(struct region HIDDEN *region, size_t size) {
    region->lead = region->size - align_up(size, REGION_ALIGNMENT);
    region->slack = region->size - region->lead - size;
    uintptr_t first = region->start + region->lead;
    for (uintptr_t at = first - smaller(region->lead, REGION_ALIGNMENT); at < first; at++)
        *(uint8_t *)at = margin_byte(region, at);
    for (uintptr_t at = first + size; at < region->start + region->size; at++)
        *(uint8_t *)at = margin_byte(region, at);
}

static inline bool has_pattern_before(const struct region HIDDEN *region, uintptr_t end, size_t size) {
    for (uintptr_t at = end - size; at < end; at++)
        if (*(const volatile uint8_t *)at != margin_byte(region, at))
            return false;
    return true;
}

static inline bool lead_is_intact(const struct region HIDDEN *region) {
    return has_pattern_before(region, region->start + region->lead, smaller(region->lead, REGION_ALIGNMENT));
}

static inline bool slack_is_intact(const struct region HIDDEN *region) {
    return has_pattern_before(region, region->start + region->size, region->slack);
}
