// Vtable checks do not depend on the alias information that Clang leaves out at -O0 and with -fno-strict-aliasing.
// RUN: %plain-cxx -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cxx -O0 %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cxx -O0 -fno-strict-aliasing %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cxx -O2 -fno-strict-aliasing %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cxx -O2 -fno-rtti -fno-exceptions %s -o %t && %aborts %t | FileCheck %s
// PLAIN: diverted
// CHECK-NOT: diverted
// CHECK: bailey: vtable:
#include "Inputs/fault.h"

struct Greeter {
    virtual void run() { intended(); }
};

struct Sibling : Greeter {
    void run() override { diverted(); }
};

struct {
    char name[16];
    Greeter greeter;
} victim;

Sibling sibling;
Greeter *volatile current = &victim.greeter;

int main() {
    uintptr_t vtable = 0;
    memcpy(&vtable, static_cast<void *>(&sibling), sizeof vtable);
    write_word(victim.name, sizeof victim.name, vtable);
    current->run();
}
