/* Some of Bailey's tables hold the program's data: a mirror has its locals, and there are copies of checked data and of
 * jump buffers. After mlockall they must be locked too. The limit on locked memory counts addresses, used or not, and
 * seldom has room for whole tables, so then each page is locked before it is first written. */
#pragma once

#include "records/ranges.h"

static inline bool locks_by_page(void) {
    return UNLIKELY(hidden_wiped()->locking >= LOCKS_SOME);
}

/* Visits each page that has copies of checked data or of jump buffers. */
void for_each_page_of_copies(range_visitor *visit, void *context);
/* For memory that is about to be unmapped, so that its copies no longer count against the limit. */
void unlock_copies(uintptr_t start, size_t size);

/* The rest need HIDDEN_WRITING. */

void set_locking(enum locking locking);
/* For when a stack or a table has gone, and another may take its place. */
void recheck_locks(void);

/* These end the process if the limit is reached, as the kernel does when a locked stack cannot grow. */

/* Before a word at `offset` in hidden memory becomes a copy of the one at `original`. */
KEEPS_REGISTERS void lock_copy(uintptr_t original, uintptr_t offset);
/* Before the frame that is just above `stack_pointer` uses the mirror that starts at `mirror`. */
void lock_mirror_of_frame(uintptr_t stack_pointer, uintptr_t distance, uintptr_t mirror);
