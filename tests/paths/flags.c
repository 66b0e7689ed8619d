// The flags that choose when a path is checked, and how much of it.
// RUN: %gcc -O2 %s -o %t

// Writing is not sensitive until it is named.
// RUN: %paths -- %t 0 | FileCheck %s --check-prefix=MISSED
// RUN: not %paths --paths-call getppid --paths-call read,write -- %t 0 2>&1 | FileCheck %s --implicit-check-not=diverted

// A callback is known only while the call that passed it is on the path.
// RUN: not %paths --paths-call write -- %t 20 2>&1 | FileCheck %s --implicit-check-not=diverted
// RUN: %paths --paths-call write --paths-length 16 -- %t 20 | FileCheck %s --check-prefix=MISSED
// RUN: %paths --paths-call write -- %t 45 | FileCheck %s --check-prefix=MISSED
// RUN: not %paths --paths-call write --paths-length 120 -- %t 45 2>&1 | FileCheck %s --implicit-check-not=diverted
// MISSED: diverted
// CHECK: bailey: path: call to a function other than the callback that was passed
// CHECK: before write

// RUN: not %paths --paths-call wirte -- %t 0 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: bailey: invalid value 'wirte' for '--paths-call <NAME>': no x86-64 system call has this name
// RUN: not %paths --paths-length 0 -- %t 0 2>&1 | FileCheck %s --check-prefix=LENGTH
// RUN: not %paths --paths-length 100000 -- %t 0 2>&1 | FileCheck %s --check-prefix=LENGTH
// LENGTH: bailey: invalid value {{.*}} for '--paths-length <N>': it must be a number from 1 to
// RUN: not %bailey run --paths-call write -- %t 0 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: bailey: the following required arguments were not provided: --paths
#include "swap.h"

static int harmless_calls;

OPAQUE static void harmless(void) {}

OPAQUE static void greet(void) {
    puts("hello");
}

OPAQUE static void print_marker(void) {
    for (int count = 0; count < harmless_calls; count++)
        harmless();
    write(STDOUT_FILENO, "diverted\n", 9);
}

OPAQUE static void serve(void (*reply)(void)) {
    parse();
    reply();
    NO_TAIL_CALL();
}

int main(int count, char **arguments) {
    harmless_calls = atoi(arguments[1]);
    swapped_out = greet;
    swapped_in = print_marker;
    serve(greet);
    return 0;
}
