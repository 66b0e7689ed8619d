// The same for vtables, member pointers and C++ names; with link-time optimisation, and under the monitor.
// RUN: %plain-cxx -O2 -fno-strict-aliasing %s -o %t
// RUN: test "$(%t 2>&1 | grep -A1 diverted | grep -c 'swap 0')" = "$(grep -c ^SCENARIO %s)"
// RUN: %python %S/Inputs/same_effect.py %t %s %bailey-cxx -O0 -fno-strict-aliasing -- %bailey run --
// RUN: %python %S/Inputs/same_effect.py %t %s %bailey-cxx -O2 -fno-strict-aliasing -flto=thin -fuse-ld=lld
//
// LIST: fun:shapes::draw => made_table overload
// LIST: fun:_ZN6shapes4drawEPNS_5ShapeEi => overload
// LIST: fun:shapes::Frame*::Frame* fun:*::operator() => in_constructor in_lambda
// LIST: fun:shapes::measure =>
// LIST: fun:shapes::measure fun:after_measuring => after_measuring
// LIST: field:shapes::Button.action => member_pointer
// LIST: type:shapes::Hook => inherited assigned copy_constructed
// LIST: global:shapes::Registry::hook => static_member
// LIST: src:*.cpp => made_table overload in_constructor in_lambda after_measuring member_pointer inherited assigned
//   copy_constructed static_member
#include "Inputs/scenarios.h"

namespace shapes {

struct Shape {
    __attribute__((pure)) virtual int area() const;
    virtual void draw();
};
int Shape::area() const {
    return 1;
}
void Shape::draw() {
    intended();
}

int one() {
    return 1;
}

// Only the second method of the table that replaces its own is wrong.
NOINLINE Shape *damagedShape() {
    static uintptr_t table[2];
    table[0] = reinterpret_cast<uintptr_t>(one);
    table[1] = wrong_function();
    Shape *shape = new Shape;
    if (fault)
        write_word(reinterpret_cast<char *>(shape), 0, reinterpret_cast<uintptr_t>(table));
    return shape;
}

void draw(Shape *shape, int /*scale*/) {
    shape->draw();
}
inline int measure(const Shape *shape) {
    return shape->area();
}
template <typename Kind> struct Frame {
    explicit Frame(Kind *inside) { inside->draw(); }
};

struct Button {
    char name[8];
    void (Button::*action)();
    void press() { mark(name[0] ? "pressed" : "intended"); }
};
struct Hook {
    char name[8];
    callback run;
};
struct NamedHook : Hook {};
struct Counter {
    Counter() = default;
    Counter(const Counter &other) : copies(other.copies + 1) {}
    int copies = 0;
};
struct CountedHook {
    Hook hook;
    Counter counter;
};
struct Registry {
    static inline struct {
        char name[8];
        callback run;
    } hook = {"", intended};
};

template <typename Kind> NOINLINE Kind *damagedHook() {
    auto *object = new Kind();
    Hook *hook = reinterpret_cast<Hook *>(object);
    hook->run = intended;
    DAMAGE(*hook, sizeof hook->name);
    return object;
}

void draw(Shape *shape) {
    shape->draw();
}

} // namespace shapes

using namespace shapes;

SCENARIO(made_table) {
    draw(damagedShape());
}
SCENARIO(overload) {
    draw(damagedShape(), 1);
}
SCENARIO(in_constructor) {
    const Frame<Shape> frame(damagedShape());
}
SCENARIO(in_lambda) {
    [](Shape *shape) { shape->draw(); }(damagedShape());
}
// The optimiser leaves one check for both calls.
SCENARIO(after_measuring) {
    Shape *shape = damagedShape();
    if (measure(shape))
        shape->draw();
}
SCENARIO(member_pointer) {
    auto *button = new Button{"", &Button::press};
    // An odd address would mean a virtual function, and the middle of one must be even.
    if (fault)
        write_word(button->name, sizeof button->name, wrong_function() + (fault == MIDDLE));
    (button->*button->action)();
}
SCENARIO(inherited) {
    const NamedHook copy = *damagedHook<NamedHook>();
    copy.run();
}
SCENARIO(assigned) {
    Hook copy{};
    copy = *damagedHook<Hook>();
    copy.run();
}
SCENARIO(copy_constructed) {
    const CountedHook copy = *damagedHook<CountedHook>();
    copy.hook.run();
}
SCENARIO(static_member) {
    DAMAGE(Registry::hook, sizeof Registry::hook.name);
    Registry::hook.run();
}
