/* The split stack. A local that can overflow keeps its place in the frame but lives at the same offset in a mirror of
 * the memory that the stack is in. The frame's address alone locates it, so threads, fibers, signal stacks, longjmp and
 * exceptions need no bookkeeping. */
#pragma once

#include "records/ranges.h"

/* How far above an address to look for the rest of its frame. */
#define FRAME_REACH ((size_t)256 << 10)

static inline bool is_in_mirror_zone(uintptr_t address) {
    return address - MIRROR_ZONE_START < MIRROR_ZONE_END - MIRROR_ZONE_START;
}

/* Registers a mirror that the caller has mapped at that distance. The stack must share its chunks with no other. */
void mirror_place(uintptr_t start, size_t size, uintptr_t distance);
/* Sends inline code to the runtime for each mirror that the runtime has mapped. Needs HIDDEN_WRITING. */
void withdraw_mirrors(void);

/* The distance to the mirror of the address's chunk, or 0. One that mirror_place registered is its caller's concern. */
uintptr_t mirror_distance(uintptr_t address);
/* Visits the range's counterpart in each mirror that has one. */
bool any_mirrored_part(uintptr_t start, size_t size, range_visitor *visit, void *context);
/* Whether any local has left a word other than zero in the range's mirror. */
bool mirror_is_used(uintptr_t start, size_t size);
/* A split stack may have slots, and yet no local in its mirror. This makes mirror_is_used true for the caller's. */
KEEPS_REGISTERS void leave_trace_in_mirror(void);
/* For memory that is going, and may have been a stack. Frees its records, its mirror and the mirror's records. */
void release_with_mirror(uintptr_t start, size_t size);
