// A damaged slot is not made good by using its struct as a value, or by copying that into a relaxed place.
// RUN: %plain -O2 %s -o %t.plain && %bailey-cc -O0 %s -o %t.O0 && %bailey-cc -O2 %s -o %t.O2
// RUN: for route in chain assigned-member assigned-argument chosen-member union union-and-back volatile; do \
// RUN:   %t.plain $route | FileCheck %s --check-prefix=PLAIN && \
// RUN:   %aborts %t.O0 $route | FileCheck %s --implicit-check-not='{{^}}diverted' && \
// RUN:   %aborts %t.O2 $route | FileCheck %s --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

union session_or_code {
    struct session session;
    long code;
};

volatile int one = 1;

NOINLINE static void greet_copy(struct session session) {
    session.greet();
}

NOINLINE static void greet_by(const char *route, const struct session *session) {
    struct session first = {"b", intended}, second;
    if (strcmp(route, "chain") == 0) {
        second = first = *session;
        greet(&second);
    } else if (strcmp(route, "assigned-member") == 0) {
        (first = *session).greet();
    } else if (strcmp(route, "assigned-argument") == 0) {
        greet_copy(first = *session);
    } else if (strcmp(route, "chosen-member") == 0) {
        (one ? *session : first).greet();
    } else if (strcmp(route, "union") == 0) {
        union session_or_code either;
        either.session = *session;
        either.session.greet();
    } else if (strcmp(route, "union-and-back") == 0) {
        union session_or_code either;
        either.session = *session;
        second = either.session;
        greet(&second);
    } else if (strcmp(route, "volatile") == 0) {
        volatile struct session shared;
        shared = *session;
        shared.greet();
    }
}

int main(int argc, char **argv) {
    struct session session = {"a", intended};
    greet_by(argv[1], &session);
    overflow(&session);
    greet_by(argv[1], &session);
}
