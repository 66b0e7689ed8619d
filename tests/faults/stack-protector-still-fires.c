// A buffer keeps its canary in each return mode, so -fstack-protector-strong sees the same overflows as under Clang.
// RUN: %plain -O2 -fstack-protector-strong %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cc -O0 -fstack-protector-strong %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cc -O2 -fstack-protector-strong %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cc -O2 -fstack-protector-strong -fbailey-returns=split %s -o %t && %aborts %t | FileCheck %s
// CHECK: stack smashing detected
#include "Inputs/fault.h"

NOINLINE static void parse(void) {
    char buffer[24];
    /* Two words, since padding may come before the canary. */
    write_word(buffer, sizeof buffer, UINTPTR_MAX);
    write_word(buffer, sizeof buffer + sizeof(uintptr_t), UINTPTR_MAX);
}

int main(void) {
    parse();
}
