/* The kernel's list of robust mutexes is libc's, and runs through the mutexes, where untrusted code could change it.
 * So these are priority-inheriting futexes, whose word names the owner: the kernel hands one on when that thread ends.
 */
#include "private/libc/robust_locks.h"

#include <linux/futex.h>

#include "base/kernel.h"
#include "private/threads.h"

/* Kept in libc's field for the number of users. */
enum { CONSISTENT, INCONSISTENT, NOT_RECOVERABLE };

static bool replace(int *word, int expected, int value) {
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* A normal mutex that its owner locks again blocks it. */
static int wait_in_vain(const struct timespec *deadline) {
    int never = 0;
    while (KERNEL_CALL(SYS_futex, &never, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0, deadline, 0,
                       FUTEX_BITSET_MATCH_ANY) != -ETIMEDOUT) {
    }
    return ETIMEDOUT;
}

/* The word may have changed hands since the kernel looked, so it is asked again about the owner that is replaced. */
static bool take_from_ended_owner(int *word) {
    int seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    int owner = seen & FUTEX_TID_MASK;
    return KERNEL_CALL(SYS_futex, &owner, FUTEX_TRYLOCK_PI) == -ESRCH && replace(word, seen, this_thread->id);
}

static int take_word(int *word, bool waits, const struct timespec *deadline) {
    while (!replace(word, 0, this_thread->id)) {
        long error = -KERNEL_CALL(SYS_futex, word, waits ? FUTEX_LOCK_PI : FUTEX_TRYLOCK_PI, 0, deadline);
        if (!waits && (error == EAGAIN || error == EDEADLK))
            return EBUSY;
        if (error == EDEADLK)
            return wait_in_vain(deadline);
        /* ESRCH: the owner ended with nobody waiting. EINVAL: it has just ended, and a waiter is taking over. */
        if (error == ESRCH && take_from_ended_owner(word))
            return 0;
        if (error != ESRCH && error != EINVAL && error != EAGAIN)
            return (int)error;
    }
    return 0;
}

void release_robust_mutex(pthread_mutex_t *mutex) {
    if (mutex->__data.__nusers != CONSISTENT)
        mutex->__data.__nusers = NOT_RECOVERABLE;
    if (!replace(&mutex->__data.__lock, this_thread->id, 0))
        KERNEL_CALL(SYS_futex, &mutex->__data.__lock, FUTEX_UNLOCK_PI);
}

int take_robust_mutex(pthread_mutex_t *mutex, bool waits, const struct timespec *deadline) {
    /* The kernel's EINVAL must not be for the deadline or the address, or take_word would try for ever. */
    if ((uintptr_t)mutex % _Alignof(int))
        return EINVAL;
    struct timespec limit = deadline && deadline->tv_sec >= 0 ? *deadline : (struct timespec){0};
    int error = take_word(&mutex->__data.__lock, waits, deadline ? &limit : NULL);
    if (error)
        return error;
    if (mutex->__data.__nusers == NOT_RECOVERABLE) {
        release_robust_mutex(mutex);
        return ENOTRECOVERABLE;
    }
    /* An owner that unlocks clears this first. */
    if (!mutex->__data.__owner)
        return 0;
    mutex->__data.__nusers = INCONSISTENT;
    return EOWNERDEAD;
}

int repair_robust_mutex(pthread_mutex_t *mutex) {
    if (mutex->__data.__nusers != INCONSISTENT)
        return EINVAL;
    mutex->__data.__nusers = CONSISTENT;
    return 0;
}
