#include "isolation/state.h"

#include <time.h>

#include "base/fatal.h"
#include "base/kernel.h"

#define YIELDS_BEFORE_SLEEPING 8
#define FIRST_SLEEP_NS 50000L
#define MOST_DOUBLINGS 6

/* A futex would need the lock's real address. Sleeping lets a holder of lower priority run, and the monitor that
 * it may be waiting for. */
void lock_word(uint32_t HIDDEN *lock) {
    for (unsigned attempt = 0; __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE); attempt++) {
        if (attempt < YIELDS_BEFORE_SLEEPING)
            KERNEL_CALL(SYS_sched_yield);
        else
            KERNEL_CALL(SYS_clock_nanosleep, CLOCK_REALTIME, 0,
                        &(struct timespec){.tv_nsec = FIRST_SLEEP_NS
                                                      << smaller(attempt - YIELDS_BEFORE_SLEEPING, MOST_DOUBLINGS)});
    }
}

uint64_t lock_tables(void) {
    uint64_t mask = block_all_signals();
    lock_word(&summary()->lock);
    if (!isolation_is_active()) {
        if (!hidden_map(HIDDEN_ISOLATION_TABLES, sizeof(struct isolation_tables)))
            fatal("cannot isolate memory: the program has mapped something where Bailey keeps its tables");
        __atomic_store_n(&summary()->active, true, __ATOMIC_RELEASE);
    }
    return mask;
}

void unlock_tables(uint64_t mask) {
    unlock_word(&summary()->lock);
    restore_signals(mask);
}

void flag_in_guard_table(uintptr_t start, size_t size, unsigned accesses) {
    for (uintptr_t arena = start >> BAILEY_ARENA_SHIFT; arena <= (start + size - 1) >> BAILEY_ARENA_SHIFT; arena++)
        if (~HIDDEN_AT(uint8_t, BAILEY_GUARD_TABLE)[arena] & accesses)
            HIDDEN_AT(uint8_t, BAILEY_GUARD_TABLE)[arena] |= accesses;
}
