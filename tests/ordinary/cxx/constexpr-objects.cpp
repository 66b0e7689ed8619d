// Constant evaluation still sees through function pointers and virtual calls, and its results work at run time.
// RUN: %same-as-plain -std=c++20
#include "ordinary.h"

constexpr int triple(int x) {
    return 3 * x;
}

struct Rule {
    operation step = triple;
    constexpr virtual int apply(int x) const { return step(x); }
};
struct Repeated : Rule {
    int (Rule::*method)(int) const = &Rule::apply;
    constexpr int apply(int x) const override { return step(step(x)); }
};

constexpr int evaluate(const Rule &rule, int x) {
    operation slots[2] = {};
    slots[1] = rule.step;
    Rule copy = rule;
    return slots[1](rule.apply(x)) + copy.apply(0);
}

consteval operation choose() {
    return Rule().step;
}

constexpr Repeated repeated;
static_assert(evaluate(repeated, 1) == 27 && (repeated.*repeated.method)(1) == 9);
static_assert(choose() == triple);

NOINLINE void show(const Rule &rule) {
    printf("%d\n", evaluate(rule, 2));
}

// This is first evaluated after the functions above have been compiled.
template <int x> constexpr int late = evaluate(repeated, x);

int main() {
    constexpr Repeated local;
    static constexpr Rule table[2];
    Repeated copy = repeated;
    copy.step = choose();
    show(repeated);
    show(local);
    show(table[1]);
    show(copy);
    printf("%d %d\n", late<2>, (copy.*copy.method)(2));
}
