// Assembly that jumps into one of several slots of code, with no table of their addresses, as libffi does.
// RUN: %every-build
#include "paths.h"

int choose(long slot);
__asm__(".text\n"
        "choose: .cfi_startproc\n"
        "    lea 1f(%rip), %r11\n"
        "    lea (%r11, %rdi, 8), %r10\n"
        "    jmp *%r10\n"
        "    .balign 8\n"
        "1:  .irp result, 10, 20, 30\n"
        "    mov $\\result, %eax\n"
        "    ret\n"
        "    .balign 8\n"
        "    .endr\n"
        "    .cfi_endproc");

int main(void) {
    for (long slot = 0; slot < 3; slot++) {
        printf("%d\n", choose(slot));
        CHECK_PATH();
    }
}
