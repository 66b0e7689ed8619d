// The program returns from a signal that it never got, with a frame of its own making.
// RUN: %every-build --problem 'return from a signal that was never delivered'
#include "paths.h"
#include <sys/syscall.h>
#include <ucontext.h>

enum { USER_CODE_SEGMENT = 0x33 };

static char stack[1 << 16];
static ucontext_t frame;

int main(void) {
    frame.uc_mcontext.gregs[REG_RIP] = (greg_t)leave_marker;
    frame.uc_mcontext.gregs[REG_RSP] = (greg_t)(stack + sizeof stack - 64);
    frame.uc_mcontext.gregs[REG_CSGSFS] = USER_CODE_SEGMENT;
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(&frame), "a"(SYS_rt_sigreturn) : "memory");
}
