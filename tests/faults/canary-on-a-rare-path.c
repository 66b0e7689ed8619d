// A canary is set only on the path that lets a local's address out. It still stops an overflow there, and one that
// comes through a kept pointer after the paths have met.
// RUN: %plain -O2 -fno-stack-protector %s -o %t.plain && %bailey-cc -O2 %s -o %t
// RUN: for when in at-once later; do \
// RUN:   %t.plain $when | FileCheck %s --check-prefix=PLAIN && %aborts %t $when 2>&1 | FileCheck %s || exit 1; done
// PLAIN: changed
// CHECK: bailey: stack-buffer: overflowed towards saved registers
// CHECK-NOT: {{^}}changed
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

volatile uintptr_t *kept;
volatile uintptr_t secret = 0x5ec2e7;

// Runs on as far as the caller's saved copy of the secret, and no further.
APART void overflow(volatile uintptr_t *words) {
    const uintptr_t wanted = secret;
    for (int index = 0; index < 16; index++) {
        uintptr_t old = words[index];
        words[index] = index < 2 || old == wanted || old >> 47 ? 0 : old;
        if (old == wanted)
            return;
    }
}

// Makes the function save its caller's register.
#define SAVES_REGISTER() __asm__ volatile("" : : : "rbx")

APART int at_once(int is_rare) {
    uintptr_t words[2];
    if (__builtin_expect(is_rare, 0)) {
        SAVES_REGISTER();
        overflow(words);
    }
    return 1;
}

APART int later(int is_rare) {
    uintptr_t words[2];
    SAVES_REGISTER();
    if (__builtin_expect(is_rare, 0))
        kept = words;
    overflow(kept);
    kept = NULL;
    return 2;
}

int main(int argc, char **argv) {
    int (*volatile function)(int) = strcmp(argv[argc - 1], "later") == 0 ? later : at_once;
    register uintptr_t held __asm__("rbx") = secret;
    __asm__ volatile("" : "+r"(held));
    function(argc > 1);
    __asm__ volatile("" : "+r"(held));
    puts(held == secret ? "intact" : "changed");
    return 0;
}
