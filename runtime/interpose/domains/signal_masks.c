/* A domain needs its faults unblocked, and a stack to take them on. */
#include <signal.h>

#include "base/kernel.h"
#include "domain/belongings.h"
#include "interpose/libc.h"
#include "process/signals.h"

/* Returns the set to pass on, which may be `room`. */
static const sigset_t *judge_mask(int how, const sigset_t *set, sigset_t *room) {
    if (!set || !has_domains())
        return set;
    struct domain HIDDEN *domain = current_domain();
    if (domain == NO_DOMAIN) {
        if (how != SIG_UNBLOCK && (*(const uint64_t *)set & FAULT_SIGNALS))
            domain_thread.faults_are_unblocked = false;
        return set;
    }
    uint64_t before = 0;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &before, sizeof before);
    remember_signal_mask(domain, before);
    *room = *set;
    *(uint64_t *)room &= ~FAULT_SIGNALS;
    return room;
}

#define MASK_INTERPOSER(name)                                                                                          \
    INTERPOSER(int, name, int how, const sigset_t *set, sigset_t *old) {                                               \
        sigset_t room;                                                                                                 \
        return NEXT(name)(how, judge_mask(how, set, &room), old);                                                      \
    }

MASK_INTERPOSER(sigprocmask)
MASK_INTERPOSER(pthread_sigmask)

INTERPOSER(int, sigaltstack, const stack_t *stack, stack_t *old) {
    if (stack && is_in_domain())
        return (int)fail_with(EPERM);
    if (stack && has_domains())
        domain_thread.is_prepared = false;
    return NEXT(sigaltstack)(stack, old);
}
