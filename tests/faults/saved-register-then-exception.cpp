// An overflow reaches a saved register, and its function is then left by an exception, which restores that register.
// RUN: %plain-cxx -O2 -fno-omit-frame-pointer %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cxx -O2 -fno-omit-frame-pointer %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: stack-buffer: overflowed towards saved registers in parse
#include "Inputs/fault.h"

NOINLINE void reject() {
    throw 1;
}

NOINLINE void parse() {
    alignas(8) char buffer[32];
    __asm__ volatile("" : : : "rbx", "r12", "r13", "r14", "r15");
    for (size_t offset = 0; buffer + offset < __builtin_frame_address(0); offset += sizeof(uintptr_t))
        write_word(buffer, offset, reinterpret_cast<uintptr_t>(diverted));
    reject();
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

int main() {
    auto next = reinterpret_cast<uintptr_t>(intended);
    __asm__ volatile("" : "+b"(next));
    try {
        parse();
    } catch (int) {
    }
    __asm__ volatile("call *%0" : "+b"(next) : : "memory");
    _exit(0);
}
