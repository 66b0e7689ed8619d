// The address of an ifunc, which may be a PLT entry, is kept in a void * and in a union.
// RUN: %same-as-plain
// RUN: %same-as-plain -fno-pie -no-pie
#include "ordinary.h"

static operation choose(void) {
    return square;
}
int chosen(int) __attribute__((ifunc("choose")));

int main(void) {
    void *volatile pointer = (void *)chosen;
    volatile union {
        operation run;
        long number;
    } either = {chosen};
    printf("%d %d\n", ((operation)pointer)(3), either.run(4));
    return 0;
}
