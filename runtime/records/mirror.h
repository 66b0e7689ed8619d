/* The split stack. A local that can overflow keeps its place in the frame but lives at the same offset in a mirror of
 * the memory that the stack is in. The frame's address alone locates it, so threads, fibers, signal stacks, longjmp and
 * exceptions need no bookkeeping. */
#pragma once

#include "base/base.h"

/* Registers a mirror that the caller has mapped at that distance. The stack must share its chunks with no other. */
void mirror_place(uintptr_t start, size_t size, uintptr_t distance);
/* Frees the mirror of memory that is going, and its records. */
void mirror_release(uintptr_t start, size_t size);
