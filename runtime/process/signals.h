/* The signal dispatcher, for vaults, protected records, domains and private mode. A process with none of them has no
 * signal watched, and the kernel calls its handlers directly.
 *
 * For a watched signal the kernel calls a stand-in of ours. That first lets each feature deal with a fault of its own,
 * and then does what the program asked for: it calls the handler with every region closed and outside any domain,
 * ignores the signal, or lets it end the process. sigaction still shows the program its own action. */
#pragma once

#include "abi/private_services.h"
#include "base/kernel.h"
#include "process/domains.h"

#define SA_RESTORER 0x04000000
#define CANCELLATION_SIGNAL __SIGRTMIN
/* The signals that a domain's own code can cause, and that the runtime must get. */
#define FAULT_SIGNALS                                                                                                  \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGABRT) |        \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))
/* What a domain's timer sends. The kernel merges two of a kind, which costs a fault nothing, since it comes again. */
#define INTERRUPTION_SIGNAL SIGILL

struct kernel_action {
    sighandler_t handler;
    int flags, upper_flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* The program's handler. Its top bits say how the kernel's flags differ from what the program asked for. */
typedef uintptr_t remembered_handler;

struct signal_state {
    uint64_t watched;   /* as SIGNAL_BITs */
    fault_judge *judge; /* private mode's, or NULL */
    remembered_handler handlers[NSIG];
};
ASSERT_FITS(HIDDEN_SIGNALS, sizeof(struct signal_state), HIDDEN_ISOLATION_SUMMARY);

static inline struct signal_state HIDDEN *signal_state(void) {
    return HIDDEN_AT(struct signal_state, HIDDEN_SIGNALS);
}

/* watch_faults watches only SIGSEGV, for reports. watch_all_signals also closes all regions for every handler. */
void watch_faults(void);
void watch_all_signals(void);
/* Puts a stand-in in front of libc's handler for cancellation, if there is one yet. */
void watch_cancellation(void);
/* Watches every signal, moves every handler to the alternate stack, and gives every fault signal a stand-in. */
void watch_signals_for_domains(void);

/* Whether the signal needs a stand-in even when the program has no handler for it. */
static inline bool is_always_caught(int number) {
    return number == SIGSEGV || (has_domains() && (FAULT_SIGNALS & SIGNAL_BIT(number)));
}

static inline bool is_watched_signal(int number) {
    hidden_enter();
    return number > 0 && number < NSIG &&
           (__atomic_load_n(&signal_state()->watched, __ATOMIC_SEQ_CST) >> (number - 1) & 1);
}

static inline remembered_handler handler_of(int number) {
    return is_watched_signal(number) ? __atomic_load_n(&signal_state()->handlers[number], __ATOMIC_ACQUIRE) : 0;
}

/* Turns what the program asks for into what the kernel is to get. Returns what was remembered until now. */
remembered_handler substitute_handler(int number, sighandler_t *handler, int *flags);
/* Turns what the kernel had back into what the program asked for. */
void reveal_handler(remembered_handler remembered, sighandler_t *handler, int *flags);
/* If the signal is watched, puts a stand-in in front of whatever the kernel has now. */
void adopt_signal(int number);
