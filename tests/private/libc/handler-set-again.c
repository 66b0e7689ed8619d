// Trusted code saves and restores an untrusted handler with signal(), which drops SA_SIGINFO. The kernel then leaves
// the handler's siginfo_t as the stack had it, and none of that may reach untrusted code.
// RUN: %build && %t.plain | FileCheck %s --check-prefix=PLAIN && %t | FileCheck %s
// PLAIN: stale stack
// CHECK: clean
#define _GNU_SOURCE
#include "Inputs/trusted.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static volatile int is_stale;

static void look(int number, siginfo_t *info, void *context) {
    is_stale = memmem(info, sizeof *info, "MARKER", strlen("MARKER")) != NULL;
}

int main(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = look, .sa_flags = SA_SIGINFO}, NULL);
    set_handler_again(SIGUSR1);
    raise(SIGUSR1);
    litter();
    raise(SIGUSR1);
    puts(is_stale ? "stale stack" : "clean");
}
