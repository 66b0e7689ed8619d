/* Calls that start and end threads. A new thread inherits the key register, so the creating thread closes its regions'
 * keys during the call. */
#include <pthread.h>
#include <threads.h>

#include "domain/interruptions.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "interpose/thread_stacks.h"
#include "isolation/isolation.h"
#include "process/signals.h"
#include "records/chunks.h"

/* The arguments themselves may be in a vault, which libc could not then reach. Otherwise libc gets the caller's own
 * pointer, since programs rely on its being filled before the thread runs. */

INTERPOSER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
           void *argument) {
    bool has_rights = anything_is_protected();
    if (is_in_domain())
        return EPERM;
    pthread_t created = 0;
    pthread_t *place = is_protected((uintptr_t)thread, sizeof *thread) ? &created : thread;
    pthread_attr_t copy;
    if (is_protected((uintptr_t)attributes, sizeof *attributes)) {
        copy = *attributes;
        attributes = &copy;
    }
    struct thread_start start = watch_stack((struct thread_start){run, argument}, attributes);
    if (has_rights)
        isolation_withhold_rights();
    int error = NEXT(pthread_create)(place, attributes, start.run, start.argument);
    if (has_rights)
        isolation_restore_rights();
    if (error)
        cancel_start(start);
    else if (place != thread)
        *thread = created;
    return error;
}

INTERPOSER(int, thrd_create, thrd_t *thread, thrd_start_t run, void *argument) {
    bool has_rights = anything_is_protected();
    if (is_in_domain())
        return thrd_error;
    thrd_t created = 0;
    thrd_t *place = is_protected((uintptr_t)thread, sizeof *thread) ? &created : thread;
    /* The result comes back in the same register. */
    struct thread_start start = watch_stack((struct thread_start){(void *)run, argument}, NULL);
    if (has_rights)
        isolation_withhold_rights();
    int result = NEXT(thrd_create)(place, (void *)start.run, start.argument);
    if (has_rights)
        isolation_restore_rights();
    if (result != thrd_success)
        cancel_start(start);
    else if (place != thread)
        *thread = created;
    return result;
}

/* libc may now have unmapped stacks that it was keeping. */
INTERPOSER(int, pthread_join, pthread_t thread, void **result) {
    const size_t chunks_to_look_at = 4;
    int error = NEXT(pthread_join)(thread, result);
    hidden_enter();
    if (!error && !is_in_domain() && hidden_state()->chunk_count > FEW_CHUNKS)
        chunks_sweep(chunks_to_look_at);
    return error;
}

static void *wait_to_be_cancelled(void *unused) {
    int type = 0;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type); /* NOLINT(cert-pos47-c): it holds nothing */
    for (;;)
        KERNEL_CALL(SYS_pause);
    return unused;
}

/* libc's handler for cancellation never returns, so under records=pkey the thread's clean-ups would run with the
 * records closed to reads. libc sets that handler at the first cancellation, so a thread of ours goes first. */
INTERPOSER(int, pthread_cancel, pthread_t thread) {
    hidden_enter();
    if (is_in_domain())
        return EPERM;
    pthread_t first = 0;
    if (hidden_fixed()->records_key && !signal_state()->handlers[CANCELLATION_SIGNAL] &&
        NEXT(pthread_create)(&first, NULL, wait_to_be_cancelled, NULL) == 0) {
        int state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        NEXT(pthread_cancel)(first);
        NEXT(pthread_join)(first, NULL);
        watch_cancellation();
        pthread_setcancelstate(state, &state);
    }
    return has_domains() ? cancel_thread(thread, NEXT(pthread_cancel)) : NEXT(pthread_cancel)(thread);
}
