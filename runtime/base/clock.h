#pragma once

#include <time.h>

#include "base/base.h"

#define SECOND_NS 1000000000

static inline uint64_t nanoseconds_by(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (now.tv_sec * SECOND_NS) + now.tv_nsec;
}

static inline struct timespec as_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND_NS), (long)(nanoseconds % SECOND_NS)};
}
