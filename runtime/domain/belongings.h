/* What a call has taken that is not memory: locks, descriptors, and a different signal mask or locale. */
#pragma once

#include "domain/state.h"

static inline bool has_belongings(const struct domain HIDDEN *domain) {
    return domain->call.lock_count || domain->descriptors.count != domain->descriptors.kept ||
           domain->call.has_changed_mask || domain->call.locale;
}

/* Keeps the mask for a rollback, unless the call has an earlier one. */
void remember_signal_mask(struct domain HIDDEN *domain, uint64_t mask);

/* Does nothing if the lock lies in memory that a rollback discards, or if there is no room. */
void remember_lock(struct domain HIDDEN *domain, struct held_lock held);
/* False if the call does not hold the lock. */
bool forget_lock(struct domain HIDDEN *domain, const void *lock, struct held_lock *held);
/* The lock's key must be open. Returns 0 or an errno. */
int release_lock(struct held_lock held);
/* The address of one that the call holds, and that may be no lock at all; or 0. */
uintptr_t doubtful_lock(const struct domain HIDDEN *domain);

/* After a fault the belongings are given up, and after a return they pass to the parent. Both need ON_BEHALF_OF. */
void give_up_belongings(struct domain HIDDEN *domain);
void pass_on_belongings(struct domain HIDDEN *domain);
