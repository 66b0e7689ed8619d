// A damaged pointer goes through code that Clang writes itself, or through a call of another signature.
// RUN: %plain-cxx -O2 %s -o %t.plain && %bailey-cxx -O0 %s -o %t.O0 && %bailey-cxx -O2 %s -o %t.O2
// RUN: for route in inherited atomic lambda null-inherited null-atomic null-lambda as-data from-data result; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: bailey: function-pointer: overwritten
#include "Inputs/fault.h"

#include <atomic>

using Handler = void (*)();

struct Base {
    NOINLINE explicit Base(Handler handler) : handler(handler) {}
    Handler handler;
};
struct Derived : Base {
    using Base::Base;
};

NOINLINE void call(Handler function) {
    function();
}
NOINLINE void callData(void *function) {
    reinterpret_cast<Handler>(function)();
}
NOINLINE Handler handlerOf(const session *damaged) {
    return damaged->greet;
}

template <typename Signature, typename Function> Signature *as(Function *function) {
    auto *volatile converted = reinterpret_cast<Signature *>(function);
    return converted;
}

int main(int, char **argv) {
    const char *route = argv[1];
    auto *damaged = new session{"a", strstr(route, "null") ? nullptr : intended};
    overflow(damaged);
    void (*volatile lambda)(Handler) = [](Handler function) { function(); };
    if (strstr(route, "inherited"))
        Derived(damaged->greet).handler();
    if (strstr(route, "atomic"))
        std::atomic<Handler>(damaged->greet).load()();
    if (strstr(route, "lambda"))
        lambda(damaged->greet);
    if (strstr(route, "as-data"))
        as<void(Handler)>(callData)(damaged->greet);
    if (strstr(route, "from-data"))
        as<void(void *)>(call)(reinterpret_cast<void *>(damaged->greet));
    if (strstr(route, "result"))
        callData(as<void *(const session *)>(handlerOf)(damaged));
    delete damaged;
}
