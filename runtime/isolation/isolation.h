/* Regions: memory that a thread can reach only while it has them open, whatever the mechanism. */
#ifndef BAILEY_ISOLATION_ISOLATION_H
#define BAILEY_ISOLATION_ISOLATION_H

#include "core/base.h"

enum mechanism_kind : uint8_t {
    MECHANISM_AUTO,
    MECHANISM_HIDDEN,
    MECHANISM_GUARD,
    MECHANISM_PAGES,
    MECHANISM_PKEY,
    MECHANISM_SMAP,
    MECHANISM_SMAP_RING0,
    MECHANISM_COUNT
};

/* A serial number above an arena's index. It is never 0, and says nothing about hidden memory. */
typedef uint64_t region_id;
#define REGION_ID_BITS 40

/* Ends the process with a report unless guarded code in this thread may make the access, which is BAILEY_GUARD_WRITE
 * or BAILEY_GUARD_READ. Any range may be given, flagged in the guard table or not. */
void isolation_check(uintptr_t start, size_t size, unsigned access, const char *site);
/* The same question, with no report. */
bool isolation_allows(uintptr_t start, size_t size, unsigned access);

#endif
