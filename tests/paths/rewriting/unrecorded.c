// ldd works, and a program can be named to run with no record. What that one starts is recorded again.
// RUN: rm -rf %t && mkdir %t && cd %t && %gcc -O0 %s -o plain
// RUN: %bailey-cc %s -I%S/../Inputs -w -o hardened
// RUN: %paths -- ldd ./plain ./hardened 2>&1 | FileCheck %s --check-prefix=LDD --implicit-check-not=bailey:
// RUN: %paths -- /lib64/ld-linux-x86-64.so.2 --list ./hardened | grep libbailey
// LDD: libc.so.6 =>
// LDD: libbailey.so
//
// RUN: { %paths -- /lib64/ld-linux-x86-64.so.2 ./plain --list 2>&1 || true; } | grep 'it is the dynamic loader'
// RUN: { %paths --paths-skip hard -- env ./hardened true 2>&1 || true; } | grep 'name it with --paths-skip'
// RUN: %paths --paths-skip hardened --stats -- env ./hardened true 2>&1 | grep 'programs not recorded  *1$'
// RUN: ./hardened ./plain | grep diverted
// RUN: not %paths --paths-skip ./hardened -- ./hardened ./plain 2>&1 | FileCheck %s --implicit-check-not=diverted
// CHECK: bailey: path: return
//
// A hardened program keeps its own checks.
// RUN: not %paths --paths-skip hardened -- ./hardened 2>&1 | FileCheck %s --check-prefix=OWN --implicit-check-not=diverted
// OWN: bailey: return
#include "paths.h"

__attribute__((noinline)) static void overflow(void) {
    DIVERT_RETURN(leave_marker);
}

int main(int count, char **arguments) {
    if (count == 1)
        overflow();
    pid_t child = fork();
    if (child == 0)
        _exit(execvp(arguments[1], arguments + 1));
    return status_of(child);
}
