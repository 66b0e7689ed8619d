// The process dies by SIGABRT whether it handles, ignores or blocks the signal, and none of its own code runs first.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %aborts %t handle | FileCheck %s --implicit-check-not="own code"
// RUN: %aborts %t ignore | FileCheck %s --implicit-check-not="own code"
// RUN: %aborts %t block | FileCheck %s --implicit-check-not="own code"
// CHECK: bailey: function-pointer:
#include "../faults/Inputs/fault.h"

#include <signal.h>

__attribute__((destructor)) static void own_code(void) {
    mark("own code");
}

static void on_signal(int number) {
    own_code();
    _exit(number);
}

int main(int argc, char **argv) {
    sigset_t all;
    sigfillset(&all);
    atexit(own_code);
    signal(SIGABRT, strcmp(argv[argc - 1], "ignore") == 0 ? SIG_IGN : on_signal);
    if (strcmp(argv[argc - 1], "block") == 0)
        sigprocmask(SIG_BLOCK, &all, NULL);

    struct session session = {"a", intended};
    overflow(&session);
    greet(&session);
    own_code();
}
