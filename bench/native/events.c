// Does little but cause events: each store changes a function pointer.
#include <stdio.h>

enum { SLOTS = 1024, STORES = 40000000 };

static unsigned add(unsigned x) {
    return x + 3;
}

static unsigned mix(unsigned x) {
    return x ^ (x >> 3);
}

unsigned (*slots[SLOTS])(unsigned);

int main(void) {
    for (unsigned count = 0; count < STORES; count++) {
        slots[count % SLOTS] = count & SLOTS ? add : mix;
        __asm__ volatile("" : : : "memory");
    }
    printf("%u\n", slots[0](1));
}
