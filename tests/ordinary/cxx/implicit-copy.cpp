// Implicit copy and move members carry slots: beside non-trivial members, in arrays, in bases and in lambdas.
// RUN: %same-as-plain
#include "ordinary.h"

struct Counted {
    int copies = 0;
    Counted() = default;
    Counted(const Counted &other) : copies(other.copies + 1) {}
    Counted &operator=(const Counted &) = default;
    ~Counted() {}
};

struct Base {
    operation inherited = twice;
};

// Clang copies each run of trivial members with one memcpy, and a lone one with a load and a store.
struct Record : Base {
    operation lone = square;
    Counted first;
    int id = 1;
    operation steps[2] = {negate, twice};
    job work = {"", square, 3};
    Counted second;
    int (Record::*method)() const = &Record::total;
    virtual int total() const { return inherited(1) + lone(2) + steps[0](3) + steps[1](4) + run_job(&work); }
};

NOINLINE Record pass(Record by_value) {
    return by_value;
}
NOINLINE void show(const Record &record) {
    printf("%d %d\n", (record.*record.method)(), record.first.copies);
}

int main() {
    Record original;
    original.lone = original.steps[1] = negate;
    Record copy = original, assigned, moved = pass(static_cast<Record &&>(copy));
    assigned = moved;
    show(assigned);
    assigned = Record();
    static_cast<Base &>(assigned) = Base{negate};
    show(assigned);

    operation captured[2] = {twice, square};
    auto closure = [moved, captured, renamed = original.lone]() mutable {
        show(moved);
        captured[0] = renamed;
        return captured[0](captured[1](3));
    };
    auto second_closure = closure;
    printf("%d\n", second_closure());
}
