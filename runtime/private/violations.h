/* Reports of kind `private`. None shows a value or an address of data. */
#pragma once

#include <signal.h>

#include "private/regions.h"

/* The report is a portal's name followed by `problem`. refuse() names the portal whose call is in progress. */
_Noreturn void refuse_for(const char *portal, const char *problem, uintptr_t caller);
_Noreturn void refuse(const char *problem);
_Noreturn void refuse_access(const char *portal, bool is_private, const void *start, bool is_write, uintptr_t caller);

/* Judges a SIGSEGV. It returns with no report for null, for trusted memory, and for a page that a program with a
 * handler has protected. */
void report_if_region_fault(const siginfo_t *fault, const ucontext_t *frame, bool is_handled);
