/* A blocking transfer on the fast path that ends short, with no signal for the gate to see. */
#pragma once

#include "interpose/fast_calls.h"

/* Given a call's positive result, returns the one that it would have had alone. */
long finish_transfer(const struct fast_call *call, long count, long start);
