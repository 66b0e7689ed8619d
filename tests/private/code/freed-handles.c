// A handle ends when trusted code frees its block, so it cannot be used on whatever comes there next.
// RUN: %plain -DTRUSTED -c %s -o %t.plain.o && %bailey-cc -fbailey-trusted -DTRUSTED -O2 -c %s -o %t.hardened.o
// RUN: %plain %s %t.plain.o -o %t.plain && %t.plain stale | grep MARKER
// RUN: for trusted in %t.plain.o %t.hardened.o; do \
// RUN:     %bailey-cc -fbailey-private -O2 %s $trusted -o %t && %t | grep 'all used' && \
// RUN:     not --crash %t stale 2>&1 | FileCheck %s --implicit-check-not=MARKER || exit 1; \
// RUN: done
// CHECK: bailey: private: print_note was given a handle that no trusted function returned, or that has been freed
#include <bailey/private.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct note;
BAILEY_TRUSTED struct note *new_note(void);
BAILEY_TRUSTED struct note *lengthen(struct note *note, size_t size);
BAILEY_TRUSTED void print_note(const struct note *note);
BAILEY_TRUSTED void drop_note(struct note *note);
BAILEY_TRUSTED void load_secret(void);

#ifdef TRUSTED

struct note *new_note(void) {
    return (struct note *)strdup("all used");
}

struct note *lengthen(struct note *note, size_t size) {
    return realloc(note, size);
}

void print_note(const struct note *note) {
    puts((const char *)note);
}

void drop_note(struct note *note) {
    free(note);
}

char *volatile secret;

void load_secret(void) {
    secret = strdup("MARKER");
}

#else

// More than the table of handles has room for.
enum { ROUNDS = 3, NOTES = 50000 };

int main(int count, char **arguments) {
    (void)arguments;
    static struct note *notes[NOTES];
    for (size_t round = 1; count == 1 && round <= ROUNDS; round++) {
        for (int index = 0; index < NOTES; index++)
            notes[index] = lengthen(new_note(), 32 * round);
        for (int index = 0; index < NOTES; index++)
            drop_note(notes[index]);
    }
    struct note *note = new_note();
    if (lengthen(note, (size_t)1 << 60))
        return 1;
    if (count > 1) {
        drop_note(note);
        load_secret();
    }
    print_note(note);
}

#endif
