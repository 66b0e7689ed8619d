// A vtable report names the function that made the call, and with -g its line.
// RUN: %bailey-cxx -O2 %s -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cxx -O2 -g %s -o %t && %aborts %t | FileCheck %s --check-prefixes=CHECK,LINE
#include "../faults/Inputs/fault.h"

struct Greeter {
    virtual void run() { intended(); }
};

struct {
    char name[16];
    Greeter greeter;
} victim;

namespace server {
NOINLINE void dispatch(Greeter *greeter) {
    // CHECK: bailey: vtable: overwritten before a use in server::dispatch ({{.*}}vtable-text.cpp
    // LINE-SAME: :[[#@LINE+1]])
    greeter->run();
    // CHECK: found 0x4140
}
} // namespace server

int main() {
    write_word(victim.name, sizeof victim.name, 0x4140);
    server::dispatch(&victim.greeter);
}
