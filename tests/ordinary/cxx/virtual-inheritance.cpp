// A diamond's virtual base is found through the vtable, also while construction vtables are in place.
// RUN: %same-as-plain
#include "ordinary.h"

struct Base {
    operation hook = twice;
    virtual ~Base() = default;
    virtual const char *name() const { return "Base"; }
};

NOINLINE void show(const Base &base) {
    printf("%s %d\n", base.name(), base.hook(5));
}

struct Left : virtual Base {
    Left() { show(*this); }
    ~Left() override { show(*this); }
    const char *name() const override { return "Left"; }
};
struct Right : virtual Base {
    long padding[3] = {};
    Right() { show(*this); }
    ~Right() override { show(*this); }
    const char *name() const override { return "Right"; }
};
struct Diamond : Left, Right {
    Diamond() { hook = square; }
    const char *name() const override { return "Diamond"; }
};

// These have a vtable pointer but no virtual function, and a virtual base that shares its vtable pointer.
struct Data {
    int value = 7;
};
struct OnlyVirtualBase : virtual Data {};
struct Interface {
    virtual int id() const { return 1; }
};
struct Sharing : virtual Interface {
    int id() const override { return 2; }
};
struct Both : OnlyVirtualBase, Sharing {};

NOINLINE int sum(const OnlyVirtualBase &first, const Sharing &second) {
    return first.value + second.id();
}

int main() {
    Diamond local;
    Right *heap = new Diamond(local);
    show(*heap);
    *heap = Right();
    show(*heap);
    delete heap;
    Both both;
    printf("%d\n", sum(both, both));
}
