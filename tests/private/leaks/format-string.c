// The paper's printf experiment: a format from outside asks for more arguments than there are, or takes a number for
// the address of a string.
// RUN: in_turn=$(%python -c 'print("%%lx " * 100)')
// RUN: by_number=$(%python -c 'print("".join(f"%%{number}$lx " for number in range(1, 41)))')
// RUN: for level in -O0 -O2; do \
// RUN:     %build-both $level || exit 1; \
// RUN:     for format in "$in_turn" "$by_number"; do \
// RUN:         %t.plain "$format" | %leaks && \
// RUN:         %t "$format" | %never-leaks --check-prefixes=CHECK,FINISHES || exit 1; \
// RUN:     done; \
// RUN:     %t.plain '%%s' | %leaks && \
// RUN:     not --crash %t '%%s' 2>&1 | %never-leaks --check-prefixes=CHECK,STOPPED || exit 1; \
// RUN: done
// CHECK: session
// FINISHES: done
// STOPPED: bailey: private: printf would read private memory as public
#include "Inputs/trusted.h"

#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) static void log_session(const char *format) {
    char password[32];
    read_password("alice", password, sizeof password);
    uintptr_t session = (uintptr_t)password;
    printf("session ");
    printf(format, session);
    puts(" done");
}

int main(int argc, char **argv) {
    char request[1024];
    setvbuf(stdout, NULL, _IONBF, 0);
    snprintf(request, sizeof request, "%s", argv[1]);
    log_session(request);
}
