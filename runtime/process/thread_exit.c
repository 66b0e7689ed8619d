#include "process/thread_exit.h"

#include <pthread.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "process/hidden.h"

static void end_thread(void *unused) {
    (void)unused;
    hidden_enter();
    data_end_thread();
    isolation_end_thread();
    domains_end_thread();
    release_stack_of_thread();
}

static uintptr_t watcher(void) {
    return __atomic_load_n(&hidden_state()->thread_watcher, __ATOMIC_ACQUIRE);
}

int watch_thread_exits(void) {
    if (watcher())
        return 0;
    HIDDEN_WRITING;
    uint64_t mask = block_all_signals();
    while (__atomic_exchange_n(&hidden_wiped()->is_making_exit_key, true, __ATOMIC_ACQUIRE))
        KERNEL_CALL(SYS_sched_yield);
    pthread_key_t key = 0;
    int error = watcher() ? 0 : pthread_key_create(&key, end_thread);
    if (!error && !watcher()) {
        hidden_state()->thread_exit_key = key;
        __atomic_store_n(&hidden_state()->thread_watcher, (uintptr_t)end_thread, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&hidden_wiped()->is_making_exit_key, false, __ATOMIC_RELEASE);
    restore_signals(mask);
    return error;
}

bool watches_thread_exits(void) {
    return watcher() == (uintptr_t)end_thread;
}

void clean_up_at_thread_exit(void) {
    if (watches_thread_exits())
        pthread_setspecific(hidden_state()->thread_exit_key, "any value but null");
}
