// The original instructions are gone, and a library that enters them is stopped at once.
// RUN: %gcc -O0 -D_GNU_SOURCE %s -o %t
// RUN: %t | FileCheck %s --check-prefix=ALONE
// RUN: not %paths -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// ALONE: the constant is there
// ALONE: diverted
// CHECK: the constant is gone
// CHECK: bailey: path:
#include "paths.h"

// It needs no sensitive call to print its marker.
OPAQUE ANY_STACK void print_marker(void) {
    _exit(write(1, "diverted\n", 9) != 9);
}

void outer(void);
__asm__(".text\n"
        "outer: .cfi_startproc\n"
        "    mov $0x64636261, %eax\n"
        "    mov $0x64636261, %eax\n"
        "    jmp print_marker\n"
        "    .cfi_endproc");

int main(void) {
    char *volatile code = (char *)outer;
    dprintf(1, "the constant is %s\n", memmem(code, 10, "abcd", 4) ? "there" : "gone");
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, (int (*)(const void *, const void *))(code + 5));
    return 0;
}
