/* libc frees a thread's stack with calls that no interposer sees. So each thread notes where its stack is as it starts,
 * and gives back the stack's records and mirror as it ends. */
#pragma once

#include <pthread.h>

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

/* What to hand libc in place of `start`. If the thread is then not created, pass the result to cancel_start. */
struct thread_start watch_stack(struct thread_start start, const pthread_attr_t *attributes);
void cancel_start(struct thread_start watched);
