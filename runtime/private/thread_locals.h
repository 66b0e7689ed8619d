/* Each thread has a block of a region's heap for each thread-local variable of untrusted code. */
#pragma once

#include "private/threads.h"

/* Returns the variable's number, which is not 0. The image is kept; NULL stands for zeroes. */
uintptr_t add_thread_local(bool is_private, const void *image, size_t size, size_t alignment);

/* Done ahead of any use, so that a signal handler does not have to allocate. */
void make_thread_locals(struct thread *thread);
void discard_thread_locals(struct thread *thread);
