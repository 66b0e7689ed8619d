/* Leaving a domain because of a fault, and telling of it afterwards. */
#pragma once

#include <ucontext.h>

#include "domain/state.h"

/* The thread must be in a domain. If the fault has no stack pointer, the current one is used. */
_Noreturn void roll_back(struct fault fault);
/* For a fault that a function of the runtime finds in how it was called. */
_Noreturn void roll_back_call(bailey_fault_cause cause, const char *problem, uintptr_t address,
                              uintptr_t return_address);
/* For a fault that has no place of its own. */
_Noreturn void roll_back_whole_call(bailey_fault_cause cause, const char *problem);
_Noreturn void roll_back_from_handler(struct fault fault, const ucontext_t *frame);
/* As require_stack, for work that needs this much. */
void require_stack_of(size_t size);
/* Rolls the thread's domain back for its child's fault. */
_Noreturn void escalate(const struct domain HIDDEN *child);

/* Counts the last fault and reports it. Ends the process if the domain is over its limit. */
void report_fault(struct domain HIDDEN *domain);
