/* A domain may take its parent's locks, and a rollback releases them.
 *
 * The runtime writes such a lock for the domain, whose pointer to it may be damaged. So what it points to must look
 * like a lock, and is only ever tried: waiting in libc would write to it even if it were none, and no deadline could
 * end that. */
#include <pthread.h>

#include "base/clock.h"
#include "base/kernel.h"
#include "domain/belongings.h"
#include "domain/interruptions.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "interpose/libc.h"

/* In a mutex's kind: its type; robust; inherits priority; protects priority; shared; and two for lock elision. */
#define KIND_BITS 0x3f3
#define KIND_IS_ROBUST 0x10
#define KIND_HOLDS_THREAD 0x70
#define QUICK_TRIES 50
#define LONGEST_PAUSE_NS 1000000
/* Another thread may be halfway through taking or releasing it, and preempted there. */
#define MOST_ODD_LOOKS 2000

enum look { IS_A_LOCK, IS_ODD, IS_NO_LOCK };

struct way_to_lock {
    bool is_mutex;
    int (*try)(void *lock);
    bool waits;
    const struct timespec *until; /* or NULL */
};

static enum look look_at_mutex(const volatile struct __pthread_mutex_s *mutex) {
    int kind = mutex->__kind;
    if (kind & ~KIND_BITS)
        return IS_NO_LOCK;
    if (!(kind & KIND_IS_ROBUST) && (mutex->__list.__prev || mutex->__list.__next))
        return IS_NO_LOCK;
    if (kind & KIND_HOLDS_THREAD)
        return mutex->__lock || !mutex->__list.__next ? IS_A_LOCK : IS_ODD;
    unsigned state = mutex->__lock;
    if (state > 2 || (mutex->__count && (kind & 3) != PTHREAD_MUTEX_RECURSIVE))
        return IS_NO_LOCK;
    return !state == !mutex->__owner && (state || !mutex->__count) ? IS_A_LOCK : IS_ODD;
}

static enum look look_at_rwlock(const volatile struct __pthread_rwlock_arch_t *lock) {
    bool is_sound = lock->__wrphase_futex <= 3 && lock->__writers_futex <= 3 && !lock->__pad3 && !lock->__pad4 &&
                    !lock->__pad2 && (unsigned)lock->__shared <= 1 && lock->__flags <= 2;
    return is_sound ? IS_A_LOCK : IS_NO_LOCK;
}

static bool is_blank(const void *lock, size_t size) {
    for (size_t index = 0; index < size; index++)
        if (((const volatile char *)lock)[index])
            return false;
    return true;
}

/* Bailey's own memory is never a lock. */
static bool is_reachable(const struct domain HIDDEN *domain, const void *lock, size_t size) {
    return has_access(domain, (uintptr_t)lock, size, BAILEY_GUARD_READ) &&
           region_touching((uintptr_t)lock, size) == NO_REGION && !touches_records((uintptr_t)lock, size, MAY_WRITE);
}

/* libc links a robust mutex into the thread's list, and would later follow whatever links the domain left there. */
static bool is_robust_and_writable(const struct domain HIDDEN *domain, const pthread_mutex_t *mutex) {
    return (mutex->__data.__kind & KIND_IS_ROBUST) && has_access(domain, (uintptr_t)mutex, 1, BAILEY_GUARD_WRITE);
}

static uint32_t keys_for(const struct domain HIDDEN *domain) {
    return domain->mechanism == MECHANISM_PKEY ? key_bits(0) | summary()->domain_keys : 0;
}

static int try_once(struct domain HIDDEN *domain, void *lock, struct way_to_lock way) {
    struct held_lock held = {lock, way.is_mutex,
                             is_blank(lock, way.is_mutex ? sizeof(pthread_mutex_t) : sizeof(pthread_rwlock_t)),
                             way.is_mutex ? ((pthread_mutex_t *)lock)->__data.__kind : 0};
    WITH_KEYS(opened, keys_for(domain));
    domain_thread.is_uninterruptible = true;
    int error = way.try(lock);
    if (!error || error == EOWNERDEAD)
        remember_lock(domain, held);
    domain_thread.is_uninterruptible = false;
    return error;
}

static bool has_passed(const struct timespec *until) {
    struct timespec now = as_timespec(nanoseconds_by(CLOCK_REALTIME));
    return until && (now.tv_sec > until->tv_sec || (now.tv_sec == until->tv_sec && now.tv_nsec >= until->tv_nsec));
}

static bool would_wait_for_itself(const void *lock, bool is_mutex) {
    const struct __pthread_mutex_s *mutex = lock;
    int owner = !is_mutex ? ((const struct __pthread_rwlock_arch_t *)lock)->__cur_writer
                : (mutex->__kind & 3) == PTHREAD_MUTEX_ERRORCHECK ? mutex->__owner
                                                                  : 0;
    return owner && owner == KERNEL_CALL(SYS_gettid);
}

static void pause_before_try(long tries) {
    struct timespec pause = as_timespec(smaller((tries - QUICK_TRIES) * 10000, LONGEST_PAUSE_NS));
    if (tries <= QUICK_TRIES)
        KERNEL_CALL(SYS_sched_yield);
    else
        KERNEL_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &pause);
}

static int lock_for(struct domain HIDDEN *domain, void *lock, struct way_to_lock way, uintptr_t caller) {
    require_stack();
    if (!is_reachable(domain, lock, way.is_mutex ? sizeof(pthread_mutex_t) : sizeof(pthread_rwlock_t)))
        return EINVAL;
    /* Few programs would notice an error, and they would go on without the lock. */
    if (!goes_with(domain, (uintptr_t)lock) && domain->call.lock_count == LOCK_LIMIT)
        roll_back_call(BAILEY_FAULT_CALL, "more locks than a rollback can release", (uintptr_t)lock, caller);
    for (long tries = 0, odd_looks = 0;; pause_before_try(++tries)) {
        enum look look = (uintptr_t)lock % WORD_BYTES ? IS_NO_LOCK
                         : way.is_mutex               ? look_at_mutex(lock)
                                                      : look_at_rwlock(lock);
        odd_looks = look == IS_ODD ? odd_looks + 1 : 0;
        if (look == IS_NO_LOCK || odd_looks == MOST_ODD_LOOKS || (way.is_mutex && is_robust_and_writable(domain, lock)))
            roll_back_call(BAILEY_FAULT_CALL, "lock of what is not a lock", (uintptr_t)lock, caller);
        int error = look == IS_ODD ? EBUSY : try_once(domain, lock, way);
        if (error != EBUSY || !way.waits)
            return error;
        if (would_wait_for_itself(lock, way.is_mutex))
            return EDEADLK;
        if (has_passed(way.until))
            return ETIMEDOUT;
        stop_if_interrupted(domain);
    }
}

/* A lock that the domain's caller holds is the caller's to release. */
static int unlock_for(struct domain HIDDEN *domain, void *lock, bool is_mutex) {
    require_stack();
    struct held_lock held = {lock, is_mutex, false, 0};
    if (!goes_with(domain, (uintptr_t)lock)
            ? !forget_lock(domain, lock, &held)
            : !is_reachable(domain, lock, is_mutex ? sizeof(pthread_mutex_t) : sizeof(pthread_rwlock_t)))
        return EPERM;
    if (is_mutex && goes_with(domain, (uintptr_t)lock))
        held.kind = ((pthread_mutex_t *)lock)->__data.__kind & ~KIND_IS_ROBUST;
    WITH_KEYS(opened, keys_for(domain));
    domain_thread.is_uninterruptible = true;
    int error = release_lock(held);
    domain_thread.is_uninterruptible = false;
    return error;
}

/* Keys confine libc too, so a domain's own locks need nothing from the runtime. */
static bool needs_runtime(const struct domain HIDDEN *domain, const void *lock) {
    return domain != NO_DOMAIN && !domain_thread.is_uninterruptible &&
           (domain->mechanism != MECHANISM_PKEY || (uintptr_t)lock - domain->arena >= ARENA_BYTES);
}

#define LOCKING_INTERPOSER(name, is_mutex, try, waits, until, arguments, ...)                                          \
    RARE_INTERPOSER(has_domains(), int, name, arguments, __VA_ARGS__) {                                                \
        struct domain HIDDEN *domain = current_domain();                                                               \
        return needs_runtime(domain, lock)                                                                             \
                   ? lock_for(domain, lock, (struct way_to_lock){is_mutex, (void *)NEXT(try), waits, until}, CALLER)   \
                   : NEXT(name) arguments;                                                                             \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LOCKING_INTERPOSERS(type, is_mutex, lock_it, try, timed)                                                       \
    LOCKING_INTERPOSER(try, is_mutex, try, false, NULL, (lock), type *lock)                                            \
    LOCKING_INTERPOSER(lock_it, is_mutex, try, true, NULL, (lock), type *lock)                                         \
    LOCKING_INTERPOSER(timed, is_mutex, try, true, until, (lock, until), type *lock, const struct timespec *until)
/* NOLINTEND(bugprone-macro-parentheses) */

#define UNLOCKING_INTERPOSER(name, is_mutex, parameter)                                                                \
    RARE_INTERPOSER(has_domains(), int, name, (lock), parameter) {                                                     \
        struct domain HIDDEN *domain = current_domain();                                                               \
        return needs_runtime(domain, lock) ? unlock_for(domain, lock, is_mutex) : NEXT(name)(lock);                    \
    }

LOCKING_INTERPOSERS(pthread_mutex_t, true, pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_timedlock)
LOCKING_INTERPOSERS(pthread_rwlock_t, false, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock,
                    pthread_rwlock_timedrdlock)
LOCKING_INTERPOSERS(pthread_rwlock_t, false, pthread_rwlock_wrlock, pthread_rwlock_trywrlock,
                    pthread_rwlock_timedwrlock)
UNLOCKING_INTERPOSER(pthread_mutex_unlock, true, pthread_mutex_t *lock)
UNLOCKING_INTERPOSER(pthread_rwlock_unlock, false, pthread_rwlock_t *lock)
