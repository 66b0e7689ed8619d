/* Under guard, code in a domain may call only what checks its own stores, or what the program has allowed. */
#pragma once

#include "records/slots/entries.h"

bool judge_callee(uintptr_t callee);

static inline bool may_be_called(uintptr_t callee) {
    return (LIKELY(*callee_cache_entry(callee) == callee) && callee) || judge_callee(callee);
}

/* Runs inside the domain in place of a function that may not be called there, and rolls it back. */
long refuse_callee(void *callee);
