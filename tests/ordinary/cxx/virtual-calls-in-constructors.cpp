// Virtual calls during construction and destruction reach the class of the moment, also when a constructor throws.
// RUN: %same-as-plain
#include "ordinary.h"

struct Base;
NOINLINE int announce(const Base *object);

struct Base {
    Base() { announce(this); }
    virtual ~Base() { announce(this); }
    virtual const char *name() const { return "Base"; }
};

struct Member {
    const Base *owner;
    ~Member() { announce(owner); }
};

struct Middle : Base {
    Member member{this};
    int length = announce(this);
    const char *name() const override { return "Middle"; }
};

// Its destructor is trivial enough for Clang to skip setting the vtable pointer.
struct Quiet : Middle {};

struct Leaf : Quiet {
    Leaf() { announce(this); }
    explicit Leaf(int error) : Leaf() { throw error; }
    ~Leaf() override { announce(this); }
    const char *name() const override { return "Leaf"; }
};

int announce(const Base *object) {
    return puts(object->name());
}

int main() {
    Leaf local;
    try {
        new Leaf(3);
    } catch (int error) {
        printf("caught %d\n", error);
    }
    delete[] new Leaf[2];
}
