/* What the single-scenario fault tests share: a callback after a buffer, and an overflow from one to the other. */
#ifndef BAILEY_TESTS_FAULT_H
#define BAILEY_TESTS_FAULT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

struct session {
    char name[16];
    void (*greet)(void);
};

/* Unbuffered, so that a marker is not lost when the process is killed. */
static inline void mark(const char *marker) {
    dprintf(STDOUT_FILENO, "%s\n", marker);
}

static void intended(void) {
    mark("intended");
}

static void diverted(void) {
    mark("diverted");
}

/* Writes a word of plain data, a byte at a time, as a parser with no bounds check would. */
NOINLINE static void write_word(char *buffer, size_t offset, uintptr_t word) {
    volatile char *bytes = buffer;
    for (size_t index = 0; index < sizeof word; index++)
        bytes[offset + index] = (char)(word >> (8 * index));
}

/* The new target's address is taken, so only an exact slot stops this. */
static inline void overflow(struct session *session) {
    write_word(session->name, sizeof session->name, (uintptr_t)diverted);
}

NOINLINE static void greet(const struct session *session) {
    session->greet();
}

#endif
