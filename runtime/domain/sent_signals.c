/* A signal that would end or stop the process ends only the call that sends it. */
#include "domain/sent_signals.h"

#include "domain/rollback.h"
#include "process/signals.h"

#define HARMLESS_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
/* A domain that takes one of these is rolled back, whatever handler the program has. */
#define CRASHES (FAULT_SIGNALS & ~SIGNAL_BIT(SIGTRAP) & ~SIGNAL_BIT(SIGSYS))

/* Whether it is blocked is no guide, since another thread may take it, or this one later. */
static bool would_end_process(int signal) {
    struct kernel_action action = {0};
    if (KERNEL_CALL(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask) != 0)
        return false;
    reveal_handler(handler_of(signal), &action.handler, &action.flags);
    return action.handler == SIG_DFL ? !(HARMLESS_BY_DEFAULT & SIGNAL_BIT(signal))
                                     : action.handler != SIG_IGN && (CRASHES & SIGNAL_BIT(signal));
}

/* Any thread's id stands for its process. To kill, -1 means all other processes. */
static bool reaches_own_process(long number, pid_t target) {
    if (target > 0)
        return KERNEL_CALL(SYS_tgkill, KERNEL_CALL(SYS_getpid), target, 0) == 0;
    return number == SYS_kill && (target == 0 || (target != -1 && target == -KERNEL_CALL(SYS_getpgrp)));
}

long send_signal(long number, const long *word, unsigned place) {
    int signal = (int)word[place];
    bool is_fatal = would_end_process(signal);
    /* Older kernels do not say cheaply whose descriptor it is. Callers expect this error, and turn to kill. */
    if (is_fatal && number == SYS_pidfd_send_signal)
        return -ENOSYS;
    if (!is_fatal || !reaches_own_process(number, (pid_t)word[place - 1]))
        return KERNEL_CALL(number, word[0], word[1], word[2], word[3]);
    if (CRASHES & SIGNAL_BIT(signal))
        return KERNEL_CALL(SYS_tgkill, KERNEL_CALL(SYS_getpid), KERNEL_CALL(SYS_gettid), signal);
    roll_back((struct fault){.cause = BAILEY_FAULT_ESCAPE,
                             .signal = signal,
                             .breach = {.kind = "domain",
                                        .problem = "signal that would end or stop the process",
                                        .instruction = current_domain()->call.function}});
}
