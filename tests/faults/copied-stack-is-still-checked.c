// A return address is changed while its stack is copied away. The frame that comes back is checked.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: return-address:
#include "Inputs/fault.h"

#include <ucontext.h>

static _Alignas(16) char stack[1 << 16], saved[1 << 16];
static ucontext_t home, task;
static size_t return_slot;

__attribute__((force_align_arg_pointer)) static void finish_diverted(void) {
    diverted();
    _exit(0);
}

NOINLINE static void pause_task(void) {
    return_slot = (char *)__builtin_frame_address(0) + sizeof(void *) - stack;
    swapcontext(&task, &home);
    __asm__ volatile("");
}

static void run_task(void) {
    for (;;)
        pause_task(), intended();
}

int main(void) {
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&task, run_task, 0);
    swapcontext(&home, &task);
    for (int is_damaged = 0; is_damaged < 2; is_damaged++) {
        memcpy(saved, stack, sizeof stack);
        memset(stack, 0, sizeof stack);
        if (is_damaged)
            write_word(saved, return_slot, (uintptr_t)finish_diverted);
        memcpy(stack, saved, sizeof stack);
        swapcontext(&home, &task);
    }
}
