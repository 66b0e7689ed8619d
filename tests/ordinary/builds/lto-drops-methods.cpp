// The linker's optimiser finds that a method of a hidden class is never called, with and without Clang's CFI.
// RUN: for flags in -flto -flto=thin "-flto -fsanitize=cfi" "-flto=thin -fsanitize=cfi"; do \
// RUN:   %bailey-cxx -O2 -fvisibility=hidden -fno-sanitize-ignorelist $flags -DMETHODS -c %s -o %t.o && \
// RUN:   %bailey-cxx -O2 -fvisibility=hidden -fno-sanitize-ignorelist $flags -fuse-ld=lld %s %t.o -o %t && \
// RUN:   %t | FileCheck %s || exit 1; \
// RUN: done
// CHECK: hello 1
#include <cstdio>

struct greeter {
    void greet();
    void complain();
    int calls = 0;
};

bool is_angry();

#ifdef METHODS
void greeter::greet() {
    std::printf("hello %d\n", ++calls);
}

void greeter::complain() {
    std::printf("go away %d\n", ++calls);
}

bool is_angry() {
    return false;
}
#else
int main() {
    greeter host;
    host.greet();
    if (is_angry())
        host.complain();
}
#endif
