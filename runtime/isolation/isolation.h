/* Regions: memory that a thread can reach only while it has them open, whatever the mechanism. */
#pragma once

#include "process/hidden.h"

/* An arena's index in the low bits, and a serial number above. It is never 0, and says nothing about hidden memory. */
typedef uint64_t region_id;
#define REGION_ID_BITS 40

#define REGION_SIZE_LIMIT ((size_t)2 << 30)

static inline bool is_smap(enum mechanism_kind kind) {
    return kind == MECHANISM_SMAP || kind == MECHANISM_SMAP_RING0;
}

static inline bool runs_under_smap(void) {
    return hidden_fixed()->smap_kind;
}

/* Under smap it changes while the runtime writes. Elsewhere the instruction may be missing. */
static inline uintptr_t gs_base(void) {
    uintptr_t base = hidden_fixed()->base;
    if (runs_under_smap())
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

/* Part of start-up, before the options are read. */
void isolation_start(void);

/* The fork handlers. A child gets its own copy of every region, and the rights of the thread that forked. */
void isolation_before_fork(void);
void isolation_in_parent(void);
void isolation_in_child(void);

/* Why this process cannot have regions of that kind, as words that follow its name; or NULL if it can. */
const char *mechanism_obstacle(enum mechanism_kind kind);
/* The same, for the records. */
const char *records_obstacle(enum mechanism_kind kind);

/* The functions that return int give 0 or an errno, and leave errno alone. Those that take an id need a live one. */

/* With a view, a region has a second address that is always readable and never writable, and the mechanism need only
 * stop writes. A locked one is never swapped out. */
enum { REGION_WITH_VIEW = 1, REGION_LOCKED = 2 };

/* A region starts closed and zeroed, apart from its margins. ENOTSUP if the mechanism cannot give what is asked; ENOSPC
 * if it has run out of keys or arenas; EAGAIN if the pages cannot be locked. */
int region_create(enum mechanism_kind kind, size_t size, unsigned flags, region_id *id);
/* Zeroes the region before freeing it. EBUSY if another thread has it open; EFAULT if its margins had changed. */
int region_destroy(region_id id);
/* Both act on the calling thread, nest, and are safe in signal handlers. Closing what is not open is EINVAL. */
int region_open(region_id id);
int region_close(region_id id);

/* After munlock or munlockall. */
void regions_lock_again(void);

/* For the call that starts a thread, which would otherwise inherit what is open. */
void isolation_withhold_rights(void);
void isolation_restore_rights(void);

/* Declares a range of Bailey's own memory, with BAILEY_GUARD_GAP on each side, permanently closed to the program:
 * system calls that would change it are refused, and the accesses (BAILEY_GUARD_ bits) are reported. Under guard that
 * flags it in the guard table. Under pkey the caller gives the pages the key, and switches it for its own accesses. */
void isolation_protect_records(enum mechanism_kind kind, uintptr_t start, size_t size, unsigned accesses);
/* Allocates a key that the program cannot free or set through libc, with these PKEY_DISABLE_ bits in the calling
 * thread. Returns it, or a negative errno. */
int isolation_claim_records_key(unsigned disabled);

/* Ends the process with a report unless guarded code in this thread may make the access, which is BAILEY_GUARD_WRITE
 * or BAILEY_GUARD_READ. Any range may be given, flagged in the guard table or not. */
void isolation_check(uintptr_t start, size_t size, unsigned access, const char *site);
/* The same question, with no report. */
bool isolation_allows(uintptr_t start, size_t size, unsigned access);
