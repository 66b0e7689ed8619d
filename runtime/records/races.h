/* A store and its record are two writes, so a reader that takes no lock can land between them. */
#pragma once

#include <sys/single_threaded.h>
#include <time.h>

#include "base/kernel.h"
#include "process/hidden.h"
#include "process/repeats.h"

/* The writer may have been preempted: yields for a while, then sleeps a millisecond at a time. False once there is no
 * writer left to wait for. */
static inline bool wait_for_racing_writer(int retries) {
    const int yields = 200;
    const int sleeps = 200;
    static const struct timespec millisecond = {.tv_nsec = 1000000};
    if (__libc_single_threaded || retries >= yields + (hidden_state()->log_only ? 0 : sleeps))
        return false;
    if (retries < yields)
        KERNEL_CALL(SYS_sched_yield);
    else
        KERNEL_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &millisecond);
    return true;
}

static inline bool would_be_a_repeat(const char *site) {
    return hidden_state()->log_only && was_reported(site);
}

/* For a check. Where a violation has been logged, all that a wait could do is keep one repeat out of the count. */
static inline bool wait_before_report(const char *site, int retries) {
    return !would_be_a_repeat(site) && wait_for_racing_writer(retries);
}
