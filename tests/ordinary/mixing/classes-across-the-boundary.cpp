// Hardened and plain code each derive from the other's classes, and call and delete the other's objects.
// RUN: %same-as-plain --foreign-library=LIBRARY
// RUN: %same-as-plain --library=LIBRARY --foreign-main
// RUN: %same-as-plain --foreign-object=LIBRARY
#include "ordinary.h"

// Everything is inline, so both sides construct this class and the linker picks one copy of each function.
struct Shape {
    virtual ~Shape() = default;
    virtual int sides() const { return 0; }
};

// The key function and constructor are in the library.
struct Polygon : Shape {
    Polygon();
    int sides() const override;
};

Shape *make_shape(int kind);
int count_and_delete(Shape *shape);

#ifdef LIBRARY
namespace {
struct Triangle : Shape {
    int sides() const override { return 3; }
};
} // namespace

Polygon::Polygon() = default;
int Polygon::sides() const {
    return 9;
}
Shape *make_shape(int kind) {
    return kind == 0 ? new Shape : kind == 1 ? static_cast<Shape *>(new Polygon) : new Triangle;
}

int count_and_delete(Shape *shape) {
    int sides = shape->sides();
    delete shape;
    return sides;
}
#else
struct Square : Polygon {
    int sides() const override { return Polygon::sides() - 5; }
};

int main() {
    // The same address is used over and over, by each side in turn.
    for (int kind = 0; kind < 3; kind++) {
        printf("%d ", count_and_delete(new Square));
        Shape *shape = make_shape(kind);
        printf("%d %d ", shape->sides(), dynamic_cast<Polygon *>(shape) != nullptr);
        delete shape;
        printf("%d ", count_and_delete(new Polygon));
        printf("%d\n", count_and_delete(new Shape));
    }
}
#endif
