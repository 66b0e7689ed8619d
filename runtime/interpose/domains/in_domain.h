#pragma once

#include "domain/state.h"
#include "interpose/libc.h"

/* An interposer that gives `body` inside a domain, and otherwise passes the call on. */
#define IN_DOMAIN(result, name, body, arguments, ...)                                                                  \
    RARE_INTERPOSER(has_domains(), result, name, arguments, __VA_ARGS__) {                                             \
        return is_in_domain() ? (body) : NEXT(name) arguments;                                                         \
    }
