/* Under `bailey run` an ignored signal ends epoll_wait, and the gate restarts it with the time that is left. To know
 * when the wait began it must hold the call, unless the stub tells it in a spare argument. */
#include "base/clock.h"
#include "interpose/fast_calls.h"

#define MILLISECOND 1000000L

/* If the call is not made, `timeout` becomes what is left of it. */
static long wait_unheld(uintptr_t next, int set, void *events, int room, int *timeout) {
    if (LIKELY(!unheld_stub))
        return NOT_MADE;
    long start = *timeout > 0 ? (long)nanoseconds_by(CLOCK_MONOTONIC) : 0;
    struct fast_call call = {SYS_epoll_wait, CANCELLATION_POINT, AS_WORDS(set, events, room, *timeout, 0, start, 0)};
    long result = make_fast_call(&call, next);
    if (result == NOT_MADE && start) {
        long spent = ((long)nanoseconds_by(CLOCK_MONOTONIC) - start) / MILLISECOND;
        *timeout = spent < *timeout ? *timeout - (int)spent : 0;
    }
    return result;
}

RARE_INTERPOSER(unheld_stub, int, epoll_wait, (set, events, room, timeout), int set, void *events, int room,
                int timeout) {
    long result = wait_unheld((uintptr_t)NEXT(epoll_wait), set, events, room, &timeout);
    return result == NOT_MADE ? NEXT(epoll_wait)(set, events, room, timeout) : (int)result;
}

RARE_INTERPOSER(unheld_stub, int, epoll_pwait, (set, events, room, timeout, mask), int set, void *events, int room,
                int timeout, const void *mask) {
    long result = mask ? NOT_MADE : wait_unheld((uintptr_t)NEXT(epoll_pwait), set, events, room, &timeout);
    return result == NOT_MADE ? NEXT(epoll_pwait)(set, events, room, timeout, mask) : (int)result;
}
