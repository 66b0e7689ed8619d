/* What ends a call from outside: its deadline, and the cancellation of its thread. See interruptions.c. */
#pragma once

#include <pthread.h>
#include <sys/single_threaded.h>
#include <ucontext.h>

#include "domain/state.h"

/* Around a call. Both need HIDDEN_WRITING. The first returns 0 or an errno. */
int start_clock_slowly(struct domain HIDDEN *domain);
void stop_clock_slowly(struct domain HIDDEN *domain);

static inline int start_clock(struct domain HIDDEN *domain) {
    domain->call.deadline = 0;
    return UNLIKELY(domain->time_limit || domain_thread.timer_is_set || domain_thread.is_cancelled)
               ? start_clock_slowly(domain)
               : 0;
}

static inline void stop_clock(struct domain HIDDEN *domain) {
    if (UNLIKELY(domain_thread.timer_is_set))
        stop_clock_slowly(domain);
}

struct cancellation_modes {
    int state, type;
};

/* Around the program's own call of a domain. The second may end the thread. */
struct cancellation_modes hold_cancellation(void);
void release_cancellation(struct cancellation_modes modes);
/* pthread_cancel, given libc's. */
int cancel_thread(pthread_t thread, int (*cancel)(pthread_t));

/* Rolls the domain back if its time is up or its thread is cancelled. For where it waits, or calls the kernel. */
void stop_if_interrupted(const struct domain HIDDEN *domain);

/* True if this INTERRUPTION_SIGNAL is one of ours, which has then been dealt with. */
bool settle_interruption(const siginfo_t *info, const ucontext_t *frame);

void delete_timer(void);
