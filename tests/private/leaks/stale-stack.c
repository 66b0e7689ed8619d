// The paper's Mongoose experiment: one request leaves a private file on the stack, and the next sends more of its own
// buffer than it filled.
// RUN: for level in -O0 -O2; do \
// RUN:     %build-both $level && \
// RUN:     %t.plain 1024 | %leaks && \
// RUN:     %t 1024 | %never-leaks || exit 1; \
// RUN: done
// CHECK: secret-marker
// CHECK: public page
#include "Inputs/trusted.h"

#include <stdlib.h>

__attribute__((noinline)) static void serve_private_file(void) {
    char contents[1024];
    read_private_file(contents, sizeof contents);
    send_encrypted(contents, sizeof contents);
}

__attribute__((noinline)) static void serve_public_file(size_t asked_for) {
    char contents[1024];
    read_public_file(contents, sizeof contents);
    send_clear(contents, asked_for);
}

int main(int argc, char **argv) {
    size_t asked_for = strtoul(argv[1], NULL, 10);
    serve_private_file();
    serve_public_file(asked_for);
}
