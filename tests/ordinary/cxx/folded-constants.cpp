// Callbacks, member pointers and polymorphic objects that Clang folds to constants are used through references.
// RUN: %same-as-plain -std=c++20
#include "ordinary.h"
#include <initializer_list>

struct Shape {
    virtual int sides() const { return 0; }
    int dimensions() const { return 2; }
};
struct Triangle : Shape {
    int sides() const override { return 3; }
};

using Property = int (Shape::*)() const;
struct Query {
    Property property;
};

NOINLINE void show(const operation &function) {
    printf("%d\n", function(5));
}
NOINLINE void show(const Shape &shape) {
    printf("%d\n", shape.sides());
}
NOINLINE void show(const Property &property) {
    Triangle triangle;
    printf("%d\n", (triangle.*property)());
}

consteval Triangle make_triangle() {
    return {};
}

NOINLINE void consteval_results() {
    Triangle triangle = make_triangle();
    show(triangle);
    show(make_triangle());
}

NOINLINE void constexpr_locals() {
    constexpr operation function = square;
    constexpr Property direct = &Shape::dimensions;
    constexpr Property dispatched = &Shape::sides;
    show(function);
    show(direct);
    show(dispatched);
}

const Query &extended_temporary = Query{&Shape::sides};

// A pointer to a virtual member is a small integer, so the folded constant holds no code address.
NOINLINE void virtual_member_pointers() {
    for (Property property : {&Shape::sides, &Shape::dimensions})
        show(property);
    if (Query query{&Shape::sides}; query.property)
        show(query.property);
    show(extended_temporary.property);
}

int main() {
    consteval_results();
    constexpr_locals();
    virtual_member_pointers();
}
