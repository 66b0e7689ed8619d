// Every check in an accepted program is removed or altered in turn, and the verifier must reject each mutant.
// RUN: %bailey-cc -fbailey-trusted -c %S/Inputs/trusted.c -o %t.trusted.o
// RUN: for level in -O0 -O2; do \
// RUN:     %bailey-cc -fbailey-private $level %s %t.trusted.o -o %t && \
// RUN:     %t | FileCheck %s --check-prefix=WORKS && \
// RUN:     %python %S/Inputs/mutate.py %bailey %t %t.mutant || exit 1; \
// RUN: done
// WORKS: total 61
//
// The mutants are dangerous. The last one left has lost one byte, the prefix of the load in peek, and it leaks.
// RUN: not --crash %t peek 2>&1 | FileCheck %s --check-prefix=STOPPED --implicit-check-not=SECRET
// RUN: %t.mutant peek | FileCheck %s --check-prefix=LEAKS
// RUN: not %bailey verify %t.mutant | FileCheck %s --check-prefix=REJECTED
// STOPPED: bailey: private:
// LEAKS: SECRET-MARKER
// REJECTED: mutant: rejected
// REJECTED-NEXT: peek at 0x{{[0-9a-f]+}}: an access to memory is not confined to a region
#include "Inputs/trusted.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static BAILEY_PRIVATE char secret[32];
static BAILEY_PRIVATE long checksum = 1;
static jmp_buf escape;
static long total;

// Inputs/mutate.py knows the next four by name.
APART char peek(uintptr_t address) {
    return *(const char *)address;
}

APART void keep_secret(BAILEY_PRIVATE long *place, BAILEY_PRIVATE long value) {
    *place = value;
}

APART BAILEY_PRIVATE long fetch_secret(BAILEY_PRIVATE const char *place) {
    return *place;
}

APART void keep_public(long value) {
    total += value;
}

APART void mix_secret(size_t length) {
    char copy[sizeof secret];
    read_secret(copy, sizeof copy);
    for (size_t index = 0; index < length; index++)
        keep_secret(&checksum, checksum * 31 + fetch_secret(&copy[index]) + secret[index]);
}

APART void choose(int choice, void (*keep)(long)) {
    switch (choice) {
    case 0:
        keep(1);
        break;
    case 1:
        puts("one");
        break;
    case 2:
        total *= 3;
        break;
    case 3:
        keep(total);
        keep(4);
        break;
    case 4:
        longjmp(escape, 1);
    default:
        abort();
    }
}

APART void choose_all(void (*keep)(long)) {
    if (setjmp(escape) == 0)
        for (int choice = 0;; choice++)
            choose(choice, keep);
    keep(50);
}

// Locals that are only ever named stay on the machine stack, and so many need more than a page.
#define LOCAL(name) volatile long double name = 0;
#define LOCALS_4(name) LOCAL(name##a) LOCAL(name##b) LOCAL(name##c) LOCAL(name##d)
#define LOCALS_16(name) LOCALS_4(name##a) LOCALS_4(name##b) LOCALS_4(name##c) LOCALS_4(name##d)
#define LOCALS_64(name) LOCALS_16(name##a) LOCALS_16(name##b) LOCALS_16(name##c) LOCALS_16(name##d)
#define LOCALS_256(name) LOCALS_64(name##a) LOCALS_64(name##b) LOCALS_64(name##c) LOCALS_64(name##d)

APART void large_frame(void) {
    LOCALS_256(first)
    LOCALS_64(second)
    keep_public(1);
}

int main(int argc, char **argv) {
    read_secret(secret, sizeof secret);
    if (argc > 1)
        for (size_t index = 0; index < sizeof secret; index++)
            putchar(peek((uintptr_t)secret + index));
    mix_secret(sizeof secret - argc);
    choose_all(keep_public);
    large_frame();
    printf("total %ld\n", total);
}
