// std::variant and std::optional switch between callbacks, polymorphic objects and plain data in the same storage.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <optional>
#include <variant>

struct Circle {
    virtual int area() const { return 3; }
};
struct Square : Circle {
    int area() const override { return 4; }
};

struct Evaluate {
    int operator()(long number) const { return number; }
    int operator()(operation function) const { return function(5); }
    int operator()(const job &work) const { return run_job(&work); }
    NOINLINE int operator()(const Circle &shape) const { return shape.area(); }
};

template <class Variant, size_t count> NOINLINE void exercise(Variant (&values)[count]) {
    Variant held = 1L;
    for (Variant &value : values) {
        Variant copy = value;
        std::swap(copy, held);
        printf("%d %d\n", std::visit(Evaluate(), held), std::visit(Evaluate(), copy));
    }
}

NOINLINE std::optional<operation> find(int n) {
    return n < 3 ? std::optional(nth_operation(n)) : std::nullopt;
}

int main() {
    std::variant<long, operation, job> trivial[] = {square, 77L, job{"", negate, 2}, twice};
    std::variant<long, operation, Circle, Square> polymorphic[] = {Square(), square, Circle(), Square(), 9L};
    exercise(trivial);
    exercise(polymorphic);
    for (int n = 0; n < 4; n++)
        printf("%d\n", find(n).value_or(twice)(6));
}
