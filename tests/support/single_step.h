/* Counts the instructions that a function runs, and those among them that read or write the protection key register. */
#ifndef BAILEY_TESTS_SINGLE_STEP_H
#define BAILEY_TESTS_SINGLE_STEP_H

#include "ordinary.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct steps {
    long all, key_reads, key_writes;
};

/* Calls it twice in a child, and counts the second call, when nothing is left to set up or bind. */
static inline struct steps count_steps(void (*function)(void)) {
    enum { RDPKRU = 0xee010f, WRPKRU = 0xef010f, THREE_BYTES = 0xffffff };
    pid_t child = fork();
    if (child == 0) {
        REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        for (volatile int round = 0; round < 2; round++) {
            function();
            __asm__ volatile("int3" : : : "memory");
        }
    }
    struct steps steps = {0};
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    for (;; steps.all++) {
        struct user_regs_struct registers;
        REQUIRE(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP && !ptrace(PTRACE_GETREGS, child, NULL, &registers));
        long code = ptrace(PTRACE_PEEKTEXT, child, registers.rip, NULL);
        if ((code & 0xff) == 0xcc)
            break;
        steps.key_reads += (code & THREE_BYTES) == RDPKRU;
        steps.key_writes += (code & THREE_BYTES) == WRPKRU;
        REQUIRE(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0 && waitpid(child, &status, 0) == child);
    }
    REQUIRE(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    return steps;
}

#endif
