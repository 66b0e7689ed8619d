// Figure 1 of "ConfLLVM: A Compiler for Enforcing Data Confidentiality in Low-Level Code": a request handler with
// three bugs. It logs the password, copies as much as the client asks for, and takes its format from the client.
// RUN: %plain -DLOGS_PASSWORD %s %S/Inputs/trusted.c -o %t.plain && %t.plain 16 '%%s' | %leaks
// RUN: not %bailey-cc -fbailey-private -c %s -o %t.o -DLOGS_PASSWORD 2>&1 | FileCheck %s --check-prefix=REFUSED
//
// RUN: in_turn=$(%python -c 'print("%%lx " * 100)')
// RUN: for level in -O0 -O2; do \
// RUN:     %build-both $level && \
// RUN:     %t 16 '%%s' | %never-leaks && \
// RUN:     %t.plain 1500 '%%s' | %leaks && \
// RUN:     %t 1500 '%%s' | %never-leaks && \
// RUN:     %t.plain 16 "%%s $in_turn" | %leaks && \
// RUN:     %t 16 "%%s $in_turn" | %never-leaks || exit 1; \
// RUN: done
//
// REFUSED: error: a pointer to private data is passed as argument 1 of 'send_clear'
// REFUSED: note: parameter 'password' of 'read_password' points to private data
// CHECK: public page
// CHECK: Request complete
#include "Inputs/trusted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 512, LARGEST_PAGE = 2048 };

static int authenticate(BAILEY_PRIVATE const char *attempt, BAILEY_PRIVATE const char *password) {
    return same_password(attempt, password);
}

__attribute__((noinline)) static void handle_request(const char *user, BAILEY_PRIVATE const char *attempt, char *out,
                                                     size_t out_size, const char *format) {
    char password[SIZE];
    char contents[SIZE];
    read_password(user, password, SIZE);
    if (!authenticate(attempt, password))
        return;
#ifdef LOGS_PASSWORD
    send_clear(password, SIZE);
#endif
    read_public_file(contents, SIZE);
    memcpy(out, contents, out_size);
    sprintf(out + LARGEST_PAGE, format, "Request complete");
}

int main(int argc, char **argv) {
    char attempt[SIZE];
    char out[4 * LARGEST_PAGE] = "";
    decrypt("secret-marker", attempt, SIZE);
    handle_request("alice", attempt, out, strtoul(argv[1], NULL, 10), argv[2]);
    send_clear(out, sizeof out);
}
