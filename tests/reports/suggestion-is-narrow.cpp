// The line that a report suggests relaxes that function, and none with a name like it.
// RUN: %plain-cxx -O2 %s -o %t.plain && for n in 0 1 2 3 4 5; do %t.plain $n | grep -x diverted || exit; done
// RUN: %bailey-cxx -O2 %s -o %t && for n in 0 2 4; do \
// RUN:   %aborts %t $n | tail -1 > %t.list && BAILEY_OPTIONS=ignore=%t.list %t $n | grep -x diverted && \
// RUN:   BAILEY_OPTIONS=ignore=%t.list %aborts %t $((n + 1)) || exit; done
#include "../faults/Inputs/fault.h"

struct Greeter {
    virtual void run() { intended(); }
};

struct Sibling : Greeter {
    void run() override { diverted(); }
};

struct Table {
    [[gnu::noinline]] void operator[](void (**slot)()) { (*slot)(); }
    [[gnu::noinline]] void operator()(void (**slot)()) { (*slot)(); }
};

template <class Base> [[gnu::noinline]] void greet(Base *base) {
    base->run();
}

[[gnu::noinline]] void greetAll(Greeter *base) {
    base->run();
}

template <class Base> struct Box {
    [[gnu::noinline]] static void open(Base *base) { base->run(); }
};

struct BoxSet {
    [[gnu::noinline]] static void open(Greeter *base) { base->run(); }
};

struct {
    char name[16];
    Greeter greeter;
    void (*callback)();
} victim;

Sibling sibling;

int main(int, char **argv) {
    uintptr_t vtable = 0;
    memcpy(&vtable, static_cast<void *>(&sibling), sizeof vtable);
    victim.callback = intended;
    write_word(victim.name, sizeof victim.name, vtable);
    write_word(victim.name, sizeof victim.name + sizeof victim.greeter, reinterpret_cast<uintptr_t>(diverted));
    switch (argv[1][0]) {
    case '0':
        Table()[&victim.callback];
        break;
    case '1':
        Table()(&victim.callback);
        break;
    case '2':
        greet(&victim.greeter);
        break;
    case '3':
        greetAll(&victim.greeter);
        break;
    case '4':
        Box<Greeter>::open(&victim.greeter);
        break;
    default:
        BoxSet::open(&victim.greeter);
    }
}
