// Indirect calls, jumps and returns that are made with a call and a return, so that the processor cannot guess them.
// RUN: %gcc -O2 -mindirect-branch=thunk %s -o %t && %paths -- %t | FileCheck %s
// RUN: %gcc -O2 -mindirect-branch=thunk-inline -fno-plt %s -o %t && %paths -- %t | FileCheck %s
// RUN: %gcc -O2 -mindirect-branch=thunk -mfunction-return=thunk %s -o %t && %paths -- %t | FileCheck %s
// RUN: %plain -s -w -I%S/../Inputs -O2 -mretpoline %s -o %t && %paths -- %t | FileCheck %s
// CHECK: 7 4 200
#include "paths.h"

static int twice(int value) {
    return CHECK_PATH() + 2 * value;
}

static int descend(int depth);
static int (*volatile operations[])(int) = {twice, abs, descend};

static int descend(int depth) {
    return depth ? operations[2](depth - 1) + 1 + CHECK_PATH() : 0;
}

OPAQUE static int jump_to(int index, int value) {
    return operations[index](value);
}

int main(void) {
    printf("%d %d %d\n", jump_to(0, 3) + 1, jump_to(1, -4), descend(200));
    return CHECK_PATH();
}
