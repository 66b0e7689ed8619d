// The program writes machine code into a mapping and calls it, from a typed slot and from a void *.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/mman.h>

NOINLINE void *emit_adder(unsigned char *place, unsigned char amount) {
    const unsigned char code[] = {0x8d, 0x47, amount, 0xc3}; // lea amount(%rdi), %eax; ret
    return memcpy(place, code, sizeof code);
}

int main(void) {
    // The first function starts the mapping, and nothing readable comes before it.
    unsigned char *region = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *page = region + 4096;
    for (int round = 0; round < 3; round++) {
        REQUIRE(mprotect(page, 4096, PROT_READ | PROT_WRITE) == 0);
        struct job job = {"", (operation)emit_adder(page, 10 + round), 1};
        void *volatile second = emit_adder(page + 5 + round, 20 + round);
        REQUIRE(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
        printf("%d %d\n", run_job(&job), ((operation)second)(2));
    }
    return munmap(region, 8192);
}
