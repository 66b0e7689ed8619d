// Data that lies beside functions with no unwind entry, such as the start-up code, stays data, and they stay code.
// RUN: %every-build
// RUN: %gcc -O2 -fno-asynchronous-unwind-tables %s -o %t && %paths -- %t | grep -x 'c3 428a2f98'
#include "paths.h"

// The first would do as a function.
__asm__(".text\n"
        "lone_return: .long 0xc3\n"
        "table: .long 0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x06060606\n"
        ".fill 16, 1, 0x90");
extern const unsigned lone_return[], table[];

int main(void) {
    const unsigned *volatile first = lone_return, *volatile second = table;
    printf("%x %x\n", *first, *second);
    return CHECK_PATH();
}
