/* Mutexes and conditions of our own. libc's mutex follows pointers that are inside it when its kind says "robust", and
 * another thread could change the kind after any check. These keep libc's fields, so its initialisers work. */
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include "base/kernel.h"
#include "private/entries.h"
#include "private/libc/robust_locks.h"
#include "private/libc/serve.h"

#define KIND_BITS 3
#define IS_ROBUST 16
#define IS_SHARED 128
#define NANOSECONDS 1000000000

enum { UNLOCKED, LOCKED, CONTENDED };

struct condition {
    int sequence;
    int waiters;
    clockid_t clock;
    bool is_shared;
};
#define IS_BEING_DESTROYED (1 << 30)
_Static_assert(sizeof(struct condition) <= sizeof(pthread_cond_t) && CLOCK_REALTIME == 0, "zeroes must initialise it");

static bool is_valid(const struct timespec *deadline) {
    return !deadline || (deadline->tv_nsec >= 0 && deadline->tv_nsec < NANOSECONDS);
}

/* False once the deadline has passed. */
static bool sleep_on(int *word, int expected, bool is_shared, clockid_t clock, const struct timespec *deadline) {
    int operation =
        FUTEX_WAIT_BITSET | (is_shared ? 0 : FUTEX_PRIVATE_FLAG) | (clock == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
    return (!deadline || deadline->tv_sec >= 0) &&
           KERNEL_CALL(SYS_futex, word, operation, expected, deadline, 0, FUTEX_BITSET_MATCH_ANY) != -ETIMEDOUT;
}

static void wake(int *word, bool is_shared, int count) {
    KERNEL_CALL(SYS_futex, word, FUTEX_WAKE | (is_shared ? 0 : FUTEX_PRIVATE_FLAG), count);
}

int serve_pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
    int kind = PTHREAD_MUTEX_NORMAL;
    int sharing = PTHREAD_PROCESS_PRIVATE;
    int robustness = PTHREAD_MUTEX_STALLED;
    if (attributes) {
        pthread_mutexattr_gettype(attributes, &kind);
        pthread_mutexattr_getrobust(attributes, &robustness);
        pthread_mutexattr_getpshared(attributes, &sharing);
    }
    *mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mutex->__data.__kind = (kind & KIND_BITS) | (sharing == PTHREAD_PROCESS_SHARED ? IS_SHARED : 0) |
                           (robustness == PTHREAD_MUTEX_ROBUST ? IS_ROBUST : 0);
    return 0;
}

static bool is_robust(const pthread_mutex_t *mutex) {
    return UNLIKELY(mutex->__data.__kind & IS_ROBUST);
}

int serve_pthread_mutex_consistent(pthread_mutex_t *mutex) {
    return is_robust(mutex) ? repair_robust_mutex(mutex) : EINVAL;
}

int serve_pthread_mutex_destroy(pthread_mutex_t *mutex) {
    return is_robust(mutex) || __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == UNLOCKED ? 0 : EBUSY;
}

static bool has_kind(const pthread_mutex_t *mutex, int kind) {
    return (mutex->__data.__kind & KIND_BITS) == kind;
}

static bool is_ours(const pthread_mutex_t *mutex) {
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) == this_thread->id;
}

static bool is_alone(const pthread_mutex_t *mutex) {
    return __libc_single_threaded && !(mutex->__data.__kind & IS_SHARED);
}

static int become_owner(pthread_mutex_t *mutex) {
    __atomic_store_n(&mutex->__data.__owner, this_thread->id, __ATOMIC_RELAXED);
    mutex->__data.__count = 1;
    return 0;
}

static int lock_robust(pthread_mutex_t *mutex, bool waits, const struct timespec *deadline) {
    int error = take_robust_mutex(mutex, waits, deadline);
    if (!error || error == EOWNERDEAD)
        become_owner(mutex);
    return error;
}

static inline int try_lock(pthread_mutex_t *mutex) {
    int *word = &mutex->__data.__lock;
    if (has_kind(mutex, PTHREAD_MUTEX_RECURSIVE) && is_ours(mutex))
        return mutex->__data.__count == UINT_MAX ? EAGAIN : (mutex->__data.__count++, 0);
    if (is_robust(mutex))
        return has_kind(mutex, PTHREAD_MUTEX_ERRORCHECK) && is_ours(mutex) ? EDEADLK : lock_robust(mutex, false, NULL);
    int expected = UNLOCKED;
    if (is_alone(mutex) && *word == UNLOCKED)
        *word = LOCKED;
    else if (!__atomic_compare_exchange_n(word, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return EBUSY;
    return become_owner(mutex);
}

int serve_pthread_mutex_trylock(pthread_mutex_t *mutex) {
    return try_lock(mutex);
}

int serve_pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
    int error = try_lock(mutex);
    if (LIKELY(error != EBUSY))
        return error;
    if (has_kind(mutex, PTHREAD_MUTEX_ERRORCHECK) && is_ours(mutex))
        return EDEADLK;
    if (!is_valid(deadline))
        return EINVAL;
    if (is_robust(mutex))
        return lock_robust(mutex, true, deadline);
    while (__atomic_exchange_n(&mutex->__data.__lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        if (!sleep_on(&mutex->__data.__lock, CONTENDED, mutex->__data.__kind & IS_SHARED, CLOCK_REALTIME, deadline))
            return ETIMEDOUT;
    return become_owner(mutex);
}

static inline int unlock(pthread_mutex_t *mutex) {
    if (has_kind(mutex, PTHREAD_MUTEX_RECURSIVE) || has_kind(mutex, PTHREAD_MUTEX_ERRORCHECK) || is_robust(mutex)) {
        if (!is_ours(mutex))
            return EPERM;
        if (--mutex->__data.__count)
            return 0;
    }
    __atomic_store_n(&mutex->__data.__owner, 0, __ATOMIC_RELAXED);
    /* Read first: once the mutex is unlocked, another thread may free it. */
    bool is_shared = mutex->__data.__kind & IS_SHARED;
    if (is_robust(mutex))
        release_robust_mutex(mutex);
    else if (is_alone(mutex))
        mutex->__data.__lock = UNLOCKED;
    else if (__atomic_exchange_n(&mutex->__data.__lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        wake(&mutex->__data.__lock, is_shared, 1);
    return 0;
}

/* These two are too frequent for a generated portal. */
PRIVATE_ENTRY(__bailey_public_pthread_mutex_lock, BAILEY_TAKES_INTEGERS(1) | RETURNS_PUBLIC_WORD)
long lock_mutex(pthread_mutex_t *mutex) {
    check_write((struct visit){"pthread_mutex_lock", CALLER}, IS_PUBLIC, mutex, sizeof *mutex);
    current_thread();
    int error = try_lock(mutex);
    return error == EBUSY ? serve_pthread_mutex_timedlock(mutex, NULL) : error;
}

PRIVATE_ENTRY(__bailey_public_pthread_mutex_unlock, BAILEY_TAKES_INTEGERS(1) | RETURNS_PUBLIC_WORD)
long unlock_mutex(pthread_mutex_t *mutex) {
    check_write((struct visit){"pthread_mutex_unlock", CALLER}, IS_PUBLIC, mutex, sizeof *mutex);
    current_thread();
    return unlock(mutex);
}

EXPORT long __bailey_released_pthread_mutex_lock(pthread_mutex_t *mutex) {
    check_write((struct visit){"pthread_mutex_lock", this_thread->trusted_caller}, IS_PRIVATE, mutex, sizeof *mutex);
    return serve_pthread_mutex_timedlock(mutex, NULL);
}

EXPORT long __bailey_released_pthread_mutex_unlock(pthread_mutex_t *mutex) {
    check_write((struct visit){"pthread_mutex_unlock", this_thread->trusted_caller}, IS_PRIVATE, mutex, sizeof *mutex);
    return unlock(mutex);
}

int serve_pthread_cond_init(struct condition *condition, const pthread_condattr_t *attributes) {
    clockid_t clock = CLOCK_REALTIME;
    int sharing = PTHREAD_PROCESS_PRIVATE;
    if (attributes) {
        pthread_condattr_getclock(attributes, &clock);
        pthread_condattr_getpshared(attributes, &sharing);
    }
    condition->sequence = condition->waiters = 0;
    condition->clock = clock;
    condition->is_shared = sharing == PTHREAD_PROCESS_SHARED;
    return 0;
}

/* Threads that have been woken may still be using the condition, so this waits for them. */
int serve_pthread_cond_destroy(struct condition *condition) {
    int waiters = __atomic_or_fetch(&condition->waiters, IS_BEING_DESTROYED, __ATOMIC_SEQ_CST);
    for (; waiters != IS_BEING_DESTROYED; waiters = __atomic_load_n(&condition->waiters, __ATOMIC_SEQ_CST))
        sleep_on(&condition->waiters, waiters, condition->is_shared, CLOCK_REALTIME, NULL);
    return 0;
}

static int notify(struct condition *condition, int count) {
    bool is_shared = condition->is_shared;
    if (__atomic_load_n(&condition->waiters, __ATOMIC_SEQ_CST)) {
        __atomic_add_fetch(&condition->sequence, 1, __ATOMIC_SEQ_CST);
        wake(&condition->sequence, is_shared, count);
    }
    return 0;
}

int serve_pthread_cond_signal(struct condition *condition) {
    return notify(condition, 1);
}

int serve_pthread_cond_broadcast(struct condition *condition) {
    return notify(condition, INT_MAX);
}

int serve_pthread_cond_timedwait(struct condition *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
    if (!is_valid(deadline))
        return EINVAL;
    bool is_shared = condition->is_shared;
    __atomic_add_fetch(&condition->waiters, 1, __ATOMIC_SEQ_CST);
    int sequence = __atomic_load_n(&condition->sequence, __ATOMIC_SEQ_CST);
    int error = unlock(mutex);
    bool is_in_time = error || sleep_on(&condition->sequence, sequence, is_shared, condition->clock, deadline);
    if (__atomic_sub_fetch(&condition->waiters, 1, __ATOMIC_SEQ_CST) == IS_BEING_DESTROYED)
        wake(&condition->waiters, is_shared, 1);
    if (!error)
        error = serve_pthread_mutex_timedlock(mutex, NULL);
    return error || is_in_time ? error : ETIMEDOUT;
}

int serve_pthread_cond_wait(struct condition *condition, pthread_mutex_t *mutex) {
    return serve_pthread_cond_timedwait(condition, mutex, NULL);
}
