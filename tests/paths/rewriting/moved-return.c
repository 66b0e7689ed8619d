// A function that moves its return address and returns from the new place is correct, and that return is still checked.
// RUN: %gcc -O2 %s -o %t
// RUN: %paths --paths-call write -- %t | FileCheck %s --check-prefix=CORRECT
// RUN: %t divert | grep diverted
// RUN: not %paths -- %t divert 2>&1 | FileCheck %s --implicit-check-not=diverted
// CORRECT: returned 1000 times
// CHECK: bailey: path: return
#include "paths.h"

// Calls the function with its own return address parked at frame[1], and returns from there.
long call_from_frame(void **frame, long (*function)(void **frame));
__asm__(".text\n"
        "call_from_frame:\n"
        "    .cfi_startproc\n"
        "    mov (%rsp), %r10\n"
        "    mov %rbp, (%rdi)\n"
        "    mov %r10, 8(%rdi)\n"
        "    mov %rdi, %rbp\n"
        "    lea -8(%rsp), %rsp\n"
        "    call *%rsi\n"
        "    lea 8(%rbp), %rsp\n"
        "    mov (%rbp), %rbp\n"
        "    ret\n"
        "    .cfi_endproc\n");

OPAQUE ANY_STACK static void print_marker(void) {
    _exit(write(1, "diverted\n", 9) != 9);
}

OPAQUE static long count(void **frame) {
    return 1;
}

OPAQUE static long divert(void **frame) {
    frame[1] = print_marker;
    return 0;
}

// alloca gives it a frame pointer, which puts the stack pointer right afterwards.
OPAQUE static long call(long (*function)(void **), size_t size) {
    volatile long result = call_from_frame((void **)__builtin_alloca(size) + 64, function);
    return result;
}

int main(int argument_count, char **arguments) {
    long calls = 0;
    for (int round = 0; round < 1000; round++)
        calls += call(argument_count > 1 ? divert : count, 1024);
    printf("returned %ld times\n", calls);
}
