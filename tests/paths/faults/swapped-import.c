// The slot of one function of libc is aimed at another.
// RUN: %gcc -O2 -Wl,-z,lazy %s -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths -- %t 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: {{^}}diverted
// CHECK: bailey: path: call to a library's function went elsewhere
// CHECK: found system (libc.so.6+
#include "imports.h"

int main(void) {
    AIM_IMPORT(unlink(""), system);
    return unlink("echo diverted");
}
