// A damaged slot is not made good by a default argument, a default member initialiser or a throw.
// RUN: %plain-cxx -O2 %s -o %t.plain && %bailey-cxx -O0 %s -o %t.O0 && %bailey-cxx -O2 %s -o %t.O2
// RUN: for route in default-argument default-member throw; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

struct Greeter {
    void welcome() { intended(); }
    void divert() { diverted(); }
};
using Action = void (Greeter::*)();

struct {
    char name[16];
    Action action;
} settings = {"a", &Greeter::welcome};

session current = {"a", intended};

NOINLINE void perform(Action action = settings.action) {
    Greeter greeter;
    (greeter.*action)();
}

struct Request {
    Action action = settings.action;
};

NOINLINE void greet_by(const char *route) {
    if (strcmp(route, "default-argument") == 0) {
        perform();
    } else if (strcmp(route, "default-member") == 0) {
        Request request;
        perform(request.action);
    } else if (strcmp(route, "throw") == 0) {
        try {
            throw current;
        } catch (session caught) {
            caught.greet();
        }
    }
}

int main(int, char **argv) {
    greet_by(argv[1]);
    Action other = &Greeter::divert;
    uintptr_t address = 0;
    memcpy(&address, &other, sizeof address);
    write_word(settings.name, sizeof settings.name, address);
    overflow(&current);
    greet_by(argv[1]);
}
