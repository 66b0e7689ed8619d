// Member pointers, virtual and not, are stored, converted between classes, compared, passed and called.
// RUN: %same-as-plain
#include "ordinary.h"

struct First {
    virtual int fixed(int x) { return x + 1; }
    int plain(int x) { return x + 2; }
};
struct Second {
    int offset = 100;
    operation hook = twice;
    virtual int dynamic(int x) { return x + offset; }
    int direct(int x) { return x - offset; }
};
struct Both : First, Second {
    int dynamic(int x) override { return x * offset; }
    int own(int x) { return -x; }
};

using Method = int (Both::*)(int);
struct Command {
    const char *name;
    Method method;
};

Command commands[] = {{"fixed", &First::fixed},    {"plain", &First::plain}, {"dynamic", &Second::dynamic},
                      {"direct", &Second::direct}, {"own", &Both::own},      {"none", nullptr}};
operation Second::*field = &Second::hook;

NOINLINE int call(Both *object, Method method) {
    return method ? (object->*method)(7) : 0;
}
NOINLINE Method method_of(const Command &command) {
    return command.method;
}

int main() {
    Both object;
    for (const Command &command : commands) {
        Command *copy = new Command(command);
        printf("%s %d %d\n", copy->name, call(&object, method_of(*copy)), copy->method == &Both::own);
        copy->method = commands[2].method;
        REQUIRE((object.*copy->method)(1) == 100);
        delete copy;
    }
    auto upcast = static_cast<int (Second::*)(int)>(commands[4].method);
    Second &second = object;
    second.*field = square;
    printf("%d %d\n", (second.*upcast)(3), (second.*field)(9));
}
