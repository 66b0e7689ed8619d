/* Every system call that a domain makes: see system_calls.c. */
#pragma once

#include <ucontext.h>

#include "domain/state.h"

/* Has the kernel divert this thread's calls while it is in a domain. False if it cannot. */
bool divert_system_calls(void);
/* For the SIGSYS of a diverted call. The call is judged and made once the handler has returned. */
void resume_diverted_call(const siginfo_t *info, ucontext_t *frame);

/* Judges and makes a call, with the domain's own rights. Returns its result, or a negative errno. */
__attribute__((visibility("hidden"))) long domain_system_call(long number, const long arguments[6]);
