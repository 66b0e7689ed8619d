// Slots get their values from default member initialisers and default arguments, in every form of initialisation.
// RUN: %same-as-plain -std=c++20
#include "ordinary.h"

operation configured = square;

struct Options {
    operation fixed = twice;
    operation current = configured;
    operation derived = current;
    operation steps[2] = {negate, [](int x) { return x + 1; }};
};

struct Server : Options {
    Options nested{.current = negate};
    union {
        operation anonymous = twice;
        long unused;
    };
    Server() = default;
    explicit Server(operation given) : Options{given}, anonymous(given) {}
};
struct Inheriting : Server {
    using Server::Server;
};

NOINLINE void show(const Options &options, operation last = configured) {
    printf("%d %d %d %d %d %d\n", options.fixed(5), options.current(5), options.derived(5), options.steps[0](5),
           options.steps[1](5), last(5));
}

Options global;

int main() {
    show(global);
    configured = twice;
    show({});
    show(Options{.derived = square});
    show(Options(negate));
    Options *array = new Options[3]{{square}};
    show(array[0]);
    show(array[2]);
    delete[] array;
    Inheriting server(square);
    show(server, server.anonymous);
    show(Server().nested);
}
