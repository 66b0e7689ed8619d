/* Calls that set what a signal does. The kernel gets a stand-in, and the program goes on seeing its own handlers. */
#include <signal.h>

#include "interpose/libc.h"
#include "process/signals.h"

/* Another thread may start watching signals during any of these calls, as by making the first region. So a call that
 * gave the kernel the program's own handler ends with adopt_signal. */

INTERPOSER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old) {
    if (action && is_in_domain())
        return (int)fail_with(EPERM);
    bool watched = is_watched_signal(number);
    remembered_handler previous = handler_of(number);
    struct sigaction substitute;
    if (watched && action) {
        substitute = *action;
        previous = substitute_handler(number, &substitute.sa_handler, &substitute.sa_flags);
        action = &substitute;
    }
    if (NEXT(sigaction)(number, action, old) != 0)
        return -1;
    if (!is_watched_signal(number))
        return 0;
    if (old)
        reveal_handler(watched ? previous : handler_of(number), &old->sa_handler, &old->sa_flags);
    if (!watched)
        adopt_signal(number);
    return 0;
}

#ifndef BAILEY_STATIC
__attribute__((alias("sigaction"))) __typeof__(__bailey_sigaction) __bailey_sigaction;
#endif

static sighandler_t set_handler(int number, sighandler_t handler, __typeof__(signal) *next) {
    if (is_in_domain())
        return (sighandler_t)fail_with(EPERM);
    bool watched = is_watched_signal(number);
    /* Some stand-ins need flags that these functions cannot give. */
    bool substituted = watched && number != SIGSEGV && !has_domains();
    int flags = 0;
    remembered_handler previous = substituted ? substitute_handler(number, &handler, &flags) : handler_of(number);
    sighandler_t old = next(number, handler);
    reveal_handler(watched ? previous : handler_of(number), &old, &flags);
    if (!substituted)
        adopt_signal(number);
    return old;
}

#define SIGNAL_INTERPOSER(name)                                                                                        \
    INTERPOSER(sighandler_t, name, int number, sighandler_t handler) {                                                 \
        return set_handler(number, handler, NEXT(name));                                                               \
    }

SIGNAL_INTERPOSER(signal)
SIGNAL_INTERPOSER(bsd_signal)
SIGNAL_INTERPOSER(ssignal)
SIGNAL_INTERPOSER(sysv_signal)
SIGNAL_INTERPOSER(__sysv_signal)
SIGNAL_INTERPOSER(sigset)

INTERPOSER(int, sigignore, int number) {
    if (is_in_domain())
        return (int)fail_with(EPERM);
    int result = NEXT(sigignore)(number);
    adopt_signal(number);
    return result;
}
