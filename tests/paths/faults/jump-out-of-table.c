// A switch reads past its table, and jumps to a function whose address is taken.
// RUN: %every-build --problem 'jump to a place that is not one of its targets'
#include "paths.h"

void (*volatile administer)(void) = leave_marker;

// As gcc compiles a switch, less the test of its range. The far entry stands for bytes that an outsider chose.
void dispatch(long index);
extern const int table[];
__asm__(".text\n"
        "dispatch: .cfi_startproc\n"
        "    lea table(%rip), %rdx\n"
        "    movslq (%rdx, %rdi, 4), %rax\n"
        "    add %rdx, %rax\n"
        "    jmp *%rax\n"
        "1:  ret\n"
        "    .cfi_endproc\n"
        ".section .rodata\n"
        ".balign 4\n"
        "table: .long 1b - table, 0\n"
        ".text");

static volatile int far_entry;

int main(void) {
    dispatch(0);
    far_entry = (int)((char *)administer - (char *)table);
    dispatch(((char *)&far_entry - (char *)table) / (long)sizeof(int));
    puts("returned");
}
