// Slots declared as f() hold functions declared as f(void), with parameters, and in the old style.
// RUN: %same-as-plain -std=gnu99 -Wno-deprecated-non-prototype
#include "ordinary.h"

static int answer(void) {
    return 42;
}
static int empty_list() {
    return 7;
}
// clang-format off
static int old_style(a, b) int a, b; {
    return a - b;
}
// clang-format on

struct command {
    int arity;
    int (*run)();
};

struct command commands[] = {{0, answer}, {1, square}, {2, old_style}};
int (*prototyped)(void) = empty_list;

NOINLINE int dispatch(struct command *command) {
    return command->arity == 0 ? command->run() : command->arity == 1 ? command->run(9) : command->run(9, 4);
}

int main(void) {
    for (size_t i = 0; i < COUNT(commands); i++)
        printf("%d\n", dispatch(&commands[i]));
    commands[0].run = prototyped;
    printf("%d\n", dispatch(&commands[0]));
    return 0;
}
