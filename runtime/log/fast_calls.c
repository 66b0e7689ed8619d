#include "log/fast_calls.h"

#include <pthread.h>
#include <sys/single_threaded.h>

#include "domain/hooks.h"
#include "log/log.h"

SEALED uintptr_t unheld_stub;

typedef long stub(long a, long b, long c, long d, long e, long f, long number, uint64_t signals);

long make_fast_call(const struct fast_call *call, uintptr_t next) {
    hidden_enter();
    /* A library that stands between us and libc must still see the call. */
    if (!is_in_libc(next) || is_in_domain())
        return NOT_MADE;
    uint64_t signals = LOG_WORD(LOG_SIGNALS);
    if (!log_wait_until_judged())
        return NOT_MADE;
    bool can_be_cancelled = call->cancellation == CANCELLATION_POINT && !__libc_single_threaded;
    int previous_type = 0;
    if (can_be_cancelled)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous_type); /* NOLINT(cert-pos47-c): as libc does */
    const long *word = call->arguments;
    long result = ((stub *)unheld_stub)(word[0], word[1], word[2], word[3], word[4], word[5], call->number, signals);
    if (can_be_cancelled)
        pthread_setcanceltype(previous_type, NULL);
    return libc_result(result);
}
