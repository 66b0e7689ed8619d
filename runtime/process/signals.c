#include "process/signals.h"

#include "base/kernel.h"

/* The two lowest real-time signals are libc's own. */
#define CANCELLATION SIGNAL_BIT(CANCELLATION_SIGNAL)
#define UNWATCHABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | CANCELLATION | SIGNAL_BIT(__SIGRTMIN + 1))

/* In a remembered handler: how the kernel's action differs from the program's. */
#define ADDED_ONSTACK ((uintptr_t)1 << 61)
#define ADDED_SIGINFO ((uintptr_t)1 << 62)
#define HAD_RESETHAND ((uintptr_t)1 << 63)

typedef void full_handler(int number, siginfo_t *info, void *frame);

/* The kernel starts a handler with the registers that it interrupted, which may be a sealed domain's, and C would push
 * them. Its frame has them all, so they are zeroed, unless another handler has called ours as a function. */
#define STAND_IN(name)                                                                                                 \
    static __attribute__((used)) full_handler run_##name;                                                              \
    static __attribute__((naked)) void name(int number, siginfo_t *info, void *frame) {                                \
        __asm__("leaq 8(%rsp), %rax; cmpq %rax, %rdx; jne run_" #name "\n"                                             \
                ".irp each, ebx, ecx, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d\n"                             \
                "xorl %\\each, %\\each\n"                                                                              \
                ".endr\n"                                                                                              \
                "jmp run_" #name);                                                                                     \
    }                                                                                                                  \
    static void run_##name(int number, siginfo_t *info, void *frame)

static long exchange_action(int number, const struct kernel_action *action, struct kernel_action *old) {
    return KERNEL_CALL(SYS_rt_sigaction, number, action, old, sizeof action->mask);
}

/* Shows a fault to each part of Bailey that it may concern. True if the access should only be tried again. */
static bool settle_fault(int number, const siginfo_t *info, ucontext_t *frame, bool is_handled) {
    /* There is no frame if another handler has called ours as a function. */
    if (!frame || !info || !is_always_caught(number))
        return false;
    domain_leave_handler(frame);
    if (domain_settle_signal(number, info, frame) || (number == SIGSEGV && isolation_settle_fault(info, frame)))
        return true;
    if (number == SIGSEGV && signal_state()->judge)
        signal_state()->judge(info, frame, is_handled);
    return false;
}

static bool was_sent(const siginfo_t *info) {
    return info->si_code <= 0;
}

/* SIG_DFL and SIG_IGN have stand-ins of their own. So setting either writes no memory, which a child of
 * vfork would share with its parent. */
STAND_IN(stand_in_for_default) {
    hidden_enter();
    if (settle_fault(number, info, frame, false))
        return;
    /* A fault happens again on return, and then kills with its own details. */
    exchange_action(number, &(struct kernel_action){.handler = SIG_DFL}, NULL);
    if (was_sent(info) || info->si_code == SI_KERNEL || number == SIGTRAP || number == SIGSYS)
        KERNEL_CALL(SYS_tgkill, KERNEL_CALL(SYS_getpid), KERNEL_CALL(SYS_gettid), number);
}

STAND_IN(stand_in_for_ignoring) {
    hidden_enter();
    if (!was_sent(info))
        run_stand_in_for_default(number, info, frame);
    else if (number == INTERRUPTION_SIGNAL && info->si_code != SI_TKILL && info->si_code != SI_USER)
        settle_fault(number, info, frame, true);
    domain_leave_handler(frame);
}

static sighandler_t as_handler(full_handler *function) {
    return (sighandler_t)(void (*)(void))function;
}

static void reset_fault_handler(int number) {
    struct kernel_action action = {0};
    exchange_action(number, NULL, &action);
    action.handler = as_handler(stand_in_for_default);
    exchange_action(number, &action, NULL);
}

/* The kernel passes all three arguments to every handler, though it fills `info` only under SA_SIGINFO. */
STAND_IN(stand_in_for_handler) {
    remembered_handler remembered = handler_of(number);
    uintptr_t handler = remembered % USER_ADDRESS_LIMIT;
    if (settle_fault(number, info, frame, true))
        return;
    if (remembered & HAD_RESETHAND)
        reset_fault_handler(number);
    struct suspension suspended = domain_suspend(frame);
    struct keys_on_entry keys = isolation_suspend(frame);
    struct sealed_frames hidden = domain_hide_frames(frame);
    ((full_handler *)handler)(number, info, frame);
    domain_restore_frames(frame, hidden);
    isolation_resume(frame, keys, handler);
    domain_resume(suspended);
    domain_leave_handler(frame);
}

static bool is_stand_in(sighandler_t handler) {
    return handler == as_handler(stand_in_for_handler) || handler == as_handler(stand_in_for_default) ||
           handler == as_handler(stand_in_for_ignoring);
}

static bool is_function(sighandler_t handler) {
    return (uintptr_t)handler > (uintptr_t)SIG_HOLD && (uintptr_t)handler < USER_ADDRESS_LIMIT;
}

remembered_handler substitute_handler(int number, sighandler_t *handler, int *flags) {
    remembered_handler remembered = (uintptr_t)*handler;
    if (has_domains() && !(*flags & SA_ONSTACK) && (is_function(*handler) || is_always_caught(number))) {
        remembered |= ADDED_ONSTACK;
        *flags |= SA_ONSTACK;
    }
    if (is_always_caught(number)) {
        remembered |= (*flags & SA_SIGINFO ? 0 : ADDED_SIGINFO) | (*flags & SA_RESETHAND ? HAD_RESETHAND : 0);
        *flags = (int)((*flags | SA_SIGINFO) & ~SA_RESETHAND);
        if (*handler == SIG_DFL || *handler == SIG_IGN)
            *handler = as_handler(*handler == SIG_DFL ? stand_in_for_default : stand_in_for_ignoring);
    }
    if (!is_function(*handler) || is_stand_in(*handler))
        return handler_of(number);
    *handler = as_handler(stand_in_for_handler);
    HIDDEN_WRITING;
    return __atomic_exchange_n(&signal_state()->handlers[number], remembered, __ATOMIC_ACQ_REL);
}

void reveal_handler(remembered_handler remembered, sighandler_t *handler, int *flags) {
    if (!is_stand_in(*handler))
        return;
    if (*handler != as_handler(stand_in_for_handler))
        remembered = (uintptr_t)(*handler == as_handler(stand_in_for_default) ? SIG_DFL : SIG_IGN) | ADDED_SIGINFO |
                     ADDED_ONSTACK;
    *handler = (sighandler_t)(remembered % USER_ADDRESS_LIMIT);
    *flags &= ~((remembered & ADDED_SIGINFO ? SA_SIGINFO : 0) | (remembered & ADDED_ONSTACK ? SA_ONSTACK : 0));
    *flags |= (int)(remembered & HAD_RESETHAND ? SA_RESETHAND : 0);
}

static bool same_action(const struct kernel_action *a, const struct kernel_action *b) {
    return a->handler == b->handler && a->flags == b->flags && a->mask == b->mask;
}

static bool has_what_it_needs(int number, const struct kernel_action *action) {
    int needed = (has_domains() ? SA_ONSTACK : 0) | (is_always_caught(number) ? SA_SIGINFO : 0);
    if (is_stand_in(action->handler))
        return (action->flags & needed) == needed;
    return !is_always_caught(number) && !is_function(action->handler);
}

void adopt_signal(int number) {
    struct kernel_action expected = {0};
    if (!is_watched_signal(number) || exchange_action(number, NULL, &expected) != 0 ||
        has_what_it_needs(number, &expected))
        return;
    /* If another thread set an action in between, that one is the one to keep. */
    for (struct kernel_action wanted = expected, found = {0};; expected = wanted, wanted = found) {
        reveal_handler(handler_of(number), &wanted.handler, &wanted.flags);
        substitute_handler(number, &wanted.handler, &wanted.flags);
        if (!(wanted.flags & SA_RESTORER)) {
            wanted.flags |= SA_RESTORER;
            wanted.restorer = return_from_signal;
        }
        if (exchange_action(number, &wanted, &found) != 0 || same_action(&found, &expected))
            return;
    }
}

static void watch(uint64_t signals) {
    HIDDEN_WRITING;
    /* Not a fetch-or: for one bit, Clang 19 makes that a `lock bts` and drops its GS prefix. */
    uint64_t before = 0;
    while (!__atomic_compare_exchange_n(&signal_state()->watched, &before, before | signals, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST)) {
    }
    signals &= ~before;
    for (int number = 1; number < NSIG; number++)
        if (signals & SIGNAL_BIT(number))
            adopt_signal(number);
}

void watch_faults(void) {
    watch(SIGNAL_BIT(SIGSEGV));
}

void __bailey_judge_faults(fault_judge *judge) {
    hidden_enter();
    HIDDEN_WRITING;
    signal_state()->judge = judge;
    watch_faults();
}

/* It only opens the records: a cancelled thread keeps its rights and its domain, which its clean-ups need. */
static void stand_in_for_cancellation(int number, siginfo_t *info, void *frame) {
    hidden_enter();
    __attribute__((musttail)) return ((full_handler *)signal_state()->handlers[CANCELLATION_SIGNAL])(number, info,
                                                                                                     frame);
}

void watch_cancellation(void) {
    struct kernel_action action = {0};
    if (exchange_action(CANCELLATION_SIGNAL, NULL, &action) != 0 || !is_function(action.handler) ||
        action.handler == as_handler(stand_in_for_cancellation))
        return;
    HIDDEN_WRITING;
    signal_state()->handlers[CANCELLATION_SIGNAL] = (uintptr_t)action.handler;
    action.handler = as_handler(stand_in_for_cancellation);
    exchange_action(CANCELLATION_SIGNAL, &action, NULL);
}

void watch_all_signals(void) {
    watch(~UNWATCHABLE);
}

void watch_signals_for_domains(void) {
    watch_all_signals();
    for (int number = 1; number < NSIG; number++)
        adopt_signal(number);
}
