// An ifunc resolver runs during relocation, before any constructor. It uses a buffer and slots, and calls a helper.
// RUN: %same-as-plain
// RUN: %same-as-plain -static
#include "ordinary.h"
#include <cpuid.h>

operation chosen;

NOINLINE void read_vendor(unsigned registers[4]) {
    __cpuid(0, registers[0], registers[1], registers[2], registers[3]);
}
NOINLINE void choose(operation *slot, const unsigned *registers) {
    *slot = registers[0] > 0 ? square : twice;
}

static operation resolve(void) {
    unsigned registers[4];
    read_vendor(registers);
    choose(&chosen, registers);
    return chosen;
}

int fastest(int) __attribute__((ifunc("resolve")));
struct job job = {"", fastest, 9};
void *volatile as_data = (void *)fastest;

int main(void) {
    printf("%d %d %d %d\n", fastest(7), chosen(8), run_job(&job), ((operation)as_data)(10));
    return 0;
}
