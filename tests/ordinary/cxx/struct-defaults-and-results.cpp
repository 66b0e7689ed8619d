// Whole structs with callbacks come from default initialisers, default arguments and each way of returning a result.
// RUN: %same-as-plain
// RUN: %same-as-plain -std=c++11 -fno-elide-constructors
#include "ordinary.h"

struct Step {
    operation run;
    int input;
};

NOINLINE Step make_step(operation run) {
    Step step = {run, 5};
    return step;
}
NOINLINE int run(const Step &step) {
    return step.run(step.input);
}

Step configured = {square, 3};

struct Defaults {
    Step from_global = configured;
    Step from_call = make_step(negate);
    Step from_member = from_call;
};
NOINLINE int run_default(Step step = configured) {
    return run(step);
}

// Returned in registers in spite of its destructor.
struct [[clang::trivial_abi]] Guard {
    operation release;
    ~Guard() { printf("released %d\n", release(4)); }
};
NOINLINE Guard make_guard() {
    return Guard{twice};
}
NOINLINE int take_guard(Guard guard) {
    return guard.release(6);
}

// A hidden copy of the result would leave `cursor` dangling.
struct Writer {
    char buffer[40];
    char *cursor = buffer;
    operation encode = negate;
};
NOINLINE Writer make_writer() {
    return Writer();
}

Step &(*next)(Step &, long);

NOINLINE Step &count_down(Step &step, long remaining) {
    if (remaining == 0)
        return step;
    [[clang::musttail]] return next(step, remaining - 1);
}

int main() {
    Defaults defaults;
    printf("%d %d %d %d\n", run(defaults.from_global), run(defaults.from_call), run(defaults.from_member),
           run_default());

    Guard guard = make_guard();
    printf("%d\n", guard.release(7));
    printf("%d\n", take_guard(make_guard()));

    Writer writer = make_writer();
    printf("%d\n", writer.encode(8));
#if __cplusplus >= 201703L
    REQUIRE(writer.cursor == writer.buffer);
#endif

    Step step = make_step(twice);
    next = count_down;
    printf("%d\n", run(count_down(step, 2000000)));
}
