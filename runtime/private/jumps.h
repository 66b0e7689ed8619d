/* setjmp keeps registers where untrusted code cannot reach them, and gives it a number. */
#pragma once

#include "private/threads.h"

void discard_jumps(struct thread *thread);
