/* What the tests of legal use share. They print every checked value that they read, so that no read is dropped. */
#ifndef BAILEY_TESTS_LEGAL_H
#define BAILEY_TESTS_LEGAL_H

#include "ordinary.h"

#include <bailey/data.h>
#include <stdbool.h>
#include <stddef.h>

#define SHOW(...) printf("%d: %lld\n", __LINE__, (long long)(__VA_ARGS__))

struct session {
    char name[16];
    BAILEY_CHECKED int level;
    int visits;
    BAILEY_CHECKED long quota;
};

/* Reads from memory, whatever the optimiser knows of the caller. */
__attribute__((noinline, used)) static long read_session(const struct session *session) {
    __asm__ volatile("" : "+r"(session) : : "memory");
    return session->level * 1000L + session->quota;
}

static inline size_t unknown(size_t value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

#endif
