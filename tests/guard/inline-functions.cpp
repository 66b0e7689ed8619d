// The linker meets unguarded copies of the inline functions first, and guarded code must not get those.
// RUN: %bailey-cxx -fbailey-returns=exact -DUNGUARDED -c %s -o %t.o
// RUN: %bailey-cxx -fbailey-guard %t.o %s -o %t
// RUN: %t unguarded | grep -x stored
// RUN: for case in called addressed result; do not --crash %t $case 2>&1 | FileCheck %s || exit; done
// CHECK: bailey: vault: write to a closed vault
#include "Inputs/closed.h"

#include <cstdio>
#include <new>
#include <string_view>

inline void called(char *place) {
    *place = 1;
}
inline void addressed(char *place) {
    *place = 1;
}

struct Result {
    Result() = default;
    Result(const Result &) = delete;
    long value = 1;
};

Result unguarded_result();
void unguarded(char *place, void (*expected)(char *));

#ifdef UNGUARDED
Result unguarded_result() {
    return {};
}

void unguarded(char *place, void (*expected)(char *)) {
    called(place);
    if (expected == addressed)
        std::puts("stored");
}
#else
int main(int, char **arguments) {
    std::string_view name = arguments[1];
    char *place = closed_vault();
    if (name == "called")
        called(place);
    else if (name == "addressed")
        addressed(place);
    else if (name == "result")
        new (place) Result(unguarded_result());
    else
        unguarded(place, addressed);
}
#endif
