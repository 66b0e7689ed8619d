/* Into a domain, and back out: switch.S. */
#pragma once

#include <unwind.h>

#include "domain/state.h"

#pragma GCC visibility push(hidden)

struct outcome {
    long result;
    bool has_failed;
};

/* Each `pkru` is a value with SWITCH_KEYS, or 0 to leave the register alone. */
struct way_out {
    uintptr_t stack_pointer;
    uint64_t pkru;
};

/* Keeps the caller's registers on the caller's own stack, and that stack's pointer in `resume`. */
struct outcome bailey_domain_enter(long (*function)(void *), void *argument, uintptr_t stack, uintptr_t HIDDEN *resume,
                                   uint64_t pkru);
/* Makes bailey_domain_enter return, having failed. */
_Noreturn void bailey_domain_abandon(struct way_out way_out);

/* Not a function: see resume_diverted_call. */
void bailey_domain_divert(void);
void bailey_clear_registers(bool has_avx, bool has_avx512);

/* switch.S calls these. bailey_domain_way_out finds the caller's stack again once the domain's function has returned,
 * since no register can be trusted then. */
struct way_out bailey_domain_way_out(void);
_Unwind_Reason_Code bailey_domain_personality(void);

#pragma GCC visibility pop
