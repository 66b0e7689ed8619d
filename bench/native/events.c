// Does little but cause events: stores of function pointers, and three calls through them for each store.
#include <stdio.h>

enum { SLOTS = 1024, STORES = 10000000 };

static unsigned add(unsigned x) {
    return x + 3;
}

static unsigned mix(unsigned x) {
    return x ^ (x >> 3);
}

unsigned (*slots[SLOTS])(unsigned);

int main(void) {
    for (unsigned index = 0; index < SLOTS; index++)
        slots[index] = add;
    unsigned sum = 0;
    for (unsigned count = 0; count < STORES; count++) {
        slots[count % SLOTS] = count & SLOTS ? add : mix;
        sum = slots[count * 3 % SLOTS](sum);
        sum = slots[count * 5 % SLOTS](sum);
        sum = slots[count * 7 % SLOTS](sum);
    }
    printf("%u\n", sum);
}
