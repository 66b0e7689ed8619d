/* Checked data whose address is a new thread's argument is lent to that thread until it ends. The creator holds a loan
 * of its own until the thread has one, so that the data is always on some thread's list. */
#include <linux/futex.h>
#include <pthread.h>

#include "base/kernel.h"
#include "records/data/checks.h"
#include "records/data/lent.h"

static _Thread_local uint32_t has_started __attribute__((tls_model("initial-exec")));

static struct objects objects_in(uintptr_t handover) {
    const struct handover HIDDEN *given = HIDDEN_AT(struct handover, handover);
    return (struct objects){given->start, given->size, NULL};
}

/* Returns the new thread's argument. A domain can start no thread. */
EXPORT uintptr_t __bailey_data_lend(void *(*run)(void *), void *argument, uintptr_t start, size_t size,
                                    const char *site) {
    hidden_enter();
    if (is_in_domain())
        return 0;
    check_objects((struct objects){start, size, NULL}, true, site);
    begin_loan((struct objects){start, size, NULL}, WHOLE_THREAD);
    HIDDEN_WRITING;
    struct handover HIDDEN *handover = own_handover();
    handover->run = run;
    handover->argument = argument;
    handover->start = start;
    handover->size = size;
    handover->has_started = &has_started;
    has_started = false;
    return (uintptr_t)handover;
}

/* With pthread_create's result. */
EXPORT void __bailey_data_lent(uintptr_t handover, int error) {
    if (!handover)
        return;
    while (!error && !__atomic_load_n(&has_started, __ATOMIC_ACQUIRE))
        KERNEL_CALL(SYS_futex, &has_started, FUTEX_WAIT_PRIVATE, false, NULL);
    end_threads_loan(objects_in(handover));
}

static void clean_up(void *objects) {
    end_threads_loan(*(struct objects *)objects);
}

EXPORT void *__bailey_data_run_thread(uintptr_t handover) {
    hidden_enter();
    const struct handover HIDDEN *given = HIDDEN_AT(struct handover, handover);
    void *(*run)(void *) = given->run;
    void *value = given->argument;
    uint32_t *told = given->has_started;
    struct objects objects = objects_in(handover);
    begin_loan(objects, WHOLE_THREAD);
    __atomic_store_n(told, true, __ATOMIC_RELEASE);
    KERNEL_CALL(SYS_futex, told, FUTEX_WAKE_PRIVATE, 1);
    pthread_cleanup_push(clean_up, &objects);
    value = run(value);
    pthread_cleanup_pop(true);
    return value;
}
