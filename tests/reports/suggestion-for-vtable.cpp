// The line that a report suggests relaxes a virtual call in an operator of a class template.
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cxx -O0 %s | FileCheck %s
// RUN: bash %S/Inputs/follow-suggestion.sh %t %bailey-cxx -O2 %s | FileCheck %s
// CHECK: fun:{{.*}}Runner
// CHECK-NEXT: diverted
#include "../faults/Inputs/fault.h"

struct Greeter {
    virtual void run() { intended(); }
};

struct Sibling : Greeter {
    void run() override { diverted(); }
};

namespace app {
template <class Base> struct Runner {
    Base *volatile base;
    void operator[](int) { base->run(); }
};
} // namespace app

struct {
    char name[16];
    Greeter greeter;
} victim;

Sibling sibling;

int main() {
    uintptr_t vtable = 0;
    memcpy(&vtable, static_cast<void *>(&sibling), sizeof vtable);
    write_word(victim.name, sizeof victim.name, vtable);
    app::Runner<Greeter>{&victim.greeter}[0];
}
