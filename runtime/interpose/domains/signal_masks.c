/* A domain needs its faults unblocked, and a stack to take them on. */
#include <signal.h>

#include "base/kernel.h"
#include "domain/system_calls.h"
#include "interpose/libc.h"
#include "process/signals.h"

/* Returns 0 or an errno. */
static int set_mask_in_domain(int how, const sigset_t *set, sigset_t *old) {
    return error_of(domain_system_call(SYS_rt_sigprocmask, (const long[6]){how, (long)set, (long)old, WORD_BYTES}));
}

static void note_mask(int how, const sigset_t *set) {
    if (set && has_domains() && how != SIG_UNBLOCK && (*(const uint64_t *)set & FAULT_SIGNALS))
        domain_thread.faults_are_unblocked = false;
}

INTERPOSER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old) {
    if (is_in_domain())
        return (int)libc_result(-set_mask_in_domain(how, set, old));
    note_mask(how, set);
    return NEXT(sigprocmask)(how, set, old);
}

INTERPOSER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old) {
    if (is_in_domain())
        return set_mask_in_domain(how, set, old);
    note_mask(how, set);
    return NEXT(pthread_sigmask)(how, set, old);
}

INTERPOSER(int, sigaltstack, const stack_t *stack, stack_t *old) {
    if (stack && is_in_domain())
        return (int)fail_with(EPERM);
    if (stack && has_domains())
        domain_thread.is_prepared = false;
    return NEXT(sigaltstack)(stack, old);
}
