/* Letting a domain under pkey make one access that its keys forbid: see steps.c. */
#pragma once

#include <ucontext.h>

#include "domain/state.h"

/* False if the domain may not make the access. Otherwise the instruction runs once the handler returns, and SIGTRAP
 * follows. */
bool begin_step(struct domain HIDDEN *domain, const siginfo_t *info, ucontext_t *frame);
/* False if the instruction also changed the bytes after what it may write, which are put back. */
bool finish_step(struct domain HIDDEN *domain, ucontext_t *frame);
