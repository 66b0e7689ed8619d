/* What the programs that test path checks share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps a function's calls and arguments as they are written. */
#define OPAQUE __attribute__((noipa))

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d failed\n", __LINE__), exit(1)))

/* A sensitive call that does nothing, so that the path up to here is checked. */
#define CHECK_PATH() mprotect(NULL, 0, PROT_NONE)

/* Stands for a write that reaches the current function's return address. */
#define DIVERT_RETURN(target) (((void *volatile *)__builtin_frame_address(0))[1] = (void *)(target))

/* Keeps the call before it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("")

/* For a function that a fault may enter with the stack out of line. */
#define ANY_STACK __attribute__((force_align_arg_pointer))

/* The only effect of a fault. It takes a sensitive call to print it. */
OPAQUE ANY_STACK static void leave_marker(void) {
    execl("/bin/echo", "echo", "diverted", (char *)NULL);
    _exit(1);
}

/* As a shell would give it. */
static inline int status_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
