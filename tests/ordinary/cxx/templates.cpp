// Whether a member is a function pointer depends on a template argument, and references reach the slots.
// RUN: %same-as-plain
#include "ordinary.h"

template <class T> struct Box {
    T value;
    NOINLINE void set(const T &given) { value = given; }
    NOINLINE T &get() { return value; }
    template <class... Arguments> auto operator()(Arguments... arguments) { return value(arguments...); }
};

template <class T> NOINLINE void exchange(T &a, T &b) {
    T kept(static_cast<T &&>(a));
    a = b;
    b = kept;
}

template <class... Functions> int chain(int x, Functions &&...functions) {
    return ((x = functions(x)), ...);
}

template <operation function> operation registered = function;
template <operation *slot> int call_slot(int x) {
    return (*slot)(x);
}

int main() {
    Box<operation> first{twice}, second{};
    Box<long> number{3};
    second.set(square);
    exchange(first.get(), second.value);
    exchange(first, second);
    number.set(first(number.get()));
    printf("%ld %d\n", number.value, chain(2, first.value, second, negate, registered<square>));

    registered<square> = negate;
    (number.value > 0 ? first : second).get() = registered<square>;
    (number.value > 0 ? second.value : first.value) = twice;
    auto generic = [](auto &slot, auto value) { return (slot = value)(4); };
    printf("%d %d %d\n", call_slot<&registered<square>>(5), first(5), generic(second.value, square));
}
