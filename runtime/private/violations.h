/* Reports of kind `private`. None shows a value or an address of data. */
#pragma once

#include <signal.h>

#include "private/regions.h"

/* The problem reads on from the name of the portal: the one that is named, or the one that is being served. */
_Noreturn void refuse_for(const char *portal, const char *problem, uintptr_t caller);
_Noreturn void refuse(const char *problem);
_Noreturn void refuse_access(const char *portal, bool is_private, const void *start, bool is_write, uintptr_t caller);

/* For SIGSEGV. It returns for null, for trusted memory, and for a page that a program with a handler has protected. */
void report_if_region_fault(const siginfo_t *fault, const ucontext_t *frame, bool is_handled);
