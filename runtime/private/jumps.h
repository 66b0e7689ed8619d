/* setjmp keeps registers where untrusted code cannot reach them, and gives it a number. */
#ifndef BAILEY_PRIVATE_JUMPS_H
#define BAILEY_PRIVATE_JUMPS_H

#include "private/threads.h"

void discard_jumps(struct thread *thread);

#endif
