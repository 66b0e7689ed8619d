/* The block that each thread gets when it first opens a region, or lends checked data. */
#pragma once

#include "isolation/state.h"

#define OPEN_LIMIT 30
#define SUSPENDED_LIMIT 14

/* A region's id, with the count of nested opens in the bits above; or 0. It is one word, so that a signal handler never
 * finds it half written. */
typedef uint64_t right;
#define ONE_OPEN ((right)1 << REGION_ID_BITS)

struct rights {
    uintptr_t signal_frame; /* for suspended rights: the handler's frame, or 0 if the entry is unused */
    size_t used;
    right open[OPEN_LIMIT];
};

struct thread_block {
    uintptr_t owner; /* its FS base, or 0 */
    uint32_t exit_rounds;
    uint32_t unreturned_handlers; /* handlers that suspended some rights, and have not returned */
    uint32_t next_suspended;
    struct rights rights;
    struct rights suspended[SUSPENDED_LIMIT];
};
/* The pages after the first are for records/data/lent.c. */
#define THREAD_BLOCK_BYTES (4 * PAGE_BYTES)
_Static_assert(sizeof(struct thread_block) <= PAGE_BYTES, "rights take one page");

#define NO_THREAD HIDDEN_AT(struct thread_block, 0)

/* The index of the thread's block, plus one. It is in ordinary memory, so the block's `owner` must confirm it. */
extern _Thread_local uint32_t thread_block_number __attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline struct thread_block HIDDEN *thread_block_at(size_t index) {
    return HIDDEN_AT(struct thread_block, HIDDEN_THREAD_BLOCKS + (index * THREAD_BLOCK_BYTES));
}

static inline uintptr_t thread_identity(void) {
    uintptr_t base = 0;
    if (LIKELY(summary()->has_fsgsbase)) /* NOLINT(bugprone-branch-clone): it does not compare assembly */
        __asm__ volatile("rdfsbase %0" : "=r"(base));
    else
        __asm__ volatile("movq %%fs:0, %0" : "=r"(base));
    return base;
}

/* NO_THREAD if this thread has needed none yet. */
static inline struct thread_block HIDDEN *current_thread(void) {
    uint32_t index = thread_block_number - 1;
    if (UNLIKELY(index >= summary()->thread_blocks || thread_block_at(index)->owner != thread_identity()))
        return NO_THREAD;
    return thread_block_at(index);
}

/* Gives the calling thread a block if it has none. NO_THREAD if there are no more. */
struct thread_block HIDDEN *claim_thread_block(void);
/* In the child of a fork. */
void forget_other_threads(void);
bool is_open_in_another_thread(region_id id);
/* Whether the thread with this identity has it open, and no other does. */
bool is_open_only_in(uintptr_t owner, region_id id);
/* Whether a handler in any thread has interrupted a right to it. */
bool is_suspended_anywhere(region_id id);

static inline region_id right_region(right entry) {
    return entry % ONE_OPEN;
}

/* The place of a region among the rights, or `used` if it has none. Region 0 finds a free place. */
static inline size_t find_right(const struct rights HIDDEN *rights, region_id id) {
    size_t index = 0;
    while (index < rights->used && right_region(rights->open[index]) != id)
        index++;
    return index;
}

static inline bool has_right(const struct thread_block HIDDEN *thread, region_id id) {
    return thread != NO_THREAD && id && find_right(&thread->rights, id) < thread->rights.used;
}
