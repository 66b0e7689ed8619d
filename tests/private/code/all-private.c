// Under -fbailey-private=all, what a function pointer or an integer leads to is private too, however it was stored.
// RUN: %plain %s %S/Inputs/show.c -o %t.plain && %t.plain >%t.expected
// RUN: for level in -O0 -O2; do \
// RUN:     %bailey-cc -fbailey-trusted -c %S/Inputs/show.c -o %t.show.o && \
// RUN:     %bailey-cc -fbailey-private=all -Wno-bailey-private-branch $level %s %t.show.o -o %t && \
// RUN:     %bailey verify --allow-branches %t && %t | diff %t.expected - || exit 1; \
// RUN: done
#include "Inputs/show.h"

#include <stdint.h>

typedef void action(const long *numbers);
typedef long measure(const long *numbers);

struct program {
    action *step;
    uintptr_t tagged;
};

OPAQUE long second(const long *numbers) {
    return numbers[1];
}

OPAQUE void run(const unsigned char *code, const struct program *program) {
    measure *step = *(measure *const *)code;
    __asm__("pause");
    SHOW(step((const long *)(program->tagged & ~(uintptr_t)1)));
    SHOW(*(const long *)(program->tagged - 1));
}

int main(void) {
    long numbers[] = {3, 4};
    struct program program = {(action *)(void *)second, (uintptr_t)numbers | 1};
    run((const unsigned char *)&program, &program);
}
