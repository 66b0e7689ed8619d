// std::any holds function pointers and polymorphic objects, in its own buffer and on the heap.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <any>

struct Small {
    virtual int value() const { return 11; }
};

NOINLINE int evaluate(const std::any &held) {
    if (auto *function = std::any_cast<operation>(&held))
        return (*function)(5);
    if (auto *small = std::any_cast<Small>(&held))
        return small->value();
    try {
        return run_job(&std::any_cast<const job &>(held));
    } catch (const std::bad_cast &error) {
        return puts(error.what());
    }
}

int main() {
    std::any values[] = {operation(square), Small(), job{"", negate, 8}, 3.5}, held = operation(twice);
    for (std::any &value : values) {
        std::any copy = value;
        copy.swap(held);
        printf("%d\n", evaluate(held));
        printf("%d\n", evaluate(std::move(copy)));
    }
}
