// The slot of an import is aimed at a function of the program, whose address is taken.
// RUN: %gcc -O2 -Wl,-z,lazy %s -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: diverted
// CHECK: bailey: path: call to a library's function went elsewhere
#include "imports.h"

int main(void) {
    AIM_IMPORT(getppid(), leave_marker);
    return getppid() == 0;
}
