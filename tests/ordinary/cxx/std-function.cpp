// std::function holds function pointers, small and large lambdas, and bound members, and is copied, moved and swapped.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <functional>

struct Scaler {
    int factor = 10;
    virtual int scale(int x) const { return x * factor; }
    int operator()(int x) const { return scale(x) + 1; }
};

using Callback = std::function<int(int)>;

NOINLINE void show(const Callback &callback) {
    printf("%d\n", callback ? callback(6) : 0);
}

int main(int argc, char **) {
    Scaler scaler;
    operation captured = nth_operation(argc);
    job large = {"", negate, 4};
    Callback callbacks[] = {twice,
                            [captured](int x) { return captured(x); },
                            [large](int x) { return run_job(&large) + x; },
                            std::bind(&Scaler::scale, &scaler, std::placeholders::_1),
                            std::bind(captured, 9),
                            scaler,
                            std::cref(scaler),
                            nullptr};
    Callback held = square;
    for (Callback &callback : callbacks) {
        Callback copy = callback, moved = std::move(copy);
        moved.swap(held);
        show(held);
        show(moved);
    }
    *callbacks[0].target<operation>() = negate;
    show(callbacks[0]);
    std::function<int(const Scaler &, int)> member = &Scaler::scale;
    printf("%d\n", member(scaler, 2));
}
