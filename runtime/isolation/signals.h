/* Once memory is protected, the kernel calls a stand-in for each watched signal, which calls the program's handler. */
#ifndef BAILEY_ISOLATION_SIGNALS_H
#define BAILEY_ISOLATION_SIGNALS_H

#include "isolation/state.h"

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number) - 1))
/* What a domain can bring on itself. */
#define FAULT_SIGNALS                                                                                                  \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGABRT) |        \
     SIGNAL_BIT(SIGTRAP))

/* In a page fault's error code. */
#define FAULT_WAS_WRITE 2
#define FAULT_WAS_FETCH 16

struct kernel_action {
    sighandler_t handler;
    int flags, upper_flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* SIGSEGV alone, for reports; or every signal, so that handlers start with all regions closed too. */
void watch_faults(void);
void watch_all_signals(void);
/* Every handler then runs on the alternate stack, and every fault has a stand-in. */
void watch_signals_for_domains(void);

/* Whether the signal needs a stand-in even when the program has no handler for it. */
static inline bool is_always_caught(int number) {
    return number == SIGSEGV || (has_domains() && (FAULT_SIGNALS & SIGNAL_BIT(number)));
}

static inline bool is_watched_signal(int number) {
    hidden_enter();
    return number > 0 && number < NSIG &&
           (__atomic_load_n(&summary()->watched_signals, __ATOMIC_SEQ_CST) >> (number - 1) & 1);
}

/* The program's handler, with how the kernel's flags and mask differ from what it asked for. */
typedef uintptr_t remembered_handler;

static inline remembered_handler handler_of(int number) {
    return is_watched_signal(number) ? __atomic_load_n(&tables()->handlers[number], __ATOMIC_ACQUIRE) : 0;
}

/* Turns what the program asks for into what the kernel is to get. Returns what was remembered until now. */
remembered_handler substitute_handler(int number, sighandler_t *handler, int *flags, uint64_t *mask);
/* Turns what the kernel had back into what the program asked for. */
void reveal_handler(remembered_handler remembered, sighandler_t *handler, int *flags, uint64_t *mask);
/* If the signal is watched, puts a stand-in in front of whatever the kernel has now. */
void adopt_signal(int number);

#endif
