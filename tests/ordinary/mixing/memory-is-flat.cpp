// Memory stays flat over ten million cycles of creating, calling and destroying objects and callbacks.
// RUN: %same-as-plain
#include "memory_use.h"

struct Handler {
    virtual ~Handler() = default;
    virtual int handle(int x) const { return x; }
};
struct Forwarder : Handler {
    operation target = twice;
    int handle(int x) const override { return target(x); }
};

Handler *live[1024];

NOINLINE long cycle(long count) {
    long total = 0;
    for (long i = 0; i < count; i++) {
        Handler *&slot = live[i * 7 % 1024];
        delete slot;
        slot = i % 3 ? new Forwarder : new Handler;
        total += slot->handle(1);
    }
    return total;
}

int main() {
    cycle(100000);
    long before = resident_kib();
    printf("%ld\n", cycle(10000000));
    REQUIRE(resident_kib() - before < 1024);
}
