#include "interpose/fast_calls.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include "base/clock.h"
#include "base/limits.h"
#include "interpose/short_counts.h"
#include "log/log.h"
#include "process/domains.h"

struct outcome {
    long result;
    uintptr_t copy;
};

typedef struct outcome stub(long a, long b, long c, long d, long e, long f, long number, uint64_t signals, long start);

/* Before 2.41, glibc sends its signal only to a thread that takes cancellation at any instruction, and so can lose the
 * result of a call that has just ended. */
RO_AFTER_START static bool libc_cancels_exactly;

void find_way_of_cancelling(void) {
    const char *minor = NULL;
    libc_cancels_exactly =
        parse_number(gnu_get_libc_version(), 10, &minor) > 2 || parse_number(minor + 1, 10, NULL) >= 41;
}

static struct outcome call_stub(const struct fast_call *call, uint64_t signals, long start) {
    const long *word = call->arguments;
    return ((stub *)unheld_stub)(word[0], word[1], word[2], word[3], word[4], word[5], call->number, signals, start);
}

/* Does as this version of libc does. */
static struct outcome call_stub_cancellably(const struct fast_call *call, uint64_t signals, long start) {
    if (libc_cancels_exactly) {
        pthread_testcancel();
        struct outcome outcome = call_stub(call, signals, start);
        if (outcome.result == -EINTR)
            pthread_testcancel();
        return outcome;
    }
    int previous_type = 0;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous_type); /* NOLINT(cert-pos47-c): as libc does */
    struct outcome outcome = call_stub(call, signals, start);
    pthread_setcanceltype(previous_type, NULL);
    return outcome;
}

long make_fast_call(const struct fast_call *call, uintptr_t next) {
    hidden_enter();
    /* A library that stands between us and libc must still see the call. */
    if (!is_in_libc(next))
        return NOT_MADE;
    if (is_in_domain())
        return libc_result(domain_system_call(call->number, call->arguments));
    if (!unheld_stub)
        return NOT_MADE;
    uint64_t signals = LOG_WORD(LOG_SIGNALS);
    bool has_effect = call->number != SYS_epoll_wait;
    if (has_effect && !log_wait_until_judged())
        return NOT_MADE;
    long start = (long)nanoseconds_by(CLOCK_MONOTONIC_COARSE);
    if (__libc_single_threaded)
        return libc_result(call_stub(call, signals, start).result);
    struct outcome outcome = call->cancellation == CANCELLATION_POINT ? call_stub_cancellably(call, signals, start)
                                                                      : call_stub(call, signals, start);
    /* Tracing lets an ignored signal wake this thread. If another thread then takes it, the gate sees nothing. */
    if (outcome.copy == unheld_stub && outcome.result == -EINTR && call->number != SYS_close)
        return NOT_MADE;
    if (outcome.copy == unheld_stub && outcome.result > 0)
        return finish_transfer(call, outcome.result, start);
    return libc_result(outcome.result);
}
