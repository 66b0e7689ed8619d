/* A domain may take its parent's locks, and a rollback releases them. */
#include <pthread.h>

#include "domain/belongings.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "interpose/libc.h"

/* The runtime writes the lock on the domain's behalf, so the domain must at least have the right to read it. */
static bool is_reachable(const struct domain HIDDEN *domain, const void *lock, size_t size) {
    require_stack();
    return has_access(domain, (uintptr_t)lock, size, BAILEY_GUARD_READ) &&
           region_touching((uintptr_t)lock, size) == NO_REGION && !touches_records((uintptr_t)lock, size, MAY_WRITE);
}

static uint32_t keys_for(const struct domain HIDDEN *domain, const void *lock) {
    int key = domain_key_at((uintptr_t)lock);
    return domain->mechanism == MECHANISM_PKEY ? key_bits(0) | key_bits(key) : 0;
}

static int before_locking(struct domain HIDDEN *domain, const void *lock, size_t size, uintptr_t caller) {
    if (!is_reachable(domain, lock, size))
        return EINVAL;
    /* Few programs would notice an error, and they would go on without the lock. */
    if (!goes_with(domain, (uintptr_t)lock) && domain->call.lock_count == LOCK_LIMIT)
        roll_back_call(BAILEY_FAULT_CALL, "more locks than a rollback can release", (uintptr_t)lock, caller);
    return 0;
}

static int after_locking(struct domain HIDDEN *domain, void *lock, bool is_mutex, int error) {
    if (!error || error == EOWNERDEAD)
        remember_lock(domain,
                      (struct held_lock){lock, is_mutex, is_mutex ? ((pthread_mutex_t *)lock)->__data.__kind : 0});
    return error;
}

#define LOCKING_INTERPOSER(name, is_mutex, arguments, ...)                                                             \
    RARE_INTERPOSER(has_domains(), int, name, arguments, __VA_ARGS__) {                                                \
        if (!is_in_domain())                                                                                           \
            return NEXT(name) arguments;                                                                               \
        struct domain HIDDEN *domain = current_domain();                                                               \
        int error = before_locking(domain, lock, sizeof *lock, CALLER);                                                \
        WITH_KEYS(opened, keys_for(domain, lock));                                                                     \
        return error ?: after_locking(domain, lock, is_mutex, NEXT(name) arguments);                                   \
    }

/* A lock that the domain's caller holds is the caller's to release. */
#define UNLOCKING_INTERPOSER(name, parameter)                                                                          \
    RARE_INTERPOSER(has_domains(), int, name, (lock), parameter) {                                                     \
        if (!is_in_domain())                                                                                           \
            return NEXT(name)(lock);                                                                                   \
        struct domain HIDDEN *domain = current_domain();                                                               \
        require_stack();                                                                                               \
        if (goes_with(domain, (uintptr_t)lock) ? !is_reachable(domain, lock, sizeof *lock)                             \
                                               : !forget_lock(domain, lock))                                           \
            return EPERM;                                                                                              \
        WITH_KEYS(opened, keys_for(domain, lock));                                                                     \
        return NEXT(name)(lock);                                                                                       \
    }

LOCKING_INTERPOSER(pthread_mutex_lock, true, (lock), pthread_mutex_t *lock)
LOCKING_INTERPOSER(pthread_mutex_trylock, true, (lock), pthread_mutex_t *lock)
LOCKING_INTERPOSER(pthread_mutex_timedlock, true, (lock, until), pthread_mutex_t *lock, const struct timespec *until)
UNLOCKING_INTERPOSER(pthread_mutex_unlock, pthread_mutex_t *lock)
LOCKING_INTERPOSER(pthread_rwlock_rdlock, false, (lock), pthread_rwlock_t *lock)
LOCKING_INTERPOSER(pthread_rwlock_wrlock, false, (lock), pthread_rwlock_t *lock)
LOCKING_INTERPOSER(pthread_rwlock_tryrdlock, false, (lock), pthread_rwlock_t *lock)
LOCKING_INTERPOSER(pthread_rwlock_trywrlock, false, (lock), pthread_rwlock_t *lock)
LOCKING_INTERPOSER(pthread_rwlock_timedrdlock, false, (lock, until), pthread_rwlock_t *lock,
                   const struct timespec *until)
LOCKING_INTERPOSER(pthread_rwlock_timedwrlock, false, (lock, until), pthread_rwlock_t *lock,
                   const struct timespec *until)
UNLOCKING_INTERPOSER(pthread_rwlock_unlock, pthread_rwlock_t *lock)
