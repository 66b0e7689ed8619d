// Catches a fault, and says what it was.
#ifndef FAULTS_H
#define FAULTS_H

#include "checks.h"

static sigjmp_buf after_fault;
static siginfo_t last_fault;

static void note_fault(int number, siginfo_t *info, void *frame) {
    last_fault = *info;
    siglongjmp(after_fault, 1);
}

static void catch_faults(void) {
    enum { STACK = 1 << 16 };
    EXPECT(sigaltstack(&(stack_t){.ss_sp = malloc(STACK), .ss_size = STACK}, NULL) == 0);
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (size_t index = 0; index < COUNT(numbers); index++)
        sigaction(numbers[index], &(struct sigaction){.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  NULL);
}

// The signal that the statement raises, or 0.
#define SIGNAL_FROM(statement)                                                                                         \
    ({                                                                                                                 \
        last_fault.si_signo = 0;                                                                                       \
        if (!sigsetjmp(after_fault, 1)) {                                                                              \
            statement;                                                                                                 \
        }                                                                                                              \
        last_fault.si_signo;                                                                                           \
    })
#define EXPECT_FAULT(number, code, address, statement)                                                                 \
    EXPECT(SIGNAL_FROM(statement) == (number) && last_fault.si_code == (code) &&                                       \
           last_fault.si_addr == (void *)(address))

#endif
