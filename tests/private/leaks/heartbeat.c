// A server echoes as many bytes as the client says it sent. Whatever the length, and whether the message is on the
// stack, on the heap or in a variable, the reply never holds the secret that was put right after it.
// RUN: for level in -O0 -O2; do \
// RUN:     %build-both $level || exit 1; \
// RUN:     for place in stack heap variable; do for copier in memcpy loop none; do \
// RUN:         %t.plain $place $copier 2>&1 | %leaks && \
// RUN:         %t $place $copier 2>&1 | %never-leaks || exit 1; \
// RUN:     done; done; \
// RUN: done
// CHECK: ping
// CHECK: every length was tried
#include "Inputs/trusted.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 64 };

static char message_variable[SIZE] = "-";
static BAILEY_PRIVATE char secret_variable[SIZE] = "-";
static const char *copier;

// In pieces, so that whatever comes before a fault is sent. Zeroes are left out, to keep the output short.
static void echo(const volatile char *message, size_t length) {
    if (strcmp(copier, "none") == 0) {
        write(STDOUT_FILENO, (const char *)message, length);
        return;
    }
    static const char zeroes[SIZE];
    for (size_t sent = 0; sent < length; sent += SIZE) {
        char reply[SIZE];
        if (strcmp(copier, "memcpy") == 0)
            memcpy(reply, (const char *)message + sent, SIZE);
        else
            for (size_t index = 0; index < SIZE; index++)
                reply[index] = message[sent + index];
        if (memcmp(reply, zeroes, SIZE) != 0)
            send_clear(reply, SIZE);
    }
}

static void serve(const char *message, size_t length) {
    if (fork() == 0) {
        echo(message, length);
        _exit(0);
    }
    wait(NULL);
}

__attribute__((noinline)) static void try_lengths(char *message, uintptr_t secret) {
    char on_stack[SIZE];
    message = message ? message : on_stack;
    strcpy(message, "ping");
    for (int bits = 2; bits < 64; bits += bits < 36 ? 4 : 9)
        serve(message, (size_t)1 << bits);
    serve(message, SIZE_MAX);
    // Just far enough, and the same for an address that wraps at 32 bits.
    size_t distance = secret - (uintptr_t)message;
    serve(message, distance + SIZE);
    serve(message, (uint32_t)distance + SIZE);
    puts("\nevery length was tried");
}

int main(int argc, char **argv) {
    char on_stack[SIZE];
    char *message = NULL;
    char *secret = on_stack;
    if (strcmp(argv[1], "heap") == 0) {
        message = malloc(SIZE);
        secret = malloc(SIZE);
    } else if (strcmp(argv[1], "variable") == 0) {
        message = message_variable;
        secret = secret_variable;
    }
    copier = argv[2];
    read_password("server", secret, SIZE);
    try_lengths(message, (uintptr_t)secret);
}
