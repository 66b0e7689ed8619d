/* sigaction and signal for untrusted code. A signal's frame holds the registers, and so secrets, so an untrusted
 * handler is never installed itself: run_untrusted is, and calls it with copies that reveal nothing. */
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "abi/private_services.h"
#include "private/libc/serve.h"

typedef void untrusted_handler(long number, siginfo_t *info, void *context);

static struct sigaction untrusted_actions[NSIG];
/* What trusted code had set. Untrusted code is told the handler's address, and may put the action back with it. */
static struct sigaction trusted_actions[NSIG];

static bool is_function(sighandler_t handler) {
    return handler != SIG_DFL && handler != SIG_IGN;
}

static bool is_fault(int number, const siginfo_t *info) {
    return info->si_code > 0 &&
           (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGTRAP);
}

/* The handler's arguments go on the public data stack. Its context is empty. */
static void run_untrusted(int number, siginfo_t *info, void *frame) {
    (void)frame;
    struct arguments {
        siginfo_t info;
        ucontext_t context;
    };
    struct sigaction action = READ_ONCE(untrusted_actions[number]);
    untrusted_handler *handler = (untrusted_handler *)(void (*)(void))action.sa_handler;
    int saved_errno = errno;
    struct thread *thread = current_thread();
    struct visit interrupted = thread->visit;
    char *top = __bailey_private_thread.public_stack;
    struct arguments *arguments = NULL;
    if (action.sa_flags & SA_SIGINFO) {
        arguments = (struct arguments *)align_down((uint32_t)((uintptr_t)top - sizeof *arguments), 16);
        __bailey_private_thread.public_stack = (char *)arguments;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        memset(arguments, 0, sizeof *arguments);
        /* Trusted code may have set this handler again with signal(). The kernel then leaves stale stack in `info`. */
        struct sigaction now;
        bool is_filled = __bailey_sigaction(number, NULL, &now) == 0 && (now.sa_flags & SA_SIGINFO);
        if (is_filled)
            arguments->info = *info;
        arguments->info.si_signo = number;
        if (is_filled && is_fault(number, info))
            arguments->info.si_addr = private_holds(IS_PUBLIC, info->si_addr, 1) ? info->si_addr : NULL;
    }
    handler(number, arguments ? &arguments->info : NULL, arguments ? &arguments->context : NULL);
    __bailey_private_thread.public_stack = top;
    thread->visit = interrupted;
    errno = saved_errno;
}

static int exchange_action(int number, const struct sigaction *wanted, struct sigaction *old) {
    if (number <= 0 || number >= NSIG)
        return failure(EINVAL);
    if (__bailey_sigaction(number, NULL, old) != 0)
        return -1;
    if (old->sa_sigaction == run_untrusted)
        *old = untrusted_actions[number];
    else if (is_function(old->sa_handler))
        trusted_actions[number] = *old;
    if (!wanted)
        return 0;
    if (!is_function(wanted->sa_handler))
        return __bailey_sigaction(number, wanted, NULL);
    if (wanted->sa_handler == trusted_actions[number].sa_handler)
        return __bailey_sigaction(number, &trusted_actions[number], NULL);
    check_callback(this_thread->visit, wanted->sa_handler, NEEDS_MORE_THAN(3));
    struct sigaction adapted = untrusted_actions[number] = *wanted;
    adapted.sa_sigaction = run_untrusted;
    adapted.sa_flags |= SA_SIGINFO;
    return __bailey_sigaction(number, &adapted, NULL);
}

int serve_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction wanted = action ? READ_ONCE(*action) : (struct sigaction){0};
    struct sigaction previous;
    if (exchange_action(number, action ? &wanted : NULL, &previous) != 0)
        return -1;
    /* libc fills all but the first word of the mask from the machine stack. */
    if (old) {
        memset(old, 0, sizeof *old);
        old->sa_handler = previous.sa_handler;
        old->sa_flags = previous.sa_flags;
        memcpy(&old->sa_mask, &previous.sa_mask, sizeof(uint64_t));
    }
    return 0;
}

static sighandler_t exchange_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags};
    struct sigaction previous;
    if (handler == SIG_ERR)
        number = 0;
    return exchange_action(number, &wanted, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

sighandler_t serve_signal(int number, sighandler_t handler) {
    return exchange_handler(number, handler, SA_RESTART);
}

sighandler_t serve___sysv_signal(int number, sighandler_t handler) {
    return exchange_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}
