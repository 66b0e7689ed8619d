#include "domain/belongings.h"

#include <pthread.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "domain/descriptors.h"
#include "domain/rights.h"

void remember_signal_mask(struct domain HIDDEN *domain, uint64_t mask) {
    HIDDEN_WRITING;
    if (!domain->call.has_changed_mask)
        domain->call.signal_mask = mask;
    domain->call.has_changed_mask = true;
}

static struct held_lock lock_at(const struct call HIDDEN *call, size_t index) {
    struct held_lock held;
    hidden_load(&held, &call->locks[index], sizeof held);
    return held;
}

void remember_lock(struct domain HIDDEN *domain, struct held_lock held) {
    struct call HIDDEN *call = &domain->call;
    if (call->lock_count == LOCK_LIMIT || goes_with(domain, (uintptr_t)held.lock))
        return;
    HIDDEN_WRITING;
    hidden_store(&call->locks[call->lock_count++], &held, sizeof held);
}

bool forget_lock(struct domain HIDDEN *domain, const void *lock, struct held_lock *held) {
    struct call HIDDEN *call = &domain->call;
    for (size_t index = call->lock_count; index-- > 0;) {
        if (call->locks[index].lock != lock)
            continue;
        HIDDEN_WRITING;
        *held = lock_at(call, index);
        struct held_lock last = lock_at(call, --call->lock_count);
        hidden_store(&call->locks[index], &last, sizeof last);
        return true;
    }
    return false;
}

int release_lock(struct held_lock held) {
    if (held.is_mutex) {
        /* A domain may have overwritten a lent mutex, and libc follows pointers in some kinds. So the kind is put back.
         */
        pthread_mutex_t *mutex = held.lock;
        mutex->__data.__kind = held.kind;
        return pthread_mutex_unlock(mutex);
    }
    int error = pthread_rwlock_unlock(held.lock);
    /* A writer leaves a mark that only a reader removes. */
    if (held.was_blank && pthread_rwlock_tryrdlock(held.lock) == 0)
        pthread_rwlock_unlock(held.lock);
    return error;
}

uintptr_t doubtful_lock(const struct domain HIDDEN *domain) {
    for (const struct held_lock HIDDEN *held = domain->call.locks; held < domain->call.locks + domain->call.lock_count;
         held++)
        if (held->was_blank && !has_access(domain, (uintptr_t)held->lock, 1, BAILEY_GUARD_WRITE))
            return (uintptr_t)held->lock;
    return 0;
}

locale_t __uselocale(locale_t locale);

static void restore_locale(struct call HIDDEN *call) {
    if (call->locale)
        __uselocale(call->locale);
    call->locale = NULL;
}

void give_up_belongings(struct domain HIDDEN *domain) {
    struct call HIDDEN *call = &domain->call;
    WITH_KEYS(granted, call->lock_count ? summary()->domain_keys : 0);
    while (call->lock_count)
        release_lock(lock_at(call, --call->lock_count));
    close_new_descriptors(domain);
    restore_locale(call);
    if (call->has_changed_mask)
        restore_signals(call->signal_mask);
    call->has_changed_mask = false;
}

/* The parent's own rollback must now undo what its child's call has left behind. */
void pass_on_belongings(struct domain HIDDEN *domain) {
    struct call HIDDEN *call = &domain->call;
    struct domain HIDDEN *parent = domain->parent;
    keep_new_descriptors(domain);
    /* It may lie in the domain's heap. */
    restore_locale(call);
    for (size_t index = 0; parent != NO_DOMAIN && index < call->lock_count; index++)
        remember_lock(parent, lock_at(call, index));
    if (parent != NO_DOMAIN && call->has_changed_mask)
        remember_signal_mask(parent, call->signal_mask);
    call->lock_count = call->has_changed_mask = 0;
}
