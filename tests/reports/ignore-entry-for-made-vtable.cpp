// A mocking library makes a vtable at run time. An entry for the function that calls through it works, and so does one
// for the function that builds the object, which leaves every call exact.
// RUN: %plain-cxx -O2 -fno-strict-aliasing %s -o %t && %t | grep -x mocked && %t forged | grep -x diverted
// RUN: for level in -O0 -O2; do \
// RUN:   build() { %bailey-cxx $level -fno-strict-aliasing %s -o %t "$@"; }; \
// RUN:   build && %aborts %t | grep -x '    fun:tick' && \
// RUN:   echo fun:tick > %t.list && build -fbailey-ignore=%t.list && %t | grep -x mocked && \
// RUN:   %aborts %t middle | grep 'bailey: vtable: not a table of functions' && \
// RUN:   echo fun:makeMock > %t.list && build -fbailey-ignore=%t.list && %t | grep -x mocked && \
// RUN:   %aborts %t forged | grep 'bailey: vtable: overwritten' || exit 1; \
// RUN: done
#include "../faults/Inputs/fault.h"

struct Clock {
    virtual void tick() = 0;
};

struct Mock {
    uintptr_t *table;
};

static void mocked() {
    mark("mocked");
}

NOINLINE Clock *makeMock(uintptr_t method) {
    auto *table = new uintptr_t[3]{0, 0, method};
    return reinterpret_cast<Clock *>(new Mock{table + 2});
}

NOINLINE void tick(Clock *clock) {
    clock->tick();
}

int main(int argc, char **argv) {
    const char *fault = argc > 1 ? argv[1] : "";
    Clock *clock = makeMock(reinterpret_cast<uintptr_t>(mocked) + (strcmp(fault, "middle") == 0));
    static uintptr_t forged[] = {reinterpret_cast<uintptr_t>(diverted)};
    if (strcmp(fault, "forged") == 0)
        write_word(reinterpret_cast<char *>(clock), 0, reinterpret_cast<uintptr_t>(forged));
    tick(clock);
}
