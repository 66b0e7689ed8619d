#include "domain/belongings.h"

#include <pthread.h>

#include "base/fatal.h"
#include "base/kernel.h"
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

bool forget_lock(struct domain HIDDEN *domain, const void *lock) {
    struct call HIDDEN *call = &domain->call;
    for (size_t index = call->lock_count; index-- > 0;) {
        if (call->locks[index].lock != lock)
            continue;
        HIDDEN_WRITING;
        struct held_lock last = lock_at(call, --call->lock_count);
        hidden_store(&call->locks[index], &last, sizeof last);
        return true;
    }
    return false;
}

bool remember_descriptor(struct domain HIDDEN *domain, int descriptor) {
    struct call HIDDEN *call = &domain->call;
    /* Its number may have been freed by a close that we did not see. */
    forget_descriptor(domain, descriptor);
    if (call->descriptor_count == DESCRIPTOR_LIMIT)
        return false;
    HIDDEN_WRITING;
    call->descriptors[call->descriptor_count++] = descriptor;
    return true;
}

/* A child may close what its parent's call opened. */
void forget_descriptor(struct domain HIDDEN *domain, int descriptor) {
    for (; domain != NO_DOMAIN; domain = domain->parent) {
        struct call HIDDEN *call = &domain->call;
        for (size_t index = 0; index < call->descriptor_count; index++) {
            if (call->descriptors[index] == descriptor) {
                HIDDEN_WRITING;
                call->descriptors[index] = call->descriptors[--call->descriptor_count];
                return;
            }
        }
    }
}

static void unlock(struct held_lock held) {
    if (!held.is_mutex) {
        pthread_rwlock_unlock(held.lock);
        return;
    }
    /* A domain may have overwritten a lent mutex, and libc follows pointers in some kinds. So the kind is put back. */
    pthread_mutex_t *mutex = held.lock;
    mutex->__data.__kind = held.kind;
    pthread_mutex_unlock(mutex);
}

void give_up_belongings(struct domain HIDDEN *domain) {
    struct call HIDDEN *call = &domain->call;
    WITH_KEYS(granted, domain->mechanism == MECHANISM_PKEY && call->lock_count ? domain->open_keys : 0);
    while (call->lock_count)
        unlock(lock_at(call, --call->lock_count));
    while (call->descriptor_count)
        KERNEL_CALL(SYS_close, call->descriptors[--call->descriptor_count]);
    if (call->has_changed_mask)
        restore_signals(call->signal_mask);
    call->has_changed_mask = false;
}

/* The parent's own rollback must now undo what its child's call has left behind. */
void pass_on_belongings(struct domain HIDDEN *domain) {
    struct call HIDDEN *call = &domain->call;
    struct domain HIDDEN *parent = domain->parent;
    size_t descriptors = call->descriptor_count;
    call->descriptor_count = 0;
    for (size_t index = 0; parent != NO_DOMAIN && index < descriptors; index++)
        remember_descriptor(parent, call->descriptors[index]);
    for (size_t index = 0; parent != NO_DOMAIN && index < call->lock_count; index++)
        remember_lock(parent, lock_at(call, index));
    if (parent != NO_DOMAIN && call->has_changed_mask)
        remember_signal_mask(parent, call->signal_mask);
    call->lock_count = call->has_changed_mask = 0;
}
