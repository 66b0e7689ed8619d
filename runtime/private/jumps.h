/* setjmp and longjmp for untrusted code. Saved registers may hold secrets and decide where a jump lands, so they stay
 * in the runtime's memory. The jmp_buf gets only a ticket: an index into the thread's jumps, and a serial number. */
#pragma once

#include "private/threads.h"

void discard_jumps(struct thread *thread);
