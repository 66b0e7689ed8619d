#include "isolation/threads.h"

#include <limits.h>

#include "base/fatal.h"
#include "isolation/rights.h"
#include "process/thread_exit.h"

#define THREAD_LIMIT 65536
ASSERT_FITS(HIDDEN_THREAD_BLOCKS, THREAD_BLOCK_BYTES *THREAD_LIMIT, HIDDEN_DOMAINS);

_Thread_local uint32_t thread_block_number;

static size_t block_count(void) {
    return __atomic_load_n(&summary()->thread_blocks, __ATOMIC_ACQUIRE);
}

static void free_block(struct thread_block HIDDEN *thread) {
    for (size_t index = 0; index < OPEN_LIMIT; index++)
        thread->rights.open[index] = 0;
    for (size_t index = 0; index < SUSPENDED_LIMIT; index++)
        thread->suspended[index].signal_frame = 0;
    thread->rights.used = thread->exit_rounds = thread->unreturned_handlers = 0;
    __atomic_store_n(&thread->owner, 0, __ATOMIC_RELEASE);
}

static void release_block(struct thread_block HIDDEN *thread) {
    rights_close_all(thread);
    free_block(thread);
}

void isolation_end_thread(void) {
    struct thread_block HIDDEN *thread = current_thread();
    if (thread == NO_THREAD)
        return;
    HIDDEN_WRITING;
    /* One of the program's own destructors may be about to use and close what is open. */
    if (thread->rights.used && ++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        clean_up_at_thread_exit();
        return;
    }
    uint64_t mask = block_all_signals();
    release_block(thread);
    restore_signals(mask);
}

/* Takes no lock, since a handler that interrupts malloc may come here while another thread forks. Two threads may map
 * the same block, and the second attempt then changes nothing. */
static size_t take_free_block(uintptr_t identity) {
    for (size_t index = 0; index < THREAD_LIMIT; index++) {
        if (index == block_count()) {
            uint32_t count = index;
            hidden_map(HIDDEN_THREAD_BLOCKS + (index * THREAD_BLOCK_BYTES), THREAD_BLOCK_BYTES);
            __atomic_compare_exchange_n(&summary()->thread_blocks, &count, count + 1, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE);
        }
        uintptr_t nobody = 0;
        if (!thread_block_at(index)->owner &&
            __atomic_compare_exchange_n(&thread_block_at(index)->owner, &nobody, identity, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return index;
    }
    return THREAD_LIMIT;
}

struct thread_block HIDDEN *claim_thread_block(void) {
    uint64_t mask = block_all_signals();
    if (current_thread() == NO_THREAD) {
        uintptr_t identity = thread_identity();
        /* An earlier thread with the same base may have ended without running destructors. */
        for (size_t index = 0; index < block_count(); index++)
            if (thread_block_at(index)->owner == identity)
                release_block(thread_block_at(index));
        thread_block_number = take_free_block(identity) + 1;
        clean_up_at_thread_exit();
    }
    restore_signals(mask);
    return current_thread();
}

void forget_other_threads(void) {
    for (size_t index = 0; index < block_count(); index++)
        if (thread_block_at(index)->owner && thread_block_at(index) != current_thread())
            free_block(thread_block_at(index));
}

static bool is_open_in(const struct thread_block HIDDEN *thread, region_id id) {
    for (size_t place = 0; place < __atomic_load_n(&thread->rights.used, __ATOMIC_ACQUIRE); place++)
        if (right_region(thread->rights.open[place]) == id)
            return true;
    return false;
}

bool is_open_in_another_thread(region_id id) {
    const struct thread_block HIDDEN *self = current_thread();
    for (size_t index = 0; index < block_count(); index++)
        if (thread_block_at(index) != self && is_open_in(thread_block_at(index), id))
            return true;
    return false;
}

bool is_open_only_in(uintptr_t owner, region_id id) {
    bool is_open = false;
    for (size_t index = 0; index < block_count(); index++) {
        if (!is_open_in(thread_block_at(index), id))
            continue;
        if (thread_block_at(index)->owner != owner)
            return false;
        is_open = true;
    }
    return is_open;
}

bool is_suspended_anywhere(region_id id) {
    for (size_t index = 0; index < block_count(); index++) {
        const struct thread_block HIDDEN *thread = thread_block_at(index);
        for (size_t handler = 0; thread->unreturned_handlers && handler < SUSPENDED_LIMIT; handler++) {
            const struct rights HIDDEN *rights = &thread->suspended[handler];
            if (rights->signal_frame && find_right(rights, id) < rights->used)
                return true;
        }
    }
    return false;
}
