/* A loan is checked data that is entrusted to a call. Each thread lists its own in hidden memory, so that they can be
 * ended if the calls never return: after a longjmp, at the thread's end, or in the child of another thread's fork. */
#pragma once

#include "isolation/threads.h"
#include "records/data/pieces.h"

/* `frame` lies just below the caller's. */
void begin_loan(struct objects objects, uintptr_t frame);
void end_loan(struct objects objects, uintptr_t frame);
/* The frame of a loan that no jump leaves. */
#define WHOLE_THREAD UINTPTR_MAX
/* Ends such a loan. The thread may have freed the data, or closed its vault. */
void end_threads_loan(struct objects objects);

void end_loans_of_other_threads(void);

/* What a thread gives to the one that it is starting. */
struct handover {
    void *(*run)(void *);
    void *argument;
    uintptr_t start;
    size_t size;
    uint32_t *has_started;
};

/* The calling thread's, which needs HIDDEN_WRITING. */
struct handover HIDDEN *own_handover(void);
