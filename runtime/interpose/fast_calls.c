#include "interpose/fast_calls.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include "log/log.h"
#include "process/domains.h"

struct outcome {
    long result;
    uintptr_t copy;
};

typedef struct outcome stub(long a, long b, long c, long d, long e, long f, long number, uint64_t signals);

long make_fast_call(const struct fast_call *call, uintptr_t next) {
    hidden_enter();
    /* A library that stands between us and libc must still see the call. */
    if (!is_in_libc(next) || is_in_domain())
        return NOT_MADE;
    uint64_t signals = LOG_WORD(LOG_SIGNALS);
    bool has_effect = call->number != SYS_epoll_wait;
    if (has_effect && !log_wait_until_judged())
        return NOT_MADE;
    bool can_be_cancelled = call->cancellation == CANCELLATION_POINT && !__libc_single_threaded;
    int previous_type = 0;
    if (can_be_cancelled)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous_type); /* NOLINT(cert-pos47-c): as libc does */
    const long *word = call->arguments;
    struct outcome outcome =
        ((stub *)unheld_stub)(word[0], word[1], word[2], word[3], word[4], word[5], call->number, signals);
    if (can_be_cancelled)
        pthread_setcanceltype(previous_type, NULL);
    /* An EINTR that only tracing caused: the signal woke this thread, but went to another. libc retries the call. */
    if (outcome.result == -EINTR && outcome.copy == unheld_stub && call->number != SYS_close)
        return NOT_MADE;
    return libc_result(outcome.result);
}
